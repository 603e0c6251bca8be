"""The one door from a request, which is all untrusted text, to one that holds none."""

from twin.areas.areas import Areas
from twin.modes import Mode
from twin.paths import parent
from twin.request import Request
from twin.sanitize.access import SanitizedRequest
from twin.sanitize.prf import Prf


class Sanitizer:
    def __init__(self, prf: Prf, areas: Areas) -> None:
        self._prf = prf
        self._areas = areas
        self._breadths: dict[str, int] = {}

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
        )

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
            carries_folders=moves and any(entry.is_folder for entry in layout.entries(place)),
        )

    def breadth(self, folder: str) -> int:
        if folder not in self._breadths:
            self._breadths[folder] = sum(not entry.is_folder for entry in self._areas.entries(folder))
        return self._breadths[folder]
