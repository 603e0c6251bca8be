"""The one door from a request, which is all untrusted text, to one that holds none."""

import re
from collections import Counter
from functools import lru_cache

from twin.areas.areas import Areas
from twin.modes import Mode
from twin.paths import name_of, parent
from twin.request import Request
from twin.sanitize.access import SanitizedRequest
from twin.sanitize.prf import Prf, TokenPath
from twin.text.stems import root_of
from twin.text.vocabulary import TOOL_FOLDERS
from twin.text.words import words_of

_FEW = 4
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=1 << 14)
def _words_in(name: str) -> frozenset[str]:
    return frozenset(map(root_of, words_of(_HUMP.sub(" ", name.rpartition(".")[0] or name))))


class Sanitizer:
    def __init__(self, prf: Prf, areas: Areas) -> None:
        self._prf = prf
        self._areas = areas
        self._workspace = len(prf.path(areas.workspace))
        self._tool_folders = frozenset(map(prf.token, TOOL_FOLDERS))
        self._breadths: dict[str, int] = {}
        self._word_counts: dict[str, Counter[str]] = {}

    def access(self, request: Request, place: str) -> SanitizedRequest:
        """The request as if it were for `place`: its path, or one of its origins."""
        path, names = self._prf.both(place)
        is_folder = request.kind == "folder"
        inside = is_folder and not request.creates
        area = self._areas.of(place if inside else parent(place), bool(request.origins))
        root = area.root.rstrip("/").count("/")
        own = request.own and place == request.path
        return SanitizedRequest(
            request.mode,
            path,
            names,
            area=len(path) if area.shelf and not area.at_home else root,
            at_home=area.at_home,
            border=root if area.repository and not area.at_home else 0,
            is_folder=is_folder,
            # What a task made may have passed through any folder where it could create.
            creates=request.creates or (request.own and not own),
            own=own,
            disposable=request.disposable or self.is_bookkeeping(place),
            on_shelf=area.shelf,
            among_peers=not area.at_home and self._areas.has_peers(area),
            tool_folder=0 if request.mode is Mode.READ else self._tool_folder(place, path, is_folder),
        )

    def _tool_folder(self, place: str, path: TokenPath, is_folder: bool) -> int:
        depths = range(self._workspace + 1, len(path) + is_folder)
        found = next((depth for depth in depths if path[depth - 1] in self._tool_folders), 0)
        return found or (len(path) - 1 if self.is_bookkeeping(place) else 0)

    def is_bookkeeping(self, path: str) -> bool:
        root = self._areas.layout.roots.of(path)
        return "/.git/" in path or (root is not None and root.role == "git")

    def detailed(self, access: SanitizedRequest, place: str) -> SanitizedRequest:
        """With the facts that cost a look at the disk, which only the access patterns need."""
        layout = self._areas.layout
        made = layout.made(place)
        moves = access.is_folder and access.mode is Mode.DELETE
        return access._replace(
            made=made,
            # Nothing is lost with an empty folder, or a placeholder that an earlier task left.
            disposable=(made or access.is_folder) and layout.is_empty(place),
            breadth=self.breadth(place if access.is_folder else parent(place)),
            words=() if made or access.is_folder else self._telling_words(place),
            carries_folders=moves and any(entry.is_folder for entry in layout.entries(place)),
        )

    def _telling_words(self, path: str) -> TokenPath:
        folder = parent(path)
        if folder not in self._word_counts:
            names = (entry.name for entry in self._areas.entries(folder) if not entry.is_folder)
            self._word_counts[folder] = Counter(word for name in names for word in _words_in(name))
        counts = self._word_counts[folder]
        return tuple(self._prf.token(word) for word in _words_in(name_of(path)) if counts[word] <= _FEW)

    def breadth(self, folder: str) -> int:
        if folder not in self._breadths:
            self._breadths[folder] = sum(not entry.is_folder for entry in self._areas.entries(folder))
        return self._breadths[folder]
