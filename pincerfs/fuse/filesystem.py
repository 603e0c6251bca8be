"""The filesystem that pyfuse3 is given: the workspace, and two kinds of unlisted name in its root.

One is the agent's channel. The other is a root that lies outside the workspace but must pass through
the same gate, such as the git directory of a linked worktree. The sandbox binds it to its real path.
"""

import itertools
import os
from contextlib import suppress

import pyfuse3
import trio

from pincerfs.approval.refused import Refused
from pincerfs.channel import CHANNEL_NAME
from pincerfs.fuse.handlers.attributes import Attributes
from pincerfs.fuse.handlers.channel_file import ChannelFile, Responder
from pincerfs.gate.gate import Gate
from pincerfs.inodes.node import Node

REVOKE_SECONDS = 5


class Filesystem(Attributes, pyfuse3.Operations):
    # Otherwise a file handle could bring up an inode by number, with no name to judge it by.
    supports_dot_lookup = False

    def __init__(self, gate: Gate, respond: Responder) -> None:
        super().__init__(gate)
        self._channel = ChannelFile(respond)
        self._numbers = itertools.count()
        self._root_nodes: dict[bytes, Node] = {}
        self.root_names: dict[str, str] = {}
        """For each root but the workspace, its unlisted name."""
        for path in gate.roots.git_dirs:
            self.serve_root(path)

    def serve_root(self, path: str) -> str:
        name = self.root_names[path] = f".pincerfs-root-{next(self._numbers)}"
        node = self._root_nodes[name.encode()] = self.table.plant_root(os.fsencode(path))
        if node.parent is None:
            node.name = name.encode()
        elif not node.location:
            self.outdate(path)  # It may be held from an earlier run.
        return name

    def withdraw_root(self, path: str) -> None:
        self._root_nodes.pop(self.root_names.pop(path, "").encode(), None)

    def withdraw_added_roots(self) -> None:
        for path in self.root_names.keys() - self.gate.roots.git_dirs:
            self.withdraw_root(path)

    def virtual(self, name: bytes) -> pyfuse3.EntryAttributes | None:
        if name == CHANNEL_NAME.encode():
            return self.backed_entry(self.table.root, name, self._channel)[1]
        if database := self.databases.aliases.get(name):
            database.lookups += 1
        if (root := database or self._root_nodes.get(name)) is None:
            return None
        entry = self.attributes(root, self.status(root, 0))
        entry.entry_timeout = 0  # It may be withdrawn.
        return entry

    async def settle_held(self) -> None:
        """The kernel reports a close late, and a file that was left empty is judged only then."""
        store = self.holder.store
        for path in [path for path in store.touched if path in store.files and not store.files[path].reason]:
            with suppress(OSError, Refused):
                async with self.holder.lock:
                    await self.holder.settle(path, self.node_at(path), 0)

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
