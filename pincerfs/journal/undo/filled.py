"""Folders that an installer filled past the mount. The log has no step of that, so the disk must tell.

What was made there in time counts as the prompt's. All else is the user's, and so unknown.
"""

import stat
from collections.abc import Sequence
from functools import cached_property

from pincerfs.journal import format
from pincerfs.journal.format import State, fingerprint
from pincerfs.journal.storage import JournalEntry
from pincerfs.journal.undo.net_effect import File, Filling, Name, NetEffect, Slot, listing, look
from twin.paths import name_of

_FINDING = (format.MEETING, format.REMOVING, format.MOVING, format.EXCHANGING)
_READABLE = stat.S_IRUSR | stat.S_IXUSR


class FilledFolders:
    def __init__(self, tree: NetEffect, later: Sequence[JournalEntry]) -> None:
        """`later` are the entries since those in `tree`."""
        self._tree, self._later = tree, later
        self._unfinished: dict[str, tuple[Filling, JournalEntry]] = {}

    def handed_over(self, path: str, entry: JournalEntry) -> None:
        top = self._tree.folder(path)
        if not (top.file.created and top.file.first):
            return
        filling = Filling(top.file.first.st_ctime_ns)
        self._unfinished[path] = filling, entry
        # An installer makes its first folders through the mount, while the bind is being set up.
        folders = [top]
        while folders:
            folder = folders.pop()
            folder.file.fillings += (filling,)
            folders += (name for name in folder.children.values() if name.file.is_folder and not name.was)

    def taken_back(self, path: str, time_ns: int) -> None:
        if path in self._unfinished:
            self._unfinished.pop(path)[0].end_ns = time_ns

    def read(self, everything: bool) -> None:
        """Short of `everything`, only the folders that stand in the place of an older one."""
        tree = self._tree
        for filling, entry in self._unfinished.values():
            # The mount was killed, so nothing later than its last record is known to be the prompt's.
            if not entry.in_use():
                filling.end_ns = entry.last_ns
        folders = [name for name in tree.names if name.file.fillings]
        gone = (name for name in tree.names if name.file.is_folder and not name.now)
        replaced = {tree.path(name, before=True) for name in gone} if folders else set()
        while folders:
            folder = folders.pop()
            if (path := tree.path(folder)) and (everything or path in replaced):
                folders += self._read_folder(folder, path)

    def _read_folder(self, folder: Name, path: str) -> list[Name]:
        """Returns the folders in it that the log does not know."""
        state = look(path)
        if not (state and stat.S_ISDIR(state.st_mode)) or ~state.st_mode & _READABLE:
            return []
        present = {entry.name for entry in listing(path)}
        for last, name in list(folder.children.items()):
            if last not in present and not name.was:
                name.leave()
                self._tree.forget_paths()
        added = (self._read_name(Slot(folder, last), f"{path}/{last}") for last in sorted(present))
        return [name for name in added if name and name.file.is_folder]

    def _read_name(self, slot: Slot, path: str) -> Name | None:
        state, known = look(path), slot.folder.children.get(slot.name)
        if not state or (known and (known.was or not known.file.created)):
            return None
        is_folder, left = stat.S_ISDIR(state.st_mode), self._as_filled(slot, state)
        if known and (known.file.is_folder == is_folder or not left):
            last = known.file.last
            if left and not (last and last.st_ctime_ns > left.st_ctime_ns):
                known.file.last = left
            return None
        # A folder's time moves when the user adds to it. It can only go if all that it holds goes.
        left = left or (state if is_folder and listing(path) else None)
        return left and self._tree.add(slot, File(left, left, created=True), False)

    def _as_filled(self, slot: Slot, state: State) -> State | None:
        """How the installer left what is there now, if that is the installer's."""
        if slot.folder.file.was_filled_with(state):
            return state
        # An undo brings an installed file back with a new ctime. The work that it undid saw the old one.
        found = self._found_by_undone_work.get((slot.name, fingerprint(state)), ())
        return next(filter(slot.folder.file.was_filled_with, found), None)

    @cached_property
    def _found_by_undone_work(self) -> dict[tuple[str, tuple[int, ...]], list[State]]:
        undone = {entry.undoes for entry in self._later}
        found: dict[tuple[str, tuple[int, ...]], list[State]] = {}
        for entry in self._later:
            if entry.id in undone or entry.task in undone:
                for kind, state, text in format.read_records(entry.folder):
                    if kind in _FINDING:
                        key = name_of(text.partition("\0")[0]), fingerprint(state)
                        found.setdefault(key, []).append(state)
        return found
