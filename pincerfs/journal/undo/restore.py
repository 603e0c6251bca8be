"""Carrying out an undo, in an order that never needs a place which is still taken."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from pincerfs.journal.hooks import Unsaved
from pincerfs.journal.undo.compare import is_original
from pincerfs.journal.undo.net_effect import File, Name, NetEffect, Slot, look
from pincerfs.journal.undo.plan import NEEDS_ANOTHER, UndoPlan
from pincerfs.journal.undo.steps import Edits, reason_of, spare_name
from twin.paths import within

OnMove = Callable[[str, str, bool], None]
"""Hears of each rename before it happens: from, to, and whether it is a folder."""


class Restoration:
    def __init__(self, tree: NetEffect, edits: Edits, on_move: OnMove) -> None:
        self._tree, self._edits, self._on_move = tree, edits, on_move
        self._modes: dict[Name, int] = {}
        self._folders: set[Name] = set()
        self.failed: dict[Name, str] = {}

    def run(self, workspace: str, make_plan: Callable[[Mapping[Name, int]], UndoPlan]) -> UndoPlan:
        """`make_plan` is given the true mode of each folder that had to be opened up."""
        try:
            self._open_folders(workspace)
            plan = make_plan(self._modes)
            made = [name for name in plan.moves if not name.was]
            # These go first, because the rest may need the room.
            loose = (name for name in made if name.file.created and name.now not in plan.claimants)
            self._remove([name for name in loose if not name.file.is_folder], plan)
            self._rewrite(plan)
            for name in self._tree.from_the_top(plan.moves.difference(made), before=True):
                with self._attempt(name):
                    self._put_back(name)
            self._remove([name for name in made if name.now and name not in self.failed], plan)
        finally:
            self._close_folders()
        self._release_strays()
        return plan

    @contextmanager
    def _attempt(self, *names: Name) -> Iterator[None]:
        try:
            yield
        except (OSError, Unsaved) as error:
            self.failed.update(dict.fromkeys(names, reason_of(error)))

    def _path(self, place: Name | Slot) -> str:
        path = self._tree.path(place) if isinstance(place, Name) else self._tree.path_of(place)
        if path is None:
            raise OSError(0, NEEDS_ANOTHER)
        return path

    def _open_folders(self, workspace: str) -> None:
        """A folder's mode may shut out its owner. Such folders are open while the undo lasts."""
        folders = (name for name in self._tree.names if name.file.is_folder)
        for name in self._tree.from_the_top(folders):
            path = self._tree.path(name)
            state = path and (name.file.first or within(path, workspace)) and look(path)
            if path and state and stat.S_ISDIR(state.st_mode) and ~state.st_mode & stat.S_IRWXU:
                with suppress(OSError):
                    self._edits.set_mode(path, state.st_mode | stat.S_IRWXU)
                    self._modes[name] = state.st_mode

    def _close_folders(self) -> None:
        for name in reversed(self._tree.from_the_top(self._folders | self._modes.keys())):
            if path := self._tree.path(name):
                with self._attempt(name):
                    if name in self._folders:
                        self._edits.rewrite(name.file, path)
                    else:
                        self._edits.set_mode(path, self._modes[name])

    def _rewrite(self, plan: UndoPlan) -> None:
        askers: dict[Name, list[Name]] = {}
        for name, through in plan.edits.items():
            askers.setdefault(through, []).append(name)
        # What shrinks goes first, because the rest may need the room.
        for through, names in sorted(askers.items(), key=lambda pair: _growth(pair[0].file)):
            file, path = through.file, self._path(through)
            if file.is_folder:
                self._folders.add(through)
                continue
            with self._attempt(*names):
                if file.blob and (state := look(path)) and state.st_nlink == 1:
                    self._edits.put(file, path, replacing=True)
                else:
                    self._edits.rewrite(file, path)

    def _put_back(self, name: Name) -> None:
        file, slot = name.file, name.was
        assert slot
        path, occupant = self._path(slot), slot.folder.children.get(slot.name)
        # One rename swaps a file for the task's stand-in, so that the path is never missing.
        standing = look(path) if occupant and occupant.file.created and not occupant.was else None
        replacing = bool(
            standing and standing.st_nlink == 1 and not (stat.S_ISDIR(standing.st_mode) or file.is_folder)
        )
        if occupant and not replacing:
            self._move(occupant, Slot(slot.folder, spare_name()))
        try:
            if name.now:
                self._move(name, slot, replacing)
            elif file.is_folder:
                self._edits.make_folder(path, 0o700 if file.first else 0o777)
                self._folders.update([name] if file.first else [])
            else:
                self._edits.put(file, path, replacing, self._surviving_link(name))
        except (OSError, Unsaved):
            if occupant and not replacing:
                self._move(occupant, slot)
            raise
        name.enter(slot)

    def _surviving_link(self, name: Name) -> str | None:
        paths = (self._tree.path(other) for other in name.file.names)
        return next((path for path in paths if path and is_original(name.file, path)), None)

    def _move(self, name: Name, slot: Slot, replacing: bool = False) -> None:
        old, new = self._path(name), self._path(slot)
        self._on_move(old, new, name.file.is_folder)
        self._edits.move(old, new, replacing)
        name.enter(slot)

    def _remove(self, names: list[Name], plan: UndoPlan) -> None:
        for name in reversed(self._tree.from_the_top(names)):
            if name.now and (claimant := plan.claimants.get(name.now)) in self.failed:
                self.failed[name] = self.failed[claimant]
                continue
            with self._attempt(name):
                self._edits.remove(self._path(name))
                name.leave()

    def _release_strays(self) -> None:
        """A crash between saving a file by a link and removing it leaves that link in the journal."""
        states = (look(self._tree.path(name) or "") for name in self._tree.spared)
        inodes = {(state.st_dev, state.st_ino) for state in states if state}
        for blob in self._tree.last_folder.iterdir() if inodes else ():
            if (blob.stat().st_dev, blob.stat().st_ino) in inodes:
                os.unlink(blob)


def _growth(file: File) -> int:
    return file.first.st_size - file.last.st_size if file.first and file.last else 0
