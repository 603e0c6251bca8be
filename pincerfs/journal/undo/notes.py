"""Reading the records that say more about a prompt's steps: marks, git's state, and filled folders."""

import json
import stat

from pincerfs.journal import format
from pincerfs.journal.git.watch import IndexStep, RefStep
from pincerfs.journal.storage import JournalEntry
from pincerfs.journal.undo.net_effect import File, Filling, Name, NetEffect, Slot, listing, look


class Notes:
    def __init__(self, tree: NetEffect) -> None:
        self._tree = tree
        self._filled: list[Name] = []
        self._filling: dict[str, tuple[Filling, JournalEntry]] = {}

    def read(self, entry: JournalEntry, kind: int, text: str) -> None:
        tree = self._tree
        first, _, second = text.partition("\0")
        match kind:
            case format.MARKED:
                tree.marked[first] = second
            case format.HANDED_OVER:
                name = self._folder(first)
                if name.file.created and name.file.first:
                    name.file.filling = Filling(name.file.first.st_ctime_ns)
                    self._filling[first] = name.file.filling, entry
                    self._filled.append(name)
            case format.TAKEN_BACK if second in self._filling:
                self._filling.pop(second)[0].end_ns = int(first)
            case format.REF_MOVED:
                tree.ref_steps.setdefault(self._folder(first), []).append(RefStep(*json.loads(second)))
            case format.INDEX_WRITTEN:
                old, new, head = json.loads(second)
                step = IndexStep(old and f"{entry.folder}/{old}", f"{entry.folder}/{new}", head)
                tree.index_steps.setdefault(self._folder(first), []).append(step)

    def _folder(self, path: str) -> Name:
        return self._tree.slot(f"{path}/").folder

    def read_filled_folders(self) -> None:
        """What was made there in time counts as the prompt's. All else is the user's, and so unknown."""
        for unfinished, entry in self._filling.values():
            # The mount was killed, so nothing later than its last record is known to be the prompt's.
            if not entry.in_use():
                unfinished.end_ns = entry.last_ns
        folders = list(self._filled)
        while folders:
            folder = folders.pop()
            if (path := self._tree.path(folder)) and (filling := folder.file.filling):
                for found in listing(path):
                    name = folder.children.get(found.name) or self._add(folder, path, found.name, filling)
                    if name and name.file.is_folder and not name.was:
                        name.file.filling = name.file.filling or filling
                        folders.append(name)

    def _add(self, folder: Name, above: str, last: str, filling: Filling) -> Name | None:
        state = look(path := f"{above}/{last}")
        # A folder's time moves when the user adds to it. It can only go if all that it holds goes.
        if state and (filling.made(state) or (stat.S_ISDIR(state.st_mode) and listing(path))):
            return self._tree.add(Slot(folder, last), File(state, state, created=True), False)
        return None
