"""Puts another file behind a node, under the programs that have it open."""

import os
import stat

from pincerfs.gate.requests import RequestBuilder
from pincerfs.held.overlay import HeldBacking
from pincerfs.host import disk
from pincerfs.inodes.node import Handle, Node
from pincerfs.inodes.table import NodeTable

_REOPEN_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_PATH


class Swapper:
    def __init__(self, table: NodeTable, facts: RequestBuilder) -> None:
        self._table = table
        self._facts = facts

    def swap(
        self, node: Node, before: os.stat_result, backing: HeldBacking | None, may_own: bool = True
    ) -> None:
        """The held copy, or else the real file, has the same bytes as the file whose status was `before`."""
        with disk.opened(backing.file if backing else node.path(), os.O_PATH) as fd:
            for handle in node.handles:
                if not handle.backing or handle.held:
                    _reopen(handle, fd)
                    handle.backing = backing
            after = os.fstat(fd)
        own = may_own and self._facts.own(before)
        if node.backing:
            self._facts.disown(node)
        self._table.rebind(node, self._table.identify(after))
        node.backing, node.cached = backing, 0
        self._facts.carry(node, before, after)
        if own:
            self._facts.claim(node, after)
        self._table.expire_attributes(node)


def _reopen(handle: Handle, fd: int) -> None:
    """The descriptor's number stays, since the kernel knows the open file by it."""
    file, mode = disk.by_descriptor(fd), stat.S_IMODE(os.fstat(fd).st_mode)
    try:
        fresh = os.open(file, handle.flags & _REOPEN_FLAGS)
    except PermissionError:
        # A file made read-only stays writable through the open that made it.
        os.chmod(file, mode | 0o600)
        try:
            fresh = os.open(file, handle.flags & _REOPEN_FLAGS)
        finally:
            os.chmod(file, mode)
    os.dup2(fresh, handle.fd, inheritable=False)
    os.close(fresh)
