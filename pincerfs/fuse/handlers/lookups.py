"""Handlers that only look: names, attributes, link targets and listings. None of them is gated."""

import errno
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyfuse3

from pincerfs.fuse import listing_cache
from pincerfs.fuse.coherence import PROBES, expire_attributes
from pincerfs.fuse.events.answers import HelperAnswers
from pincerfs.fuse.handlers.base import WATCHED_SECONDS, Handlers, handler
from pincerfs.gate.gate import Gate
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay
from pincerfs.inodes.node import Handle, Node, stale

_DOTS = [b".", b".."]
_ABSENT = pyfuse3.EntryAttributes()  # Inode 0.
_ABSENT.entry_timeout = WATCHED_SECONDS


def cache_is_good(node: Node, status: os.stat_result) -> bool:
    """May the kernel keep the pages or the listing that it holds? Checked against the disk at each open."""
    stamp = disk.stamp(status)
    if stamp != node.stamp:
        expire_attributes(node)
    if stamp == node.cached:
        return True
    node.cached = stamp if abs(time.time_ns() - status.st_ctime_ns) > disk.CLOCK_TICK_NS else 0
    return False


async def _backing_at(overlays: list[Overlay], path: bytes, pid: int) -> Backing | None:
    for overlay in overlays:
        if backing := await overlay.find(os.fsdecode(path), pid):
            return backing
    return None


class Lookups(Handlers):
    def __init__(self, gate: Gate) -> None:
        super().__init__(gate)
        self.helper_answers = HelperAnswers(self)

    @handler
    async def lookup(self, inode: int, name: bytes, ctx: pyfuse3.RequestContext) -> pyfuse3.EntryAttributes:
        folder = self.node(inode)
        if ctx.pid == self.repeater.pid and (entry := self.helper_answers.lookup(folder, name)):
            return entry
        return await self.find(folder, name, ctx.pid)

    async def find(self, folder: Node, name: bytes, pid: int) -> pyfuse3.EntryAttributes:
        """Absence is not cached, so a file made outside is there at once."""
        if name.startswith(b".pincerfs-") and folder is self.table.root and (entry := self.virtual(name)):
            return entry
        # The kernel also retries of its own accord, when it cannot move a folder's name at once.
        if not folder.location or (self.watcher.unsettled and folder is self.table.root):
            self.pins.suspect_retry(pid)
        path = folder.path_of(name)
        try:
            if path in self.hidden:
                raise FileNotFoundError
            overlays = self.overlays_of(folder)
            if overlays and (backing := await _backing_at(overlays, path, pid)):
                return self.backed_entry(folder, name, backing)[1]
            fd = disk.open_path(path, os.O_PATH)
        except (FileNotFoundError, NotADirectoryError):
            self.table.lose(folder, name)
            if self.pins.retrying:
                self.pins.release(pid)
            if name in PROBES and folder.watch and folder.parent:
                folder.probed = True
                return _ABSENT
            raise pyfuse3.FUSEError(errno.ENOENT) from None
        try:
            node, entry = self.entry(folder, name, os.fstat(fd))
            if pid in self.pins.retrying:
                self.pins.pin(pid, node, fd, path)
            return entry
        finally:
            os.close(fd)

    def backed_entry(
        self, folder: Node, name: bytes, backing: Backing
    ) -> tuple[Node, pyfuse3.EntryAttributes]:
        fd = backing.open(os.O_PATH)
        try:
            return self.entry(folder, name, backing.status(fd), backing)
        finally:
            os.close(fd)

    def virtual(self, name: bytes) -> pyfuse3.EntryAttributes | None:
        raise NotImplementedError

    async def forget(self, inodes: Sequence[tuple[int, int]]) -> None:
        for inode, lookups in inodes:
            self.table.forget(inode, lookups)

    def status(self, node: Node, pid: int) -> os.stat_result:
        if node.handles:
            handle = node.handles[-1]
            return handle.backing.status(handle.fd) if handle.backing else os.fstat(handle.fd)
        fd, _, status = self.open_real(node, os.O_PATH, pid, "stat")
        os.close(fd)
        return status

    @handler
    async def readlink(self, inode: int, ctx: pyfuse3.RequestContext) -> bytes:
        fd, _, _ = self.open_real(self.node(inode), os.O_PATH, ctx.pid, "readlink")
        try:
            return os.readlink(b"", dir_fd=fd)
        finally:
            os.close(fd)

    @handler
    async def access(self, inode: int, mode: int, ctx: pyfuse3.RequestContext) -> bool:
        """By the file's mode alone. What the gate would say is known only at the open."""
        if inode not in self.table.nodes:
            return True
        fd, _, _ = self.open_real(self.node(inode), os.O_PATH, ctx.pid, "access")
        try:
            return os.access(disk.by_descriptor(fd), mode)
        finally:
            os.close(fd)

    @handler
    async def statfs(self, ctx: pyfuse3.RequestContext) -> pyfuse3.StatvfsData:
        real, data = os.statvfs(self.gate.workspace), pyfuse3.StatvfsData()
        for field in ("bsize", "frsize", "blocks", "bfree", "bavail", "files", "ffree", "favail", "namemax"):
            setattr(data, f"f_{field}", getattr(real, f"f_{field}"))
        return data

    @handler
    async def opendir(self, inode: int, ctx: pyfuse3.RequestContext) -> int:
        node = self.node(inode)
        if node.location in self.direct.new and (use := self.direct.offer(node, ctx.pid)):
            await use.started.wait()
            if use.bound:
                raise stale()  # The kernel walks the path again, now into the bind.
        fd, path, status = self.open_real(node, os.O_RDONLY | os.O_DIRECTORY, ctx.pid, "open")
        self.remember(Handle(node, fd, path, os.O_RDONLY, ctx.pid))
        unchanged = cache_is_good(node, status)
        if self.overlays_of(node):
            unchanged, node.cached = False, 0
        listing_cache.enable(inode, keep=unchanged)
        if node.probed and not unchanged:
            await self.watcher.drop_probes(node, fd)
        return fd

    @handler
    async def readdir(self, fd: int, start: int, token: Any) -> None:
        """Names are fixed when a listing begins. Attributes are read as they are sent, never replayed."""
        handle = self.handles[fd]
        folder = handle.node
        if not folder.location:
            return
        overlays = self.overlays_of(folder)
        if start == 0 or handle.listing is None:
            handle.listing = _DOTS + await self.names_in(folder, fd, handle.pid)
        reply: Any = pyfuse3.readdir_reply
        for position in range(start, len(handle.listing)):
            name = handle.listing[position]
            if position < len(_DOTS):
                node = (folder.parent or folder) if position else folder
                dot: Any = pyfuse3.EntryAttributes()
                dot.st_ino, dot.st_mode = node.id, node.kind
                if not reply(token, name, dot, position + 1):
                    return
            elif (path := folder.location + name) not in self.hidden:
                with suppress(FileNotFoundError):
                    backing = await _backing_at(overlays, path, handle.pid) if overlays else None
                    if not self._list(folder, fd, name, backing, token, position + 1):
                        return

    async def names_in(self, folder: Node, fd: int, pid: int) -> list[bytes]:
        names = [os.fsencode(name) for name in os.listdir(fd)]
        for overlay in self.overlays_of(folder):
            names = await overlay.listing(folder.location, names, pid)
        return names

    def _list(
        self, folder: Node, fd: int, name: bytes, backing: Backing | None, token: Any, next_position: int
    ) -> bool:
        if backing:
            told, (node, entry) = 0, self.backed_entry(folder, name, backing)
        else:
            status = os.stat(name, dir_fd=fd, follow_symlinks=False)
            known = self.table.known(self.table.identify(status))
            told = known.stamp if known else 0
            node, entry = self.entry(folder, name, status)
        if pyfuse3.readdir_reply(token, pyfuse3.FileNameT(name), entry, next_position):
            return True
        node.stamp = told  # The reply was full, so the kernel has not heard of this.
        self.table.forget(node.id, 1)
        return False

    @handler
    async def releasedir(self, fd: int) -> None:
        self.close(fd)
