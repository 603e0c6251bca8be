"""From a task's log to its net effect: where each name was and is, and what each file held.

Names form a tree, so a renamed folder carries everything below it. Files are apart from names, so a write
through one hard link is a change to all. Steps that cancel out leave nothing behind.
"""

import json
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pincerfs.disk import status_if_present
from pincerfs.journal import log
from pincerfs.journal.log import State, fingerprint


@dataclass(eq=False, slots=True)
class File:
    first: State | None = None
    """As the task found it. None for a folder that it only passed through."""
    last: State | None = None
    """As the task left it."""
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
    names: "list[Name]" = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return self.last is None or stat.S_ISDIR(self.last.st_mode)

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


class Tree:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root = Name(File(), None)
        self.names: list[Name] = []
        """Oldest first."""
        self.cut_short = False
        """The log ends in the middle of a step."""
        self.spared: list[Name] = []
        """The log ends just before these would have been removed."""
        self._files: dict[tuple[int, int], File] = {}
        self._folders: dict[str, Name] = {}
        self._removing: set[Name] = set()
        self._replay()
        self._reuse_folders()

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
            self._overtake(occupant)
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

    def _replay(self) -> None:
        intent: tuple[int, State, str] | None = None
        for record in log.read_records(self.folder):
            kind, state, text = record
            if intent:
                self._conclude(intent, kind, state)
                intent = None
            match kind:
                case log.CREATING | log.MOVING | log.EXCHANGING:
                    intent = record
                case log.MEETING:
                    self._meet(text, state)
                case log.REMOVING:
                    name = self._meet(text, state)
                    name.file.other_names = state.st_nlink > 1 and not name.file.is_folder
                    self._removing.add(name)
                case log.REMOVED | log.FAILED if self._removing:
                    folder, last = self.slot(text)
                    if (found := folder.children.get(last)) in self._removing:
                        self._removing.remove(found)
                        if kind == log.REMOVED:
                            self._remove(found)
                case log.SAVED | log.WRITING | log.WRITTEN:
                    self._update(kind, state, text)
        self._finish(intent)

    def _finish(self, intent: tuple[int, State, str] | None) -> None:
        self.cut_short = bool(intent or self._removing or any(f.writing for f in self._files.values()))
        if intent:
            self._conclude(intent, 0, None)
        for name in self._removing:
            if path := self.path(name):
                if look(path):
                    self.spared.append(name)
                else:
                    self._remove(name)
        for name in self.names:
            if name.file.linked and name.now:
                name.file.blob = None
        self.names = [name for name in self.names if name.was or name.now or name.file.touched]
        self._folders.clear()

    def _conclude(self, intent: tuple[int, State, str], outcome: int, result: State | None) -> None:
        kind, state, text = intent
        if outcome == log.FAILED:
            return
        if kind == log.CREATING:
            if born := result if outcome == log.CREATED else look(text):
                self._create(text, born)
            return
        old, new = text.split("\0")
        if outcome == log.MOVED or ((found := look(new)) and found.st_ino == state.st_ino):
            self._move(self._meet(old, state), self.slot(new), kind == log.EXCHANGING)

    def _create(self, path: str, state: State) -> None:
        if state.st_nlink == 1 or stat.S_ISDIR(state.st_mode):
            file = self._files[state.st_dev, state.st_ino] = File(state, state, created=True)
        else:
            file = self._file(state)
        self.add(self.slot(path), file, False)

    def _move(self, name: Name, slot: Slot, exchange: bool) -> None:
        source, occupant = name.now, slot.folder.children.get(slot.name)
        if occupant is name:
            return
        if occupant in self._removing:
            self._removing.remove(occupant)
            self._remove(occupant)
        elif occupant and not exchange:
            self._overtake(occupant)
        name.enter(slot)
        if exchange and occupant and source:
            occupant.enter(source)
        if name.file.is_folder or exchange:
            self._folders.clear()

    def _remove(self, name: Name) -> None:
        file = name.file
        name.leave()
        if file.is_folder:
            self._folders.clear()
            # Whatever still seems to be in it was removed by somebody else.
            for child in list(name.children.values()):
                self._overtake(child)
        if file.last and not file.other_names:
            self._files.pop((file.last.st_dev, file.last.st_ino), None)

    def _overtake(self, name: Name) -> None:
        name.overtaken = True
        name.leave()
        self._folders.clear()
        for child in list(name.children.values()):
            self._overtake(child)

    def _meet(self, path: str, state: State) -> Name:
        slot = self.slot(path)
        name = slot.folder.children.get(slot.name)
        if name and name.file.is_folder and stat.S_ISDIR(state.st_mode):
            name.file.first, name.file.last = name.file.first or state, state
            self._files[state.st_dev, state.st_ino] = name.file
            return name
        file = self._file(state)
        if name and name.file is not file and name.was and name.file.untouched_file:
            # The task had at most renamed it, so nothing of the old file needs to come back.
            name.file.names.remove(name)
            name.file = file
            file.names.append(name)
        return name if name and name.file is file else self.add(slot, file, True)

    def _file(self, state: State) -> File:
        """The file that the task left like this, or else one that is new to it."""
        file = self._files.get((state.st_dev, state.st_ino))
        if not (file and file.last and not file.is_folder) or not (
            file.writing or fingerprint(file.last) == fingerprint(state)
        ):
            file = self._files[state.st_dev, state.st_ino] = File(state)
        file.last = state
        return file

    def _update(self, kind: int, state: State, text: str) -> None:
        file = self._files.get((state.st_dev, state.st_ino))
        if file is None:
            return
        if kind != log.SAVED:
            file.touched, file.writing, file.last = True, kind == log.WRITING, state
            return
        saved = json.loads(text)
        if file.attributes is None:
            file.attributes = saved.get("attributes")
        file.target = saved.get("target", file.target)
        if "blob" in saved or saved.get("lost"):
            file.blob = f"{self.folder}/{saved['blob']}" if "blob" in saved else None
            file.linked, file.lost = saved.get("linked", False), saved.get("lost", False)

    def _reuse_folders(self) -> None:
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
                    new.created, new.touched = False, True
        self.names = [name for name in self.names if name not in heirs]


def look(path: str) -> State | None:
    """What is at the path now, following no link. A folder that cannot be searched shows nothing."""
    with suppress(PermissionError):
        if status := status_if_present(path):
            return State.of(status)
    return None
