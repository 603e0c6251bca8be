"""The mount's replies to the helper. None of them changes a file or serves a byte."""

import errno
import os
import stat
from typing import TYPE_CHECKING, Any, cast

import pyfuse3

from pincerfs.fuse.events.helper import GREETING
from pincerfs.fuse.events.repeater import Repetition
from pincerfs.inodes.backing import Backing
from pincerfs.inodes.node import Handle, Node

if TYPE_CHECKING:
    from pincerfs.fuse.handlers.lookups import Lookups

Attributes = pyfuse3.EntryAttributes


class _Sink(Backing):
    stream = True

    def write(self, handle: Handle, data: bytes) -> int:
        return len(data)


class HelperAnswers:
    def __init__(self, handlers: "Lookups") -> None:
        self._handlers = handlers
        self._repeater = handlers.watcher.repeater

    def _current(self, folder: Node, name: bytes) -> Repetition | None:
        each = self._repeater.current
        return each if each and each.folder is folder and each.name == name else None

    def lookup(self, folder: Node, name: bytes) -> Attributes | None:
        """The name as it was before the change. None leaves it to an ordinary lookup."""
        table, each = self._handlers.table, self._current(folder, name)
        if name == GREETING.encode():
            return _vanishing(table.nameless(stat.S_IFREG))
        if each is None or each.action == "modify":
            return None
        if each.action == "create":
            if stat.S_ISDIR(each.mode) and name in folder.children:
                return None  # Denying it would cut off whoever works in it by now.
            raise pyfuse3.FUSEError(errno.ENOENT)
        each.looked_up, node = True, each.removed
        if node is None or table.nodes.get(node.id) is not node or node.parent or stat.S_ISDIR(each.mode):
            return _vanishing(table.nameless(stat.S_IFMT(each.mode)))
        entry: Any = _vanishing(node)
        entry.st_size = os.fstat(node.handles[0].fd).st_size if node.handles else 0
        return cast(Attributes, entry)

    def made(self) -> Attributes:
        """Not the real node, whose attributes might be out of date when the kernel applies them."""
        if (each := self._repeater.current) is None:
            raise OSError(errno.ENOENT, "no change is being repeated")
        return _vanishing(self._handlers.table.nameless(stat.S_IFMT(each.mode)))

    def removed(self, inode: int, name: bytes) -> None:
        each = self._current(self._handlers.node(inode), name)
        if not (each and each.looked_up):
            raise OSError(errno.EBUSY, "the kernel would take a live file for the removed one")

    def opened(self, node: Node) -> pyfuse3.FileInfo:
        """A write makes the kernel ignore a size that is on its way, so it must not meet a reader."""
        each = self._repeater.current
        if each and node.handles:
            each.met_a_reader = True
        if node.handles or not each:
            raise OSError(errno.EBUSY, "the file is open")
        self._repeater.writing = node
        handle = Handle(Node(0, stat.S_IFREG), os.open(os.devnull, os.O_PATH), b"", os.O_WRONLY, 0)
        handle.backing = _Sink()
        self._handlers.remember(handle)
        return pyfuse3.FileInfo(pyfuse3.FileHandleT(handle.fd), direct_io=True, keep_cache=True)


def _vanishing(node: Node) -> Attributes:
    """An entry that the kernel uses for this one call."""
    node.lookups += 1
    node.stamp = node.cached = 0
    entry: Any = Attributes()
    entry.st_ino, entry.generation, entry.st_mode = node.id, node.generation, node.kind | 0o600
    entry.st_uid, entry.st_gid, entry.st_nlink = os.getuid(), os.getgid(), 1
    entry.entry_timeout = entry.attr_timeout = 0
    return cast(Attributes, entry)
