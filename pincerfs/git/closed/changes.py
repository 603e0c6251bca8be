"""Which tracked files git would have to read, to know whether they have changed."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from pincerfs.git.closed.index import LOW_BITS, StagedFile, read_entries
from pincerfs.git.history.containers import blob_ids
from pincerfs.git.run import SafeGit
from pincerfs.host import disk
from pincerfs.inodes.node import Node

SECOND = 10**9


class Unsure(NamedTuple):
    present: list[StagedFile]
    missing: list[StagedFile]
    index_ns: int
    """The time to show for the index. git reads every file that is not older than that."""


class IndexAgainstDisk:
    """For one state of an index."""

    def __init__(self, git: SafeGit, root: str, status: os.stat_result) -> None:
        self.stamp = disk.stamp(status)
        self._git = git
        self._root = root
        self._written_ns = status.st_mtime_ns
        entries = [entry for entry in read_entries(git) if not entry.skipped]
        self._entries = [(e, os.fsencode(f"{root}/{e.name}")) for e in entries if not e.is_repository]
        self.repositories = [entry.name for entry in entries if entry.is_repository]
        """git always looks into these."""
        self._same_second = status.st_mtime_ns - status.st_mtime_ns % SECOND
        self._compared: set[str] = set()

    def unsure(
        self, identify: Callable[[os.stat_result], int], live_node: Callable[[int], Node | None]
    ) -> Unsure:
        changed, missing, recent = [], [], []
        past = time.time_ns() - disk.CLOCK_TICK_NS > self._same_second + SECOND
        modes = [0, 0]  # An index says only whether a file is a program. Most files have their neighbour's.
        for entry, path in self._entries:
            # git will be answered from what the kernel holds. Where that fits the entry, the disk is spared.
            node = live_node(entry.inode)
            stamp = disk.stamp_of(entry.ctime_ns, entry.mtime_ns, entry.size, modes[entry.executable])
            folder = node.parent if node and node.stamp == stamp else None
            if node and folder and folder.watch and folder.location + node.name == path:
                if entry.mtime_ns >= self._same_second:
                    recent.append(entry)
                continue
            try:
                now = os.lstat(path)
            except OSError:
                missing.append(entry)
                continue
            modes[entry.executable] = now.st_mode
            state = now.st_ctime_ns, now.st_mtime_ns, identify(now) & LOW_BITS, now.st_size & LOW_BITS
            if state != (entry.ctime_ns, entry.mtime_ns, entry.inode, entry.size):
                changed.append(entry)
                past = past and not self._same_second <= now.st_mtime_ns < self._same_second + SECOND
            elif entry.mtime_ns >= self._same_second:
                recent.append(entry)
        # After a clone every file is recent. Comparing them here spares scanning and serving them all.
        if recent and past and all(map(self._is_unchanged, recent)):
            return Unsure(changed, missing, self._same_second + SECOND)
        return Unsure(changed + recent, missing, self._written_ns)

    def _is_unchanged(self, entry: StagedFile) -> bool:
        if entry.name not in self._compared and entry.mtime_ns < self._same_second + SECOND:
            ids = blob_ids(f"{self._root}/{entry.name}", self._git.hash_name)
            self._compared |= {entry.name} if entry.oid in ids else set()
        return entry.name in self._compared
