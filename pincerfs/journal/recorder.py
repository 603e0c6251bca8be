"""The hooks around each change that a filesystem makes. They run on its event loop.

A hook named in -ing comes before the system call, and `changed` or `failed` after it, with no checkpoint
in between. A file is saved once per task, and again only if somebody else changed it meanwhile.
"""

import errno
import json
import os
import stat
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import trio

from pincerfs.host.disk import READING, by_descriptor, status_of
from pincerfs.journal import copies, format
from pincerfs.journal.format import fingerprint
from pincerfs.journal.storage import JournalStore

# A larger copy would hold up other requests for more than a fraction of a millisecond.
MOST_BYTES_ON_THE_LOOP = 256 << 10
BLOCK = 4096
# Mounts share the limit. Each looks at the others' use again after taking this share of it.
SURVEYS = 64

Inode = tuple[int, int]


class Unsaved(Exception):
    """The change could not be taken back. The text says why. Call the hook with `anyway` to go ahead."""


class Journal:
    def __init__(self, state: Path, workspace: str, days: float, limit_bytes: int) -> None:
        self._shelf = JournalStore(state)
        self._workspace, self._days, self._limit = workspace, days, limit_bytes
        self._serials = count(1)
        self._saving: dict[Inode, trio.Event] = {}
        self._finished: format.LogWriter | None = None
        self._summarized: tuple[object, dict[str, list[str]]] = (), {}
        self._start("0", "")

    def _start(self, entry_id: str, undoes: str) -> None:
        self._id = entry_id
        self._log = self._shelf.new_log(entry_id, self._workspace, undoes)
        self._room = 0
        # Files that need no saving as long as they look like this: the task's own, and those saved.
        self._known: dict[Inode, tuple[int, ...]] = {}
        self._bytes_unsaved: set[Inode] = set()
        self._writing: Inode | None = None
        self._links: dict[Inode, str] = {}
        self._leaving: dict[str, tuple[os.stat_result, str | None]] = {}
        self._creating: str | None = None
        self._moving: str | None = None

    def begin(self, task_id: int) -> None:
        self.end()
        self._finished = None
        self._start(str(task_id), "")
        # Taking space now lets the task be recorded after the disk has filled. Failing, hooks try again.
        with suppress(OSError):
            self._log.open()
        self._shelf.hold_reserve()
        threading.Thread(target=self._shelf.prune, args=(self._days, self._limit), daemon=True).start()

    def begin_undo(self, entry_id: str, undoes: str) -> None:
        """An undo prunes nothing and has no limit, or it might not be able to finish."""
        self._start(entry_id, undoes)
        self._room = 2**63
        self._shelf.release_reserve()

    def end(self) -> None:
        if not self._log.empty:
            self._finished = self._log
        self._log.close()
        self._start(self._id, "")

    def summary(self) -> dict[str, list[str]]:
        """The paths that this task, or the one that just ended, created, changed and deleted."""
        from pincerfs.journal.undo.changes import summarize

        writer = self._finished if self._log.empty else self._log
        # `run` asks just before the task ends, and the mount again as it does.
        if self._summarized[0] != (moment := writer and (writer, writer.last_ns)):
            self._summarized = moment, summarize(writer.folder if writer else None)
        return self._summarized[1]

    def creating(self, path: str) -> None:
        self._creating = path
        self._log.note(format.CREATING, None, path)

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

    async def removing(self, path: str, folder_fd: int, name: str | bytes, anyway: bool = False) -> None:
        """The name is about to be unlinked, or replaced by a rename."""
        status = os.lstat(name, dir_fd=folder_fd)
        if self._covered((status.st_dev, status.st_ino), status, True):
            self._log.note(format.REMOVING, status, path)
            self._leaving[path] = status, None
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
        self._moving = new

    def changed(self, path: str, status: os.stat_result | None) -> None:
        """It is done. `status` is what is at `path` now."""
        if status is None:
            if path in self._leaving:
                self._log.note(format.REMOVED, None, path)
                self._forget(path)
            return
        inode = status.st_dev, status.st_ino
        if path == self._creating:
            self._creating = None
            self._log.note(format.CREATED, status)
            # One more name for an old file does not make that file the task's own.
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

    def failed(self, path: str) -> None:
        """The creation, removal or rename at `path` did not happen."""
        self._creating = self._moving = None
        self._log.note(format.FAILED, None, path)
        if path in self._leaving:
            status, link = self._leaving.pop(path)
            if link:
                # The file lives on, and a later write would reach the journal through this link.
                with suppress(OSError):
                    os.unlink(link)
                self._log.count_saved(-_blocks(status))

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

    async def _save(self, kind: int, path: str, fd: int, data: bool, anyway: bool) -> str | None:
        """Returns the saved file, if that is a link to the original."""
        status = os.fstat(fd)
        inode = status.st_dev, status.st_ino
        while inode in self._saving:
            await self._saving[inode].wait()
            status = os.fstat(fd)
        path = _present_name(path, fd, status)
        if self._covered(inode, status, data):
            self._log.note(kind, status, path)
            return None
        writer, link = self._log, None
        self._saving[inode] = trio.Event()
        try:
            # The name goes first: a folder above it may be renamed while the bytes are copied.
            writer.append(kind, status, path)
            saved: dict[str, Any] = {"attributes": copies.attributes_of(fd)}
            if stat.S_ISLNK(status.st_mode):
                saved["target"] = os.readlink("", dir_fd=fd)
            elif data and stat.S_ISREG(status.st_mode):
                saved["blob"] = str(next(self._serials))
                blob = f"{writer.folder}/{saved['blob']}"
                if await self._keep(fd, status, blob, kind == format.REMOVING and status.st_nlink == 1):
                    saved["linked"], link = True, blob
            if writer is self._log:
                writer.append(format.SAVED, status, json.dumps(saved))
        except OSError as error:
            if link:
                os.unlink(link)
                link = None
            if not anyway:
                raise _unsaved(error) from error
            self._log.note(format.SAVED, status, json.dumps({"lost": data}))
        finally:
            self._saving.pop(inode).set()
        if writer is not self._log:
            # A new task began meanwhile, and the change will be its.
            if link:
                os.unlink(link)
            return await self._save(kind, path, fd, data, anyway)
        if link:
            self._links[inode] = link
        else:
            self._known[inode] = fingerprint(status)
            (self._bytes_unsaved.discard if data else self._bytes_unsaved.add)(inode)
        return link

    async def _keep(self, fd: int, status: os.stat_result, blob: str, last_name: bool) -> bool:
        """Put the file's bytes at `blob`. True if that took only a link."""
        writer, size = self._log, _blocks(status)
        source = copies.reopen(fd, READING)
        try:
            if size > self._room:
                room = await trio.to_thread.run_sync(self._shelf.prune, self._days, self._limit, size)
                if size > room:
                    raise OSError(errno.EDQUOT, f"it would grow past its {self._limit / 2**20:,g} MB")
                self._room = min(room, size + self._limit // SURVEYS)
            self._room -= size
            writer.count_saved(size)
            try:
                if last_name and copies.link_if_unshared(source, blob):
                    return True
                if size > MOST_BYTES_ON_THE_LOOP:
                    await trio.to_thread.run_sync(copies.copy_to, source, blob, status.st_size)
                else:
                    copies.copy_to(source, blob, status.st_size)
            except BaseException:
                writer.count_saved(-size)
                raise
            return False
        finally:
            os.close(source)


def _present_name(path: str, fd: int, status: os.stat_result) -> str:
    """The file, or a folder above it, may have been renamed since it was opened."""
    with suppress(OSError):
        if os.path.samestat(os.lstat(path), status):
            return path
    with suppress(OSError):
        return os.readlink(by_descriptor(fd))
    return path


def _blocks(status: os.stat_result) -> int:
    return max(1, -(-status.st_size // BLOCK)) * BLOCK


def _unsaved(error: OSError) -> Unsaved:
    return Unsaved(f"the undo journal cannot save it: {error.strerror}")
