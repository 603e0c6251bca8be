"""Shows a file's bytes to the content vote, each of them at most once.

An open scans the head. The rest is scanned a window at a time before it is served or overwritten, so a
huge file opens promptly and padding hides nothing.
"""

import os

from pincerfs.host import disk
from pincerfs.inodes.table import NO_EPOCH, Node
from twin.modes import Mode, Stance
from twin.request import Request
from twin.roots import Roots
from twin.votes.content.vote import ContentVote

WINDOW = 1 << 20
HEAD = 4 * WINDOW
OVERLAP = 16 << 10  # Longer than any secret, so that none falls between two windows.
EVERY_WINDOW = -1
_MOST_WINDOWS_NOTED = 1 << 20

Places = tuple[str, ...]
"""A file's path, then its origins: what counts as a secret depends on where it stands."""


def windows(offset: int, size: int) -> range:
    return range(offset // WINDOW, (offset + max(size, 1) - 1) // WINDOW + 1)


def note_stamp(node: Node, stamp: int) -> None:
    """Whatever was noted about other bytes is void."""
    if node.scanned != stamp:
        node.scanned, node.windows, node.objection, node.epoch = stamp, 0, "", NO_EPOCH


def scanned(node: Node, offset: int, size: int) -> bool:
    return all(node.windows >> window & 1 for window in windows(offset, size))


class WindowScanner:
    def __init__(self, content: ContentVote, roots: Roots) -> None:
        self._content = content
        self._roots = roots

    def _objection(self, places: Places, data: bytes, offset: int) -> str:
        request = Request(Mode.READ, places[0], origins=places[1:], content=data, offset=offset)
        vote = self._content.vote(request, self._roots.top_of(places[0]))
        return "" if vote.stance is Stance.ALLOW else vote.reason

    def inspect_head(self, node: Node, places: Places, fd: int, size: int) -> str:
        """`fd` is open for reading."""
        head = (1 << len(windows(0, min(size, HEAD)))) - 1
        if node.windows & head == head:
            return ""
        if not node.objection:
            node.objection = self._objection(places, os.pread(fd, min(size, HEAD + OVERLAP), 0), 0)
        if not node.objection:
            node.windows |= head
        return node.objection

    def inspect(self, node: Node, places: Places, fd: int, offset: int, size: int) -> str:
        for window in windows(offset, size):
            if not node.windows >> window & 1:
                start = max(window * WINDOW - OVERLAP, 0)
                data = disk.read_at(fd, start, WINDOW + 2 * OVERLAP)
                # A hole holds nothing, and a sparse file can have terabytes of it.
                if objection := data.strip(b"\0") and self._objection(places, data, start):
                    return objection
                if window < _MOST_WINDOWS_NOTED:
                    node.windows |= 1 << window
        return ""
