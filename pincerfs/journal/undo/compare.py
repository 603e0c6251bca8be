"""Comparing what a log says with what is on the disk now."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pincerfs.host.disk import opened
from pincerfs.journal.copies import attributes_of, same_bytes
from pincerfs.journal.format import State, fingerprint
from pincerfs.journal.storage import JournalEntry
from pincerfs.journal.undo.net_effect import File, Name, NetEffect, listing, look

# How long after the log's last record a step that a crash cut short may have reached the disk.
LAST_STEP_NS = 10**9


class DiskComparison:
    def __init__(self, tree: NetEffect, entry: JournalEntry, later: Sequence[JournalEntry]) -> None:
        """`entry` is the last of those in `tree`. `later` are all since, oldest first."""
        self._tree, self._workspace, self._later = tree, entry.workspace, later
        self.ended_ns = entry.last_ns + LAST_STEP_NS * tree.cut_short
        self._latest_ns = max([self.ended_ns, entry.copied_ns, *(other.last_ns for other in later)])

    def state(self, name: Name) -> State | None:
        path = self._tree.path(name)
        return None if path is None else look(path or "/")

    def as_left(self, file: File, path: str, state: State) -> bool:
        """Is what lies at `path`, with this `state`, still what the task made of the file?"""
        last = file.last
        if last is None or file.is_folder:
            return stat.S_ISDIR(state.st_mode)
        # Undoing a later task moves ctime too, and so does any change to another of the file's links.
        explained = state.st_ctime_ns <= self._latest_ns or max(state.st_nlink, last.st_nlink) > 1
        if file.writing:
            return explained and min(state.st_mtime_ns, state.st_ctime_ns) <= self.ended_ns
        if fingerprint(state) == fingerprint(last) and (explained or state.st_ctime_ns == last.st_ctime_ns):
            return True
        return file.has_contents_as_left(path, state)

    def notice_what_is_back(self) -> None:
        """An earlier undo, of some paths or cut short, may have done a part of the work."""
        moved = (
            name for name in self._tree.names if name.was and name.was != name.now and not name.overtaken
        )
        away = self._tree.from_the_top(moved, before=True)
        while len(still_away := [name for name in away if not self._take_back(name)]) < len(away):
            away = still_away

    def _take_back(self, name: Name) -> bool:
        file, slot = name.file, name.was
        path = slot and self._tree.path_of(slot)
        if not (slot and path and file.first and (state := look(path))):
            return False
        occupant = slot.folder.children.get(slot.name)
        vacated = name.now is not None and self.state(name) is None
        if occupant and occupant.file.last and occupant.file.last.st_ino == state.st_ino and not vacated:
            return False
        same = vacated or state.st_ino == file.first.st_ino
        if file.is_folder:
            made_anew = not name.now and not (occupant and occupant.file.is_folder)
            back = stat.S_ISDIR(state.st_mode) and (same or made_anew)
        else:
            back = bool(same or file.blob or not name.now) and is_original(file, path)
        if back and not self._inside(slot.folder, name):
            name.enter(slot)
            return True
        return False

    @staticmethod
    def _inside(name: Name, folder: Name) -> bool:
        while name is not folder and name.now:
            name = name.now.folder
        return name is folder

    def find_other_names(self) -> None:
        """A file whose known names are all gone may live on under one that the task never used."""
        wanted = {
            name.file.last.st_ino: name.file
            for name in self._tree.names
            if name.file.last and name.file.other_names and not any(other.now for other in name.file.names)
        }
        if not wanted:
            return
        for entry in self._later:
            wanted |= {new: wanted[old] for old, new in entry.remade() if old in wanted}
        for path, found in files_below(self._workspace):
            if (file := wanted.get(found.inode())) and (state := look(path)):
                slot = self._tree.slot(path)
                unknown = slot.name not in slot.folder.children
                if (
                    unknown
                    and not file.created
                    and (self.as_left(file, path, state) or is_original(file, path))
                ):
                    self._tree.add(slot, file, True)


def is_original(file: File, path: str) -> bool:
    """Is what lies at `path` the same as the file was before the task?"""
    first = file.first
    with suppress(OSError), opened(path, os.O_PATH) as fd:
        state = State.of(os.fstat(fd))
        return (
            first is not None
            and not file.lost
            and fingerprint(state) == fingerprint(first)
            and (not file.touched or (state.st_uid, state.st_gid) == (first.st_uid, first.st_gid))
            and file.attributes in (None, attributes_of(fd))
            and (file.target is None or file.target == os.readlink("", dir_fd=fd))
            and (file.blob is None or not os.path.exists(file.blob) or same_bytes(file.blob, path))
        )
    return False


def files_below(top: str, without: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    folders = [top]
    while folders:
        folder = folders.pop()
        for entry in listing(folder):
            path = f"{folder}/{entry.name}"
            if not entry.is_dir(follow_symlinks=False):
                yield path, entry
            elif path != without:
                folders.append(path)
