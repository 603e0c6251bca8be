"""The filesystem that pyfuse3 is given: the workspace, and two kinds of unlisted name in its root.

One is the agent's channel. The other is an annex: the git directory of a linked worktree, which lies
outside the workspace but must pass through the same gate. The sandbox binds it to its real path.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

import pyfuse3
import trio

from pincerfs.approval.refused import Refused
from pincerfs.channel import CHANNEL_NAME
from pincerfs.fuse.handlers.attributes import Attributes
from pincerfs.fuse.handlers.channel_file import ChannelFile, Responder
from pincerfs.gate.gate import Gate
from pincerfs.host import disk
from pincerfs.inodes.table import Node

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
            return self.backed_entry(self.table.root, name, self._channel)[1]
        annex = self._annexes.get(name)
        return self.attributes(annex, disk.status_of(annex.path())) if annex else None

    async def recheck_open_files(self) -> None:
        """After grants changed. A descriptor or a mapping would otherwise go on reading cached pages."""
        for handle in list(self.handles.values()):
            node = handle.node
            if handle.reads and handle.task and self.handles.get(handle.fd) is handle:
                excused = handle.excused
                with suppress(OSError, Refused):
                    await self.gate.files.renew(handle)
                if excused or node.read_through or handle.epoch != self.gate.authorizer.epoch:
                    # On the loop this would deadlock with a read that holds one of the pages.
                    with trio.move_on_after(REVOKE_SECONDS):
                        await trio.to_thread.run_sync(_drop_pages, node, abandon_on_cancel=True)


def _drop_pages(node: Node) -> None:
    with suppress(OSError):
        pyfuse3.invalidate_inode(pyfuse3.InodeT(node.id))
