"""The net effect of a prompt, or of a whole task: where each name was and is, and what each file held.

Names form a tree, so a renamed folder carries everything below it. Files are apart from names, so a write
through one hard link is a change to all. Steps that cancel out leave nothing behind.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pincerfs.host.disk import READING, opened, status_if_present
from pincerfs.journal.digests import has_same_contents
from pincerfs.journal.format import State
from pincerfs.journal.git.watch import IndexStep, RefStep


@dataclass(slots=True)
class Filling:
    """The time in which a new folder was written behind the journal's back."""

    start_ns: int
    end_ns: int = 2**63

    def made(self, state: State) -> bool:
        # A package manager links to files in its own store, and each further link moves their ctime.
        linked = state.st_nlink > 1 and not stat.S_ISDIR(state.st_mode)
        return self.start_ns <= state.st_ctime_ns and (
            (state.st_mtime_ns if linked else state.st_ctime_ns) <= self.end_ns
        )


@dataclass(eq=False, slots=True)
class File:
    first: State | None = None
    """As the task found it. None for a folder that it only passed through."""
    last: State | None = None
    """As the task left it."""
    log_folder: str = ""
    """That of the last prompt that met it."""
    created: bool = False
    touched: bool = False
    writing: bool = False
    """The log ends in the middle of a change, so `last` is out of date."""
    other_names: bool = False
    """It had more names when the task last removed one."""
    blob: str | None = None
    linked: bool = False
    lost: bool = False
    """It could not be saved, and the user let the change go ahead."""
    target: str | None = None
    attributes: dict[str, str] | None = None
    fillings: tuple[Filling, ...] = ()
    """For a folder that was handed over, and the task's own folders in it."""
    names: "list[Name]" = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return self.last is None or stat.S_ISDIR(self.last.st_mode)

    def has_contents_as_left(self, path: str, state: State) -> bool:
        """Whoever has written it since, with this `state`, has put the same there."""
        if self.writing or not (self.last and self.log_folder):
            return False
        return has_same_contents(self.log_folder, self.last, path, state)

    def was_filled_with(self, state: State) -> bool:
        return any(filling.made(state) for filling in self.fillings)

    @property
    def untouched_file(self) -> bool:
        return not (self.touched or self.created or self.is_folder)


class Slot(NamedTuple):
    folder: "Name"
    name: str


@dataclass(eq=False, slots=True)
class Name:
    file: File
    was: Slot | None
    """None if the task made this name."""
    now: Slot | None = None
    """None if it is gone."""
    overtaken: bool = False
    """Somebody else replaced or changed it while the task ran."""
    children: "dict[str, Name]" = field(default_factory=dict)

    def leave(self) -> None:
        if self.now:
            del self.now.folder.children[self.now.name]
            self.now = None

    def enter(self, slot: Slot) -> None:
        self.leave()
        if occupant := slot.folder.children.get(slot.name):
            occupant.leave()
        self.now = slot
        slot.folder.children[slot.name] = self


class NetEffect:
    def __init__(self, last_folder: Path) -> None:
        self.last_folder = last_folder
        self.root = Name(File(), None)
        self.names: list[Name] = []
        """Oldest first."""
        self.cut_short = False
        """The log ends in the middle of a step."""
        self.spared: list[Name] = []
        """The log ends just before these would have been removed."""
        self.overtaken_paths: set[str] = set()
        self.marked: dict[str, str] = {}
        """Paths, each with the reason for its mark."""
        self.ref_steps: dict[Name, list[RefStep]] = {}
        """By git directory, oldest first."""
        self.index_steps: dict[Name, list[IndexStep]] = {}
        self.new_objects: set[str] = set()
        """The ids of the loose objects that were written, in any repository."""
        self.follows_git = True
        """Logs of the first format hold no steps of refs or of the index."""
        self._folders: dict[str, Name] = {}

    def path(self, name: Name, before: bool = False) -> str | None:
        """Where the name is now, or was `before` the task."""
        parts = []
        while name is not self.root:
            slot = name.was if before else name.now
            if slot is None:
                return None
            name = slot.folder
            parts.append(slot.name)
        return "".join(f"/{part}" for part in reversed(parts))

    def path_of(self, slot: Slot) -> str | None:
        folder = self.path(slot.folder)
        return None if folder is None else f"{folder}/{slot.name}"

    def from_the_top(self, names: Iterable[Name], before: bool = False) -> list[Name]:
        """Each folder ahead of what it holds."""
        return sorted(names, key=lambda name: (self.path(name, before) or "").count("/"))

    def add(self, slot: Slot, file: File, existed: bool) -> Name:
        if occupant := slot.folder.children.get(slot.name):
            self.overtake(occupant)
        above = slot.folder.file
        if above.fillings and file.is_folder:
            existed, file.created, file.fillings = False, True, above.fillings
        elif existed and above.fillings and file.first and above.was_filled_with(file.first):
            existed, file.created = False, True
        name = Name(file, slot if existed else None)
        name.enter(slot)
        file.names.append(name)
        self.names.append(name)
        # A folder of the task's that has come to hold somebody else's file is no longer its own.
        folder = slot.folder
        while existed and folder.was is None and folder.now:
            folder.was, folder.file.created = folder.now, False
            folder = folder.now.folder
        return name

    def adopt(self, slot: Slot) -> None:
        """Count what somebody else has put there as made by the task."""
        if state := look(self.path_of(slot) or ""):
            name = slot.folder.children.get(slot.name)
            if name and name.file.created:
                name.file.last = state
            else:
                self.add(slot, File(state, state, created=True), False)

    def slot(self, path: str) -> Slot:
        above, _, last = path.rpartition("/")
        folder = self._folders.get(above)
        if folder is None:
            folder = self.root
            for part in above.split("/")[1:]:
                child = folder.children.get(part)
                folder = (
                    child if child and child.file.is_folder else self.add(Slot(folder, part), File(), True)
                )
            self._folders[above] = folder
        return Slot(folder, last)

    def folder(self, path: str) -> Name:
        return self.slot(f"{path}/").folder

    def overtake(self, name: Name) -> None:
        name.overtaken = True
        self.overtaken_paths.add(self.path(name) or "")
        name.leave()
        self.forget_paths()
        for child in list(name.children.values()):
            self.overtake(child)

    def reuse_folders(self) -> None:
        """A folder that was removed and made anew counts as one, so its files can come back one by one."""
        heirs: dict[Name, Name] = {}
        for name in self.from_the_top((name for name in self.names if name.was), before=True):
            assert name.was
            stayed = name.now == name.was
            name.was = Slot(heirs.get(name.was.folder, name.was.folder), name.was.name)
            if stayed or name.now or not name.file.is_folder:
                continue
            heir = name.was.folder.children.get(name.was.name)
            if heir and heir.file.is_folder and heir.was in (None, heir.now):
                heirs[name], heir.was = heir, name.was
                new, gone = heir.file, name.file
                if new.created and gone.first:
                    new.first, new.attributes = gone.first, gone.attributes
                    new.last, new.created, new.touched = new.last or gone.first, False, True
        self.names = [name for name in self.names if name not in heirs]

    def forget_paths(self) -> None:
        """Call when a folder has moved or gone."""
        self._folders.clear()


def look(path: str) -> State | None:
    """What is at the path now, following no link. A folder that cannot be searched shows nothing."""
    with suppress(PermissionError):
        if status := status_if_present(path):
            return State.of(status)
    return None


def listing(path: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), opened(path, READING | os.O_DIRECTORY) as fd, os.scandir(fd) as found:
        entries = list(found)
        for entry in entries:
            entry.is_dir(follow_symlinks=False)  # Remembered, while the descriptor is open.
        return entries
    return []
