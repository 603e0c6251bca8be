"""Handlers for open files."""

import errno
import os
import stat
from collections.abc import Awaitable
from functools import partial

import pyfuse3
import trio

from pincerfs.fuse.coherence import expire_attributes
from pincerfs.fuse.databases.sides import DATABASE_FLAGS, handle_for_blocker, is_database
from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.lookups import cache_is_good
from pincerfs.fuse.handlers.moves import Moves
from pincerfs.fuse.handlers.names import permissions
from pincerfs.gate import autorun
from pincerfs.gate.masks import MaskedCopy
from pincerfs.held.version import LARGEST_HELD, Version
from pincerfs.host import disk
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.node import Handle, stale

# O_TRUNC is applied only after the verdict. O_DIRECT would need aligned buffers.
_PASSED_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_SYNC | os.O_DSYNC
_CHANGES = os.O_ACCMODE | os.O_TRUNC


def _spliced(old: Version, offset: int | None, data: bytes) -> Version:
    """No offset means the end."""
    at = len(old.content) if offset is None else min(offset, autorun.LARGEST + 1)
    return Version(old.content[:at].ljust(at, b"\0") + data + old.content[at + len(data) :], old.mode)


def _resized(old: Version, size: int) -> Version:
    size = min(size, autorun.LARGEST + 1)
    return Version(old.content[:size].ljust(size, b"\0"), old.mode)


def _refuse_beyond_limit(handle: Handle, size: int) -> None:
    if size > LARGEST_HELD and handle.held:
        raise OSError(errno.EFBIG, "the file is too large to hold")


def _file_info(handle: Handle, keep_cache: bool) -> pyfuse3.FileInfo:
    # Pages are of no use to a pure writer, and would put appended bytes where the end used to be.
    direct = not handle.reads or (handle.writes and bool(handle.flags & os.O_APPEND))
    return pyfuse3.FileInfo(pyfuse3.FileHandleT(handle.fd), direct, keep_cache)


class Files(Moves):
    @handler
    async def open(self, inode: int, flags: int, ctx: pyfuse3.RequestContext) -> pyfuse3.FileInfo:
        """The real file is opened first, so the verdict and the bytes are about the same one."""
        node, gate, pid = self.node(inode), self.gate, ctx.pid
        if pid == self.repeater.pid:
            return self.helper_answers.opened(node)
        if pid in self.databases.blockers:
            self.remember(handle := handle_for_blocker())
            return _file_info(handle, keep_cache=True)
        # With O_TRUNC the caller holds the lock that the helper needs.
        if node is self.repeater.writing and not flags & os.O_TRUNC:
            await self.repeater.finished_with(node)
        backing = node.backing
        if backing and flags & _CHANGES and not (backing.writable or backing.stream):
            raise OSError(errno.EACCES, "this file is served in place of the real one")
        if backing and backing.held:
            self.holder.keep_masks_from_git(node, pid)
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
            and not (flags & DATABASE_FLAGS and is_database(handle, flags, status))
        ):
            handle.epoch, handle.task = node.epoch, gate.authorizer.task
            return pyfuse3.FileInfo(pyfuse3.FileHandleT(fd), False, cache_is_good(node, status))
        try:
            await gate.files.admit(handle, status)
            if isinstance(handle.backing, MaskedCopy):
                # A masked copy has its own size, and must not meet the real file's pages.
                node.cached = 0
                expire_attributes(node)
                return pyfuse3.FileInfo(pyfuse3.FileHandleT(fd), direct_io=True, keep_cache=False)
            if flags & DATABASE_FLAGS and is_database(handle, flags, status):
                await self.databases.opening(handle, flags)
            elif flags & _CHANGES:
                self.databases.refuse_if_locked(handle)
                if flags & os.O_TRUNC:
                    await self.resize(handle, 0)
                    handle.flags &= ~os.O_TRUNC
            return _file_info(handle, cache_is_good(node, os.fstat(fd)))
        except BaseException:
            self.close(fd)
            raise

    async def resize(self, handle: Handle, size: int) -> None:
        gate = self.gate
        divert = partial(self.holder.divert, handle, partial(_resized, size=size))
        before = await gate.files.before_change(handle, divert, data=True)
        _refuse_beyond_limit(handle, size)
        if size and await gate.files.before_overwrite(handle, before, min(size, before.st_size), 1):
            before = await gate.files.before_change(handle, divert, data=True)
        try:
            by_path = handle.flags & os.O_PATH or not handle.writes
            os.truncate(disk.by_descriptor(handle.fd) if by_path else handle.fd, size)
        finally:
            after = self.changed(handle, before, size)
        if not size:
            gate.facts.emptied(handle.node, after)
            if not handle.held:
                gate.provenance.forget_objection(os.fsdecode(handle.path))
        elif handle.held:
            await self.holder.after_change(handle)

    def changed(self, handle: Handle, before: os.stat_result, size: int = -1) -> os.stat_result:
        after = os.fstat(handle.fd)
        self.gate.facts.carry(handle.node, before, after, size)
        if handle.guarded:
            handle.left = disk.stamp(after)
        if not (handle.backing and handle.held):
            self.done(os.fsdecode(handle.path), after)
        return after

    @handler
    async def create(
        self, inode: int, name: bytes, mode: int, flags: int, ctx: pyfuse3.RequestContext
    ) -> tuple[pyfuse3.FileInfo, pyfuse3.EntryAttributes]:
        with OpenDirEntry(self.node(inode), name) as entry:
            if flags & os.O_RDWR:
                self.gate.files.before_readable_create(entry.path)
            once = await self.gate.names.create(entry, stat.S_IFREG, ctx.pid)
            real_flags = flags & _PASSED_FLAGS
            if (guarded := self.holder.concerns(entry.path)) and entry.path in self.holder.store.files:
                async with self.holder.lock:
                    node = await self.make_held(entry, Version(b"", stat.S_IFREG | 0o600), ctx.pid)
                fd = self.open_real(node, real_flags, ctx.pid, "open")[0]
                os.chmod(fd, permissions(mode) | stat.S_IRUSR)
                self.gate.facts.emptied(node, os.fstat(fd))
                attributes = self.attributes(node, os.fstat(fd))
            else:
                fd = self._create_real(entry, flags, mode, ctx.pid)
                try:
                    node, attributes = self.made(entry, mode, fd)
                except BaseException:
                    os.close(fd)
                    raise
        handle = Handle(node, fd, entry.location + name, flags & ~os.O_TRUNC, ctx.pid)
        if guarded:
            self.holder.created(handle)
        self.gate.files.admit_created(handle, guarded, once)
        self.remember(handle)
        if flags & os.O_NOFOLLOW and is_database(handle, flags, os.fstat(fd)):
            self.databases.claim(handle)
        return _file_info(handle, False), attributes

    def _create_real(self, entry: OpenDirEntry, flags: int, mode: int, pid: int) -> int:
        try:
            with self.making(entry):
                real_flags = flags & _PASSED_FLAGS | os.O_CREAT | os.O_EXCL
                return os.open(entry.name, real_flags, permissions(mode), dir_fd=entry.fd)
        except FileExistsError:
            # It appeared from outside since the lookup, so it must be judged as the file that it is.
            if flags & os.O_EXCL:
                raise
            self.pins.expect_retry(pid, "open")
            raise stale() from None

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
        handle = self.handles[fd]
        try:
            if handle.backing and handle.guarded:
                await self.holder.after_close(handle)
            elif (original := self.gate.git.before_checkout(handle)) is not None:
                await self.holder.real.set(os.fsdecode(handle.path), original, 0)
        finally:
            self.close(fd)

    @handler
    async def write(self, fd: int, offset: int, data: bytes) -> int:
        """Acknowledged only once the real file has it, so killing the mount loses nothing."""
        handle, gate = self.handles[fd], self.gate
        if handle.backing and handle.backing.stream:
            return handle.backing.write(handle, data)
        if handle.reads:
            self.databases.refuse_if_locked(handle)
        appends = handle.flags & os.O_APPEND
        if handle.path.endswith(b"/gitdir") and gate.before_linking:
            await gate.before_linking(os.fsdecode(handle.path), data, handle.pid)

        def divert() -> Awaitable[None]:
            return self.holder.divert(handle, lambda old: _spliced(old, None if appends else offset, data))

        before = await gate.files.before_change(handle, divert, data=True)
        if await gate.files.before_overwrite(
            handle, before, before.st_size if appends else offset, len(data)
        ):
            before = await gate.files.before_change(handle, divert, data=True)
        offset, count = before.st_size if appends else offset, 0
        _refuse_beyond_limit(handle, offset + len(data))
        try:
            count = os.pwrite(fd, data, offset)
        finally:
            self.changed(handle, before, max(before.st_size, count and offset + count))
        if handle.backing:
            await self.holder.after_change(handle)
        return count

    @handler
    async def fsync(self, fd: int, only_data: bool) -> None:
        if not ((backing := self.handles[fd].backing) and backing.stream):
            await trio.to_thread.run_sync(os.fdatasync if only_data else os.fsync, fd)

    fsyncdir = fsync
