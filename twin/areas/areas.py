"""Divides the workspace into areas. It goes by the tree's shape, and by no name but those that tools use."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice, takewhile
from typing import NamedTuple

from twin.areas.fetched import FetchedCheckouts
from twin.areas.tree import DirEntry, TreeReader
from twin.paths import child, lineage, parent, within

_MANY = 16
_NEAR = 16
_MOST_REMEMBERED = 20_000


class Area(NamedTuple):
    root: str
    at_home: bool = False
    repository: bool = False
    shelf: bool = False
    """The root only holds areas: each of its sub-folders is one, and each of its own files stands alone."""


class Areas:
    """The division as it is when first looked at. One serves one prompt."""

    def __init__(self, layout: TreeReader, workspace: str, start: str, fences: Collection[str]) -> None:
        self.layout = layout
        self.workspace = workspace
        self.start = start
        repository = layout.repository_of(start)
        self.home = Area(repository or start, True, repository is not None, repository is None)
        self._fences = fences
        self._fetched = FetchedCheckouts(layout.made)
        self._areas: dict[tuple[str, bool], Area] = {}
        self._entries: dict[str, list[DirEntry]] = {}
        self._peers: dict[str, bool] = {}

    def entries(self, folder: str) -> list[DirEntry]:
        if folder not in self._entries:
            self._entries[folder] = self.layout.entries(folder)
        return self._entries[folder]

    def serves(self, path: str) -> bool:
        return self.layout.roots.serves(path)

    def of(self, folder: str, moved: bool = False) -> Area:
        """The area of the files in `folder`. Around a file that was `moved`, every .git is a border."""
        area = self._areas.get((folder, moved))
        if area is None:
            if not self.layout.roots.shows(folder):
                return self._find(folder, moved)  # It may yet be added.
            if len(self._areas) > _MOST_REMEMBERED:
                self._areas.clear()
            # From the top down, since each area follows from the one above, however deep the folder is.
            unknown = takewhile(lambda each: self._is_unknown(each, moved), lineage(folder))
            for each in reversed(list(unknown)):
                self._areas[each, moved] = self._find(each, moved)
            area = self._areas[folder, moved]
        return area

    def _is_unknown(self, folder: str, moved: bool) -> bool:
        return (folder, moved) not in self._areas and self.layout.roots.shows(folder)

    def reconsider(self, folder: str) -> bool:
        """An agent is making or removing this folder. Returns whether that voids anything."""
        known = (folder, False) in self._areas or (folder, True) in self._areas
        if known:
            # Those far above stay, or removing a deep tree would find each of them again at every step.
            far = ((each, False) for each in islice(lineage(folder), _NEAR, None))
            self._areas = {key: self._areas[key] for key in far if key in self._areas}
        return known

    def _find(self, folder: str, moved: bool) -> Area:
        if folder == self.home.root:
            return self.home
        root = self.layout.roots.of(folder)
        if root is None or root.role == "git":
            return self.home._replace(shelf=False) if root else Area(folder, shelf=True)
        if folder == root.path and root.role == "added":
            repository = self.layout.holds_git(folder)
            return Area(folder, repository=repository, shelf=not repository and self.repeats(folder))
        if folder == self.workspace:
            repository = self.layout.repository_of(folder) is not None
            return Area(folder, repository=repository, shelf=not repository)
        above = self.of(parent(folder), moved)
        if self._is_border(folder, above, moved):
            return Area(folder, repository=True)
        if above.repository:
            self._fetched.note_marks(folder)
        if not above.shelf:
            return above
        if above.at_home and self.layout.made(folder):
            return above._replace(shelf=False)
        return Area(folder, shelf=within(self.home.root, folder) or self._is_shelf(folder, above.root))

    def _is_border(self, folder: str, above: Area, moved: bool) -> bool:
        if folder in self._fences:
            return True
        if "/.git/" in folder + "/":
            return False
        if not self.layout.holds_git(folder) or (above.repository and self._is_part(folder, above.root)):
            return False
        # An agent's own clone is no border. A repository that it moved looks the same, so it must be one.
        marker = folder + "/.git"
        return not self.layout.made(marker) or (moved and not self.layout.is_empty(marker))

    def _is_part(self, nested: str, outer: str) -> bool:
        return self.layout.related(nested, outer) or self._was_fetched(nested, outer)

    def _was_fetched(self, checkout: str, project: str) -> bool:
        """An agent could move any repository to where a tool puts its own."""
        return not self.layout.origins(checkout) and self._fetched.include(checkout, project)

    def is_dependency(self, checkout: str) -> bool:
        """Is this repository one that a tool fetched into the home area, and so can fetch again?"""
        return (
            self.home.repository and self.of(checkout).at_home and self._was_fetched(checkout, self.home.root)
        )

    def _is_shelf(self, folder: str, above: str) -> bool:
        """`matters/` is one, and `matters/delgado/` is not, though both may hold only folders."""
        files, folders = self.contents(folder)
        at_top = above in (self.home.root, self.workspace)
        return (at_top and len(folders) >= max(len(files), 2 if files else 1)) or self.repeats(folder)

    def has_peers(self, area: Area) -> bool:
        """Is it one of several alike, as a matter is, and not one of its kind, as `templates/` is?"""
        if area.root not in self._peers:
            self._peers[area.root] = self._has_peers(area)
        return self._peers[area.root]

    def _has_peers(self, area: Area) -> bool:
        above = parent(area.root)
        if area.at_home or not within(above, self.workspace) or not self.of(above).shelf:
            return False
        if above not in (self.home.root, self.workspace):
            return True
        others = [child(above, name) for name in self.contents(above)[1] if child(above, name) != area.root]
        if area.repository:
            return any(self.of(other).repository for other in others)
        inside = set(self.contents(area.root)[1])
        return any(inside.intersection(self.contents(other)[1]) for other in others)

    def contents(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of the files and of the folders that the user put there, up to `_MANY` of each."""
        shown = [entry for entry in self.entries(folder) if not entry.name.startswith(".")]
        files = (entry.name for entry in shown if not entry.is_folder)
        folders = (entry.name for entry in shown if entry.is_folder)
        return self._users_own(folder, files), self._users_own(folder, folders)

    def _users_own(self, folder: str, names: Iterable[str]) -> list[str]:
        return list(islice((name for name in names if not self.layout.made(child(folder, name))), _MANY))

    def repeats(self, folder: str) -> bool:
        """Are its sub-folders laid out alike, as matters and projects are?"""
        folders = self.contents(folder)[1]
        if len(folders) == _MANY:
            return True
        inner = Counter(name for each in folders for name in self.contents(child(folder, each))[1])
        return any(count > 1 for count in inner.values())
