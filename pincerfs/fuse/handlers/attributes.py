"""Handlers for modes, owners, times and extended attributes. Changing any of them is a write."""

import errno
import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import pyfuse3

from pincerfs.fuse.coherence import expire_attributes
from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.files import Files
from pincerfs.fuse.handlers.names import permissions
from pincerfs.held.version import Version
from pincerfs.host import disk
from pincerfs.inodes.node import Handle, Node

Context = pyfuse3.RequestContext

# Others carry privileges (capabilities, labels, ACLs) that must not be set on real files from inside.
_USER = b"user."


class Attributes(Files):
    @asynccontextmanager
    async def _writable(self, node: Node, pid: int, fd: int | None = None) -> AsyncIterator[Handle]:
        """A handle that may change the file: the caller's own if it has one open for writing."""
        if fd is not None and self.handles[fd].writes:
            yield self.handles[fd]
            return
        writer = next((each for each in node.handles if each.writes and each.pid == pid and each.task), None)
        if writer is not None:
            # A duplicate, because the caller may close its own while this call waits.
            fd, path, status = os.dup(writer.fd), writer.path, os.fstat(writer.fd)
        else:
            fd, path, status = self.open_real(node, os.O_PATH, pid, "change")
        handle = Handle(node, fd, path, os.O_WRONLY | os.O_PATH, pid)
        self.remember(handle)
        try:
            if writer is None:
                await self.gate.files.admit(handle, status)
            else:
                handle.inherit(writer)
            yield handle
            if writer is None:
                await self.holder.after_close(handle)
        finally:
            self.close(fd)

    @handler
    async def getattr(self, inode: int, ctx: Context) -> pyfuse3.EntryAttributes:
        node = self.node(inode)
        return self.attributes(node, self.status(node, ctx.pid))

    @handler
    async def setattr(
        self,
        inode: int,
        wanted: pyfuse3.EntryAttributes,
        fields: pyfuse3.SetattrFields,
        fd: int | None,
        ctx: Context,
    ) -> pyfuse3.EntryAttributes:
        node, pid = self.node(inode), ctx.pid
        if pid == self.repeater.pid:
            return self.attributes(node, self.status(node, pid))
        if node.backing and not node.backing.writable:
            if fields.update_size and not node.backing.stream:
                raise OSError(errno.EACCES, "this file is served in place of the real one")
            return self.attributes(node, self.status(node, pid))
        async with self._writable(node, pid, fd) as handle:
            if fields.update_size:
                await self.resize(handle, wanted.st_size)
            owner = fields.update_uid or fields.update_gid
            times = fields.update_atime or (fields.update_mtime and not fields.update_size)
            if not (fields.update_mode or owner or times):
                return self.attributes(node, os.fstat(handle.fd))
            mode = stat.S_IFREG | permissions(wanted.st_mode)
            divert = partial(self.holder.divert, handle, lambda old: Version(old.content, mode))
            before = await self.gate.files.before_change(
                handle, divert if fields.update_mode else None, False
            )
            try:
                self._apply(handle, before, wanted, fields)
            finally:
                after = self.changed(handle, before)
            if handle.held:
                await self.holder.after_change(handle)
                after = os.fstat(handle.fd)
            return self.attributes(node, after)

    def _apply(
        self,
        handle: Handle,
        before: os.stat_result,
        wanted: pyfuse3.EntryAttributes,
        fields: pyfuse3.SetattrFields,
    ) -> None:
        # This path leads to the very inode, and stops there even if it is a symbolic link.
        real = disk.by_descriptor(handle.fd)
        if fields.update_uid or fields.update_gid:
            os.chown(
                real, wanted.st_uid if fields.update_uid else -1, wanted.st_gid if fields.update_gid else -1
            )
        if fields.update_mode:
            os.chmod(real, permissions(wanted.st_mode) | (stat.S_IRUSR if handle.held else 0))
            if before.st_mode & ~wanted.st_mode & stat.S_IXUSR:
                for child in handle.node.children.values():
                    expire_attributes(child)  # Or a stat could still pass through the closed folder.
        if fields.update_atime or fields.update_mtime:
            atime = wanted.st_atime_ns if fields.update_atime else before.st_atime_ns
            mtime = wanted.st_mtime_ns if fields.update_mtime else before.st_mtime_ns
            try:
                os.utime(real, ns=(atime, mtime))
            except PermissionError:
                os.utime(real)  # The kernel lets a mere writer through only to set the present time.

    @handler
    async def getxattr(self, inode: int, name: bytes, ctx: Context) -> bytes:
        if not name.startswith(_USER):
            raise pyfuse3.FUSEError(errno.ENODATA)
        node = self.node(inode)
        if node.backing:
            raise pyfuse3.FUSEError(errno.ENODATA)
        fd, path, status = self.open_real(node, os.O_RDONLY | os.O_NONBLOCK, ctx.pid, "getxattr")
        try:
            value = os.getxattr(fd, name)
            if node.kind == stat.S_IFREG:
                handle = Handle(node, fd, path, os.O_RDONLY, ctx.pid)
                await self.gate.files.admit(handle, status)
                if handle.backing:
                    raise pyfuse3.FUSEError(errno.ENODATA)  # A masked copy has none.
            return value
        finally:
            os.close(fd)

    @handler
    async def listxattr(self, inode: int, ctx: Context) -> list[bytes]:
        node = self.table.nodes.get(inode)
        if node is None or node.backing:
            return []
        fd = (
            os.dup(node.handles[0].fd)
            if node.handles
            else self.open_real(node, os.O_PATH, ctx.pid, "listxattr")[0]
        )
        try:
            names = map(os.fsencode, os.listxattr(disk.by_descriptor(fd)))
            return [name for name in names if name.startswith(_USER)]
        finally:
            os.close(fd)

    @handler
    async def setxattr(self, inode: int, name: bytes, value: bytes | None, ctx: Context) -> None:
        if ctx.pid == self.repeater.pid:
            return
        if not name.startswith(_USER) or self.node(inode).backing:
            raise pyfuse3.FUSEError(errno.EOPNOTSUPP)
        async with self._writable(self.node(inode), ctx.pid) as handle:
            before = await self.gate.files.before_change(handle, None, data=False)
            try:
                if value is None:
                    os.removexattr(disk.by_descriptor(handle.fd), name)
                else:
                    os.setxattr(disk.by_descriptor(handle.fd), name, value)
            finally:
                self.changed(handle, before)

    async def removexattr(self, inode: int, name: bytes, ctx: Context) -> None:
        await self.setxattr(inode, name, None, ctx)
