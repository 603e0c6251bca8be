"""Which of the events on the real folders came from outside, and the calls that would raise them inside."""

import os
import stat

from watchdog.observers.inotify_c import InotifyConstants as Inotify

from pincerfs.fuse.events.repeater import Repeater, Repetition
from pincerfs.host import disk
from pincerfs.inodes.node import Node

_CAME = Inotify.IN_CREATE | Inotify.IN_MOVED_TO
_WENT = Inotify.IN_DELETE | Inotify.IN_MOVED_FROM
_CHANGED = Inotify.IN_MODIFY | Inotify.IN_ATTRIB
_MOST_NOTED = 100_000


class EventSorter:
    """A change's event is queued before its system call returns, so notes last only for one batch."""

    def __init__(self, repeater: Repeater) -> None:
        self._repeater = repeater
        self._own: dict[str, os.stat_result | None] = {}
        self._lost: dict[tuple[Node, bytes], Node] = {}
        self._lost_at: dict[Node, tuple[Node, bytes]] = {}

    def note_own(self, path: str, status: os.stat_result | None) -> None:
        """The mount has left this at `path`. The kernel raised the event for that by itself."""
        if len(self._own) > _MOST_NOTED:
            self.end_batch()  # No folder is being watched.
        self._own[path] = status

    def note_lost(self, folder: Node, name: bytes, node: Node) -> None:
        if len(self._lost) < _MOST_NOTED:
            self._lost.setdefault((folder, name), node)
            self._lost_at[node] = folder, name

    def was_just_replaced(self, node: Node) -> bool:
        """Has another file taken its name, and have its watchers yet to hear of that?"""
        names = ([self._lost_at[node]] if node in self._lost_at else []) + self._repeater.names_of(node)
        return any(
            folder.location and disk.status_if_present(folder.location + name) for folder, name in names
        )

    def end_batch(self) -> None:
        self._own.clear()
        self._lost.clear()
        self._lost_at.clear()

    def sort(self, folder: Node, name: bytes, mask: int, status: os.stat_result | None) -> None:
        """`mask` has every event of the batch for this name, and `status` is what is there now."""
        if not mask & (_CAME | _WENT | _CHANGED) or self._is_own(os.fsdecode(folder.location + name), status):
            return
        removed, add = self._lost.get((folder, name)), self._repeater.add
        # Where a folder took the name, dropping that name could detach what is bound there.
        if removed and not (status and stat.S_ISDIR(status.st_mode)):
            add(Repetition(folder, name, "remove", removed.kind, removed))
        elif status is None and not mask & _CAME:
            add(Repetition(folder, name, "remove", stat.S_IFDIR if mask & Inotify.IN_ISDIR else stat.S_IFREG))
        if status and mask & _CAME:
            add(Repetition(folder, name, "create", status.st_mode))
        if status and (stat.S_ISREG(status.st_mode) or mask & _CAME):
            add(Repetition(folder, name, "modify", status.st_mode))

    def is_own_removal(self, folder: Node, name: bytes, mask: int) -> bool:
        """Known without a look at the disk."""
        return not mask & _CAME and self._is_own(os.fsdecode(folder.location + name), None)

    def _is_own(self, path: str, status: os.stat_result | None) -> bool:
        if path not in self._own:
            return False
        left = self._own[path]
        if left is None or status is None:
            return left is status
        return stat.S_ISDIR(status.st_mode) or disk.stamp(left) == disk.stamp(status)
