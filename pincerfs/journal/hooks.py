"""The hooks around each change that a filesystem makes. They run on its event loop.

A hook named in -ing comes before the system call, and `changed` or `failed` after it, with no checkpoint
in between. A file is saved once per prompt, and again only if somebody else changed it meanwhile.
"""

import errno
import json
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pincerfs.host.disk import by_descriptor, status_of
from pincerfs.journal import copies, format
from pincerfs.journal.format import fingerprint
from pincerfs.journal.git.files import is_unfinished
from pincerfs.journal.git.kinds import is_bookkeeping_at
from pincerfs.journal.git.watch import GitWatch
from pincerfs.journal.saving import FileKeeper
from pincerfs.journal.writer import LogWriter
from twin.paths import lineage

Inode = tuple[int, int]


class Unsaved(Exception):
    """The change could not be taken back. The text says why. Call the hook with `anyway` to go ahead."""


class ChangeHooks:
    def __init__(self, log: LogWriter, keeper: FileKeeper) -> None:
        self._keeper = keeper
        self._group = ""
        self._saving: dict[Inode, list[Callable[[], None]]] = {}
        # What the task's earlier prompts wrote, and from when to when each new folder was handed over.
        self._earlier: dict[Inode, tuple[int, ...]] = {}
        self._filled: dict[str, tuple[int, int]] = {}
        self._write_to(log)

    def _write_to(self, log: LogWriter) -> None:
        self._log = log
        self._git = GitWatch(log, self._keeper.new_name)
        # Files that need no saving as long as they look like this: the prompt's own, and those saved.
        self._known: dict[Inode, tuple[int, ...]] = {}
        self._bytes_unsaved: set[Inode] = set()
        self._writing: Inode | None = None
        self._links: dict[Inode, str] = {}
        self._leaving: dict[str, tuple[os.stat_result, str | None]] = {}
        self._creating: str | None = None
        self._moving: str | None = None
        self._moved_from = ""

    def creating(self, path: str) -> None:
        self._creating = path
        self._log.note(format.CREATING, None, path)
        self._before(path)

    async def changing(self, path: str, fd: int, data: bool, anyway: bool = False) -> None:
        """The file behind `fd` is about to get new bytes (`data`), or a new mode, time or attribute."""
        status = os.fstat(fd)
        if not status.st_nlink:
            return
        inode = status.st_dev, status.st_ino
        # A folder has no fingerprint that would tell it from another with a reused number.
        if not self._covered(inode, status, data) or stat.S_ISDIR(status.st_mode):
            if inode in self._links and os.path.exists(self._links[inode]):
                raise OSError(errno.ESTALE, "this file is deleted, and only the journal holds it")
            await self._save(format.MEETING, path, fd, data, anyway)
        self._writing = inode
        self._log.put_state(format.WRITING, status, inode)
        self._before(path)

    async def removing(self, path: str, folder_fd: int, name: str | bytes, anyway: bool = False) -> None:
        """The name is about to be unlinked, or replaced by a rename."""
        status = os.lstat(name, dir_fd=folder_fd)
        if self._covered((status.st_dev, status.st_ino), status, True):
            self._log.note(format.REMOVING, status, path)
            self._leaving[path] = status, None
            self._before(path)
            return
        fd = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder_fd)
        try:
            link = await self._save(format.REMOVING, path, fd, True, anyway)
        except Unsaved:
            self._log.note(format.FAILED, None, path)
            raise
        finally:
            os.close(fd)
        self._leaving[path] = status, link
        self._before(path)

    def moving(self, old: str, new: str, exchange: bool, anyway: bool = False) -> None:
        status = status_of(old)
        other = status_of(new) if exchange else None
        try:
            if other:
                self._log.append(format.MEETING, other, new)
            self._log.append(format.EXCHANGING if exchange else format.MOVING, status, f"{old}\0{new}")
        except OSError as error:
            if not anyway:
                raise _unsaved(error) from error
            self._log.count_unrecorded()
        self._moved_from, self._moving = old, new
        self._before(old)
        self._before(new)

    def changed(self, path: str, status: os.stat_result | None) -> None:
        """It is done. `status` is what is at `path` now."""
        inode = (status.st_dev, status.st_ino) if status else (0, 0)
        if status is None:
            if path in self._leaving:
                self._log.note(format.REMOVED, None, path)
                self._forget(path)
        elif path == self._creating:
            self._creating = None
            self._log.note(format.CREATED, status)
            # One more name for an old file does not make that file the prompt's own.
            if status.st_nlink == 1 or stat.S_ISDIR(status.st_mode):
                self._known[inode] = fingerprint(status)
                self._bytes_unsaved.discard(inode)
        elif path == self._moving:
            self._moving = None
            self._log.note(format.MOVED, None)
            if path in self._leaving:
                self._forget(path)
        elif inode == self._writing:
            self._writing = None
            self._known[inode] = fingerprint(status)
            self._log.put_state(format.WRITTEN, status, inode)
        if self._git.expected:
            self._git.after()

    def failed(self, path: str) -> None:
        """The creation, removal or rename at `path` did not happen."""
        self._creating = self._moving = None
        self._git.expected.clear()
        self._log.note(format.FAILED, None, path)
        if path in self._leaving:
            status, link = self._leaving.pop(path)
            if link:
                # The file lives on, and a later write would reach the journal through this link.
                with suppress(OSError):
                    os.unlink(link)
                self._log.count_saved(-copies.space_used(status))

    def _before(self, path: str) -> None:
        if self._log.is_behind and not (is_bookkeeping_at(path) or is_unfinished(path)):
            self._log.take_turn()
        self._git.before(path)

    def _forget(self, path: str) -> None:
        status, _ = self._leaving.pop(path)
        if status.st_nlink == 1 or stat.S_ISDIR(status.st_mode):
            inode = status.st_dev, status.st_ino
            self._known.pop(inode, None)
            self._bytes_unsaved.discard(inode)

    def _covered(self, inode: Inode, status: os.stat_result, data: bool) -> bool:
        if data and inode in self._bytes_unsaved:
            return False
        return self._known.get(inode) == fingerprint(status)

    def _was_filled_in(self, path: str, status: os.stat_result) -> bool:
        times = (self._filled.get(folder) for folder in lineage(path)) if self._filled else ()
        return any(each and each[0] <= status.st_ctime_ns <= each[1] for each in times)

    async def _save(self, kind: int, path: str, fd: int, data: bool, anyway: bool) -> str | None:
        """Returns the saved file, if that is a link to the original."""
        status = os.fstat(fd)
        inode = status.st_dev, status.st_ino
        while inode in self._saving:
            await _woken(self._saving[inode])
            status = os.fstat(fd)
        path = _present_name(path, fd, status)
        if self._covered(inode, status, data):
            self._log.note(kind, status, path)
            return None
        writer, link = self._log, None
        bulk = self._was_filled_in(path, status)
        again = bulk or self._earlier.get(inode) == fingerprint(status)
        self._saving[inode] = []
        try:
            # The name goes first: a folder above it may be renamed while the bytes are copied.
            writer.append(kind, status, path)
            saved: dict[str, Any] = {"attributes": copies.attributes_of(fd)}
            if stat.S_ISLNK(status.st_mode):
                saved["target"] = os.readlink("", dir_fd=fd)
            elif data and stat.S_ISREG(status.st_mode):
                if again:
                    self._keeper.allow_again(copies.space_used(status), bulk)
                saved["blob"] = name = self._keeper.new_name()
                last_name = kind == format.REMOVING and status.st_nlink == 1
                if await self._keeper.keep(writer, self._group, fd, name, last_name):
                    saved["linked"], link = True, f"{writer.folder}/{name}"
            if writer is self._log:
                writer.append(format.SAVED, status, json.dumps(saved))
        except OSError as error:
            if link:
                os.unlink(link)
                link = None
            # What the task itself wrote is no reason to stop: the whole of it can still be undone.
            if not (anyway or again):
                raise _unsaved(error) from error
            self._log.note(format.SAVED, status, json.dumps({"lost": data}))
        finally:
            for wake in self._saving.pop(inode):
                wake()
        if writer is not self._log:
            # A new prompt began meanwhile, and the change will be its.
            if link:
                os.unlink(link)
            return await self._save(kind, path, fd, data, anyway)
        if link:
            self._links[inode] = link
        else:
            self._known[inode] = fingerprint(status)
            (self._bytes_unsaved.discard if data else self._bytes_unsaved.add)(inode)
        return link


async def _woken(wakers: list[Callable[[], None]]) -> None:
    import trio  # Only a mount has two changes under way at once.

    woken = trio.Event()
    wakers.append(woken.set)
    await woken.wait()


def _present_name(path: str, fd: int, status: os.stat_result) -> str:
    """The file, or a folder above it, may have been renamed since it was opened."""
    with suppress(OSError):
        if os.path.samestat(os.lstat(path), status):
            return path
    with suppress(OSError):
        return os.readlink(by_descriptor(fd))
    return path


def _unsaved(error: OSError) -> Unsaved:
    return Unsaved(f"the undo journal cannot save it: {error.strerror}")
