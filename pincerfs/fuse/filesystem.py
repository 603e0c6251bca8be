"""The filesystem that pyfuse3 is given: the workspace, and two kinds of unlisted name in its root.

One is the agent's channel. The other is an annex: the git directory of a linked worktree, which lies
outside the workspace but must pass through the same gate. The sandbox binds it to its real path.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

import pyfuse3
import trio

from pincerfs.channel import CHANNEL_NAME
from pincerfs.fuse.handlers.attributes import Attributes
from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.channel_file import CHANNEL_ID, ChannelFile, Responder
from pincerfs.gate.gate import Gate
from pincerfs.host import disk
from pincerfs.inodes.table import Node

Context = pyfuse3.RequestContext

REVOKE_SECONDS = 5


def annex_name(index: int) -> str:
    return f".pincerfs-git-{index}"


class Filesystem(Attributes, pyfuse3.Operations):
    # Otherwise a file handle could bring up an inode by number, with no name to judge it by.
    supports_dot_lookup = False

    def __init__(self, gate: Gate, annexes: Sequence[str], respond: Responder) -> None:
        super().__init__(gate)
        self._channel = ChannelFile(respond)
        self._annexes = {
            annex_name(index).encode(): self.table.plant(
                self.table.identify(disk.status_of(path)), os.fsencode(path)
            )
            for index, path in enumerate(annexes)
        }

    def virtual(self, name: bytes) -> pyfuse3.EntryAttributes | None:
        if name == CHANNEL_NAME.encode():
            return self._channel.attributes()
        annex = self._annexes.get(name)
        return self.attributes(annex, disk.status_of(annex.path())) if annex else None

    @handler
    async def getattr(self, inode: int, ctx: Context) -> pyfuse3.EntryAttributes:
        if inode == CHANNEL_ID:
            return self._channel.attributes()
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
        if inode == CHANNEL_ID:
            return self._channel.attributes()
        return await self.change_attributes(self.node(inode), wanted, fields, fd, ctx.pid)

    @handler
    async def open(self, inode: int, flags: int, ctx: Context) -> pyfuse3.FileInfo:
        if inode == CHANNEL_ID:
            return self._channel.open(ctx.pid)
        return await self.open_file(inode, flags, ctx.pid)

    @handler
    async def read(self, fd: int, offset: int, size: int) -> bytes:
        return await (self._channel.read(fd, size) if fd >= CHANNEL_ID else self.read_file(fd, offset, size))

    @handler
    async def write(self, fd: int, offset: int, data: bytes) -> int:
        return self._channel.write(fd, data) if fd >= CHANNEL_ID else await self.write_file(fd, offset, data)

    @handler
    async def release(self, fd: int) -> None:
        if fd >= CHANNEL_ID:
            self._channel.release(fd)
        else:
            self.close(fd)

    async def recheck_open_files(self) -> None:
        """After grants changed. A descriptor or a mapping would otherwise go on reading cached pages."""
        for handle in list(self.handles.values()):
            node = handle.node
            if handle.reads and handle.task and self.handles.get(handle.fd) is handle:
                excused = handle.excused
                with suppress(OSError):
                    await self.gate.files.renew(handle)
                if excused or handle.epoch != self.gate.authorizer.epoch:
                    # On the loop this would deadlock with a read that holds one of the pages.
                    with trio.move_on_after(REVOKE_SECONDS):
                        await trio.to_thread.run_sync(_drop_pages, node, abandon_on_cancel=True)


def _drop_pages(node: Node) -> None:
    with suppress(OSError):
        pyfuse3.invalidate_inode(pyfuse3.InodeT(node.id))
