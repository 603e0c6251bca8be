"""Reading the logs of one or more prompts into their net effect."""

import json
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from pincerfs.journal import format
from pincerfs.journal.digests import had_same_contents
from pincerfs.journal.format import State, fingerprint
from pincerfs.journal.git.files import is_unfinished
from pincerfs.journal.git.watch import IndexStep, RefStep
from pincerfs.journal.storage import JournalEntry
from pincerfs.journal.undo.filled import FilledFolders
from pincerfs.journal.undo.net_effect import File, Name, NetEffect, Slot, look
from twin.paths import within


def replay(
    entries: Sequence[JournalEntry], later: Sequence[JournalEntry] = (), look_inside: bool = True
) -> NetEffect:
    """Oldest first. `look_inside` new folders that were handed over, by reading them from the disk."""
    tree = NetEffect(entries[-1].folder)
    filled = FilledFolders(tree, later)
    replaying = _Replay(tree, filled)
    for entry in entries:
        replaying.run(entry)
    replaying.finish()
    # Only with all new names known can each be matched with the old one in its place.
    filled.read(everything=look_inside)
    tree.reuse_folders()
    return tree


def _records(entry: JournalEntry) -> Iterator[tuple[int, State, str]]:
    """With the paths in folders that have moved put right."""

    def moved(path: str) -> str:
        return next((new + path[len(old) :] for old, new in entry.moves if within(path, old)), path)

    for kind, state, text in format.read_records(entry.folder):
        yield kind, state, "\0".join(map(moved, text.split("\0"))) if entry.moves else text


class _Replay:
    def __init__(self, tree: NetEffect, filled: FilledFolders) -> None:
        self._tree, self._filled = tree, filled
        self._files: dict[tuple[int, int], File] = {}
        self._removing: set[Name] = set()
        self._saved: dict[State, str] | None = None
        self._folder = ""

    def run(self, entry: JournalEntry) -> None:
        self._folder, self._saved = str(entry.folder), None
        self._tree.follows_git &= bool(entry.turn)
        intent: tuple[int, State, str] | None = None
        for record in _records(entry):
            kind, state, text = record
            if kind >= format.MARKED:
                self._note(entry, kind, text)
                continue
            if intent:
                self._conclude(intent, kind, state)
                intent = None
            match kind:
                case format.CREATING | format.MOVING | format.EXCHANGING:
                    intent = record
                case format.MEETING:
                    self._meet(text, state)
                case format.REMOVING:
                    name = self._meet(text, state)
                    name.file.other_names = state.st_nlink > 1 and not name.file.is_folder
                    self._removing.add(name)
                case format.REMOVED | format.FAILED if self._removing:
                    folder, last = self._tree.slot(text)
                    if (found := folder.children.get(last)) in self._removing:
                        self._removing.remove(found)
                        if kind == format.REMOVED:
                            self._remove(found)
                        elif found.file.linked:
                            found.file.blob, found.file.linked = None, False
                case format.SAVED | format.WRITING | format.WRITTEN:
                    self._update(kind, state, text)
        self._tree.cut_short = bool(intent)
        if intent:
            self._conclude(intent, 0, None)

    def finish(self) -> None:
        self._tree.cut_short |= bool(self._removing or any(file.writing for file in self._files.values()))
        for name in self._removing:
            if path := self._tree.path(name):
                if look(path):
                    self._tree.spared.append(name)
                else:
                    self._remove(name)
        for name in self._tree.names:
            if name.file.linked and name.now:
                name.file.blob = None
            if name.was and name.was != name.now and self._was_unfinished(name):
                # It would shut git out again, so it counts as the prompt's own and never comes back.
                name.was, name.file.created = None, True
        self._tree.names = [name for name in self._tree.names if name.was or name.now or name.file.touched]
        self._tree.forget_paths()

    def _was_unfinished(self, name: Name) -> bool:
        return not name.file.is_folder and is_unfinished(self._tree.path(name, before=True) or "")

    def _note(self, entry: JournalEntry, kind: int, text: str) -> None:
        tree = self._tree
        first, _, second = text.partition("\0")
        match kind:
            case format.MARKED:
                tree.marked[first] = second
            case format.HANDED_OVER:
                self._filled.handed_over(first, entry)
            case format.TAKEN_BACK:
                self._filled.taken_back(second, int(first))
            case format.REF_MOVED:
                tree.ref_steps.setdefault(tree.folder(first), []).append(RefStep(*json.loads(second)))
            case format.INDEX_WRITTEN:
                old, new, head = json.loads(second)
                step = IndexStep(old and f"{entry.folder}/{old}", f"{entry.folder}/{new}", head)
                tree.index_steps.setdefault(tree.folder(first), []).append(step)

    def _conclude(self, intent: tuple[int, State, str], outcome: int, result: State | None) -> None:
        kind, state, text = intent
        if outcome == format.FAILED:
            return
        if "/objects/" in text:
            self._tree.new_objects.add("".join(text.rsplit("/", 2)[1:]))
        if kind == format.CREATING:
            if born := result if outcome == format.CREATED else look(text):
                self._create(text, born)
            return
        old, new = text.split("\0")
        if outcome == format.MOVED or ((found := look(new)) and found.st_ino == state.st_ino):
            self._move(self._meet(old, state), self._tree.slot(new), kind == format.EXCHANGING)

    def _create(self, path: str, state: State) -> None:
        if state.st_nlink == 1 or stat.S_ISDIR(state.st_mode):
            file = self._files[state.st_dev, state.st_ino] = File(state, state, self._folder, created=True)
        else:
            file = self._file(state)
        self._tree.add(self._tree.slot(path), file, False)

    def _move(self, name: Name, slot: Slot, exchange: bool) -> None:
        source, occupant = name.now, slot.folder.children.get(slot.name)
        if occupant is name:
            return
        if occupant in self._removing:
            self._removing.remove(occupant)
            self._remove(occupant)
        elif occupant and not exchange:
            self._tree.overtake(occupant)
        name.enter(slot)
        if exchange and occupant and source:
            occupant.enter(source)
        if name.file.is_folder or exchange:
            self._tree.forget_paths()

    def _remove(self, name: Name) -> None:
        file = name.file
        name.leave()
        if file.is_folder:
            self._tree.forget_paths()
            # Whatever still seems to be in it was removed by somebody else.
            for child in list(name.children.values()):
                self._tree.overtake(child)
        if file.last and not file.other_names:
            self._files.pop((file.last.st_dev, file.last.st_ino), None)

    def _meet(self, path: str, state: State) -> Name:
        slot = self._tree.slot(path)
        name = slot.folder.children.get(slot.name)
        if name and name.file.is_folder and stat.S_ISDIR(state.st_mode):
            name.file.first, name.file.last = name.file.first or state, state
            self._files[state.st_dev, state.st_ino] = name.file
            return name
        if name and (left := name.file.last) and self._was_only_written_again(name.file, left, state):
            self._files.pop((left.st_dev, left.st_ino), None)
            self._files[state.st_dev, state.st_ino], name.file.last = name.file, state
        file = self._file(state)
        if name and name.file is not file and name.was and name.file.untouched_file:
            # The task had at most renamed it, so nothing of the old file needs to come back.
            name.file.names.remove(name)
            name.file = file
            file.names.append(name)
        return name if name and name.file is file else self._tree.add(slot, file, True)

    def _was_only_written_again(self, file: File, left: State, found: State) -> bool:
        """The user's stash and pop between two prompts makes no version of the user's."""
        if file.is_folder or fingerprint(left) == fingerprint(found):
            return False
        if self._saved is None:  # The record of the saving is still ahead.
            records = format.read_records(Path(self._folder))
            self._saved = {state: text for kind, state, text in records if kind == format.SAVED}
        saved = json.loads(self._saved.get(found, "{}"))
        blob = f"{self._folder}/{saved.get('blob')}"
        return "blob" in saved and had_same_contents(file.log_folder, left, found, blob, saved["attributes"])

    def _file(self, state: State) -> File:
        """The file that the task left like this, or else one that is new to it."""
        file = self._files.get((state.st_dev, state.st_ino))
        if not (file and file.last) or file.is_folder or fingerprint(file.last) != fingerprint(state):
            file = self._files[state.st_dev, state.st_ino] = File(state)
        file.last, file.log_folder = state, self._folder
        return file

    def _update(self, kind: int, state: State, text: str) -> None:
        file = self._files.get((state.st_dev, state.st_ino))
        if file is None:
            return
        if kind != format.SAVED:
            file.touched, file.writing, file.last = True, kind == format.WRITING, state
            file.log_folder = self._folder
            return
        saved = json.loads(text)
        if file.attributes is None:
            file.attributes = saved.get("attributes")
        file.target = saved.get("target", file.target)
        # Each prompt saves a file again. The first version is the one to go back to.
        if ("blob" in saved or saved.get("lost")) and not (file.blob or file.lost or file.created):
            file.blob = f"{self._folder}/{saved['blob']}" if "blob" in saved else None
            file.linked, file.lost = saved.get("linked", False), saved.get("lost", False)
