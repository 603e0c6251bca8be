"""Handlers for open files."""

import errno
import os
import stat
from functools import partial

import pyfuse3
import trio

from pincerfs.approval.refused import Refused
from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.lookups import cache_is_good
from pincerfs.fuse.handlers.names import Names, permissions
from pincerfs.gate import autorun
from pincerfs.host import disk
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.table import Handle, stale

# O_TRUNC is applied only after the verdict. O_DIRECT would need aligned buffers.
_PASSED_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_SYNC | os.O_DSYNC
_CHANGES = os.O_ACCMODE | os.O_TRUNC


def _spliced(offset: int, data: bytes, old: bytes) -> bytes:
    offset = min(offset, autorun.LARGEST + 1)
    return old[:offset].ljust(offset, b"\0") + data + old[offset + len(data) :]


def _file_info(handle: Handle, keep_cache: bool) -> pyfuse3.FileInfo:
    # Pages are of no use to a pure writer, and would put appended bytes where the end used to be.
    direct = not handle.reads or (handle.writes and bool(handle.flags & os.O_APPEND))
    return pyfuse3.FileInfo(pyfuse3.FileHandleT(handle.fd), direct, keep_cache)


class Files(Names):
    @handler
    async def open(self, inode: int, flags: int, ctx: pyfuse3.RequestContext) -> pyfuse3.FileInfo:
        """The real file is opened first, so the verdict and the bytes are about the same one."""
        node, gate, pid = self.node(inode), self.gate, ctx.pid
        backing = node.backing
        if backing and flags & _CHANGES and not (backing.writable or backing.stream):
            raise OSError(errno.EACCES, "this file is served in place of the real one")
        fd, path, status = self.open_real(node, flags & _PASSED_FLAGS | os.O_NONBLOCK, pid, "open")
        handle = Handle(node, fd, path, flags, pid)
        self.remember(handle)
        if backing and not backing.gated:
            keep = not backing.stream and cache_is_good(node, status)
            return pyfuse3.FileInfo(pyfuse3.FileHandleT(fd), backing.stream, keep, backing.stream)
        if (
            not flags & _CHANGES
            and node.epoch == gate.authorizer.epoch
            and node.scanned == disk.stamp(status)
        ):
            handle.epoch, handle.task = node.epoch, gate.authorizer.task
            return pyfuse3.FileInfo(pyfuse3.FileHandleT(fd), False, cache_is_good(node, status))
        try:
            await gate.files.admit(handle, status)
            if flags & _CHANGES:
                disk.refuse_if_locked(fd)
                if flags & os.O_TRUNC:
                    await self.resize(handle, 0)
                    handle.flags &= ~os.O_TRUNC
            return _file_info(handle, cache_is_good(node, os.fstat(fd)))
        except BaseException:
            self.close(fd)
            raise

    async def resize(self, handle: Handle, size: int) -> None:
        gate, kept = self.gate, min(size, autorun.LARGEST + 1)
        before = await gate.files.before_change(handle, lambda old: old[:kept].ljust(kept, b"\0"), data=True)
        if size:
            gate.files.before_overwrite(handle, before, min(size, before.st_size), 1)
        try:
            by_path = handle.flags & os.O_PATH or not handle.writes
            os.truncate(disk.by_descriptor(handle.fd) if by_path else handle.fd, size)
        finally:
            after = self.changed(handle, before, size)
        if not size:
            gate.facts.emptied(handle.node, after)
            gate.provenance.forget_objection(os.fsdecode(handle.path))

    def changed(self, handle: Handle, before: os.stat_result, size: int = -1) -> os.stat_result:
        after = os.fstat(handle.fd)
        self.gate.facts.carry(handle.node, before, after, size)
        self.gate.journal.changed(os.fsdecode(handle.path), after)
        return after

    @handler
    async def create(
        self, inode: int, name: bytes, mode: int, flags: int, ctx: pyfuse3.RequestContext
    ) -> tuple[pyfuse3.FileInfo, pyfuse3.EntryAttributes]:
        with OpenDirEntry(self.node(inode), name) as entry:
            request, once = await self.gate.names.create(entry, stat.S_IFREG, ctx.pid)
            real_flags = flags & _PASSED_FLAGS | os.O_CREAT | os.O_EXCL
            try:
                with self.making(entry):
                    fd = os.open(name, real_flags, permissions(mode), dir_fd=entry.fd)
            except FileExistsError:
                # It appeared from outside since the lookup, so it must be judged as the file that it is.
                if flags & os.O_EXCL:
                    raise
                self.pins.expect_retry(ctx.pid, "open")
                raise stale() from None
            try:
                node, attributes = self.made(entry, mode, fd)
            except BaseException:
                os.close(fd)
                raise
        handle = Handle(node, fd, entry.location + name, flags & ~os.O_TRUNC, ctx.pid)
        self.gate.files.admit_created(handle, request, once)
        self.remember(handle)
        return _file_info(handle, False), attributes

    @handler
    async def read(self, fd: int, offset: int, size: int) -> bytes:
        handle = self.handles[fd]
        if not handle.backing or handle.backing.gated:
            await self.gate.files.before_read(handle, offset, size)
        if handle.node.read_through:
            return await handle.node.read_through(fd, size, offset)
        return (
            await handle.backing.read(handle, offset, size) if handle.backing else os.pread(fd, size, offset)
        )

    @handler
    async def release(self, fd: int) -> None:
        self.close(fd)

    @handler
    async def write(self, fd: int, offset: int, data: bytes) -> int:
        """Acknowledged only once the real file has it, so killing the mount loses nothing."""
        handle, gate = self.handles[fd], self.gate
        if handle.backing and handle.backing.stream:
            return handle.backing.write(handle, data)
        if handle.reads:
            disk.refuse_if_locked(fd)
        appends = handle.flags & os.O_APPEND
        edit = (lambda old: old + data) if appends else partial(_spliced, offset, data)
        try:
            before = await gate.files.before_change(handle, edit, data=True)
        except (OSError, Refused):
            if handle.guarded and handle.epoch == gate.authorizer.epoch:
                await self._take_back_emptying(handle)
            raise
        offset, count = before.st_size if appends else offset, 0
        gate.files.before_overwrite(handle, before, offset, len(data))
        try:
            count = os.pwrite(fd, data, offset)
        finally:
            self.changed(handle, before, max(before.st_size, count and offset + count))
        return count

    async def _take_back_emptying(self, handle: Handle) -> None:
        """A guarded file is judged only when bytes come, after its writer has emptied or created it."""
        gate, path, before = self.gate, os.fsdecode(handle.path), os.fstat(handle.fd)
        if before.st_size:
            return
        if handle.replaced:
            await gate.saver.changing(path, handle.fd, True, handle.pid)
            os.pwrite(handle.fd, handle.replaced, 0)
            gate.journal.changed(path, os.fstat(handle.fd))
        elif (folder := handle.node.parent) and gate.facts.own(before):
            # Some agents will not start with an empty settings file.
            with OpenDirEntry(folder, handle.node.name) as entry:
                if os.path.samestat(entry.status(), before):
                    await self.remove(entry, handle.node, handle.pid)
                    self.table.lose(folder, entry.name)

    @handler
    async def fsync(self, fd: int, only_data: bool) -> None:
        if not ((backing := self.handles[fd].backing) and backing.stream):
            await trio.to_thread.run_sync(os.fdatasync if only_data else os.fsync, fd)

    fsyncdir = fsync
