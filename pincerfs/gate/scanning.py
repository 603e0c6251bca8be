"""Shows a file's bytes to the content vote, each of them at most once.

An open scans the head, and all of an archive or a document. The rest is scanned a window at a time before
it is served or overwritten, so a huge file opens promptly and padding hides nothing.
"""

import os
from collections.abc import Awaitable, Callable
from typing import Protocol

import trio

from pincerfs.host import disk
from pincerfs.inodes.node import NO_EPOCH, Node
from pincerfs.scans.scheduler import ScanScheduler
from pincerfs.scans.stretch import Stretch
from twin.roots import Roots
from twin.votes.content.effort import HEAD as HEAD
from twin.votes.content.effort import OVERLAP
from twin.votes.content.effort import WINDOW as WINDOW
from twin.votes.content.vote import ContentVote

EVERY_WINDOW = -1
_HEAD_WINDOWS = (1 << HEAD // WINDOW) - 1
_MOST_WINDOWS_NOTED = 1 << 20

Places = tuple[str, ...]
"""A file's path, then its origins: what counts as a secret depends on where it stands."""


class TrackedFiles(Protocol):
    def tracked(self, path: str) -> bool: ...
    def unchanged(self, path: str) -> bool: ...


def windows(offset: int, size: int) -> range:
    return range(offset // WINDOW, (offset + max(size, 1) - 1) // WINDOW + 1)


def note_stamp(node: Node, stamp: int) -> None:
    """Whatever was noted about other bytes is void."""
    if node.scanned != stamp:
        node.scanned, node.windows, node.objection, node.epoch = stamp, 0, "", NO_EPOCH


def scanned(node: Node, offset: int, size: int) -> bool:
    return all(node.windows >> window & 1 for window in windows(offset, size))


class WindowScanner:
    """A scan that is not done at once is awaited, and the file may change meanwhile."""

    def __init__(
        self, content: ContentVote, roots: Roots, git: Callable[[], Awaitable[TrackedFiles]]
    ) -> None:
        self._content = content
        self._roots = roots
        self._git = git
        self._scans = ScanScheduler(content)

    async def inspect_head(self, node: Node, places: Places, fd: int, status: os.stat_result) -> str:
        """`fd` is open for reading."""
        if node.windows & 1:
            return ""
        if node.objection:
            return node.objection
        stamp = disk.stamp(status)
        objection = await self._objection(places, fd, status, 0, HEAD + OVERLAP)
        if node.scanned == stamp:
            node.objection = objection
            node.windows |= 0 if objection else _HEAD_WINDOWS if status.st_size > WINDOW else 1
        return objection

    async def inspect(self, node: Node, places: Places, fd: int, offset: int, size: int) -> str:
        with open(disk.by_descriptor(fd), "rb", buffering=0) as file:
            fd = file.fileno()
            status = os.fstat(fd)
            stamp = disk.stamp(status)
            for window in windows(offset, size):
                if node.windows >> window & 1:
                    continue
                if window * WINDOW < HEAD and not node.windows & 1:
                    objection = await self.inspect_head(node, places, fd, status)
                else:
                    start = window * WINDOW - OVERLAP
                    objection = await self._objection(places, fd, status, start, WINDOW + 2 * OVERLAP)
                    if not objection and node.scanned == stamp and window < _MOST_WINDOWS_NOTED:
                        node.windows |= 1 << window
                if objection:
                    return objection
            if disk.stamp(now := os.fstat(fd)) == stamp:
                return ""
            # It changed meanwhile, as a busy log will. The bytes that were asked for are quickly scanned.
            return await self._objection(places, fd, now, max(offset - OVERLAP, 0), size + 2 * OVERLAP)

    async def _objection(self, places: Places, fd: int, status: os.stat_result, start: int, most: int) -> str:
        length = min(most, status.st_size - start)
        if length <= 0:
            return ""
        kinds = self._content.kinds_at(places, self._roots.top_of(places[0]))
        stretch = Stretch(kinds, start, length, status.st_size)
        objection = await self._scans.objection(fd, status, stretch)
        # Asking git costs more than a scan, so that waits until the answer matters.
        if objection and kinds[0].tracking_matters and await self._is_committed(places[0], status):
            kinds = [kind._replace(tracked=True) for kind in kinds]
            return await self._scans.objection(fd, status, stretch._replace(kinds=kinds))
        return objection

    async def _is_committed(self, path: str, status: os.stat_result) -> bool:
        git = await self._git()
        if not (git.tracked(path) and await trio.to_thread.run_sync(git.unchanged, path)):
            return False
        now = disk.status_if_present(path)
        return now is not None and os.path.samestat(now, status) and disk.stamp(now) == disk.stamp(status)
