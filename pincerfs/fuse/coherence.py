"""Keeps the kernel's caches in step with changes made outside the mount.

Only bare `stat` leans on this. An open or a listing checks the real file itself, so no verdict and no
byte depends on an event. watchdog's inotify bindings are used without its observer: that one walks the
whole tree, and its threads would fight the request loop for the interpreter over our own writes.
"""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

import pyfuse3
import trio
from watchdog.observers.inotify_c import InotifyConstants as Inotify
from watchdog.observers.inotify_c import InotifyFD, inotify_add_watch, inotify_init, inotify_rm_watch

from pincerfs.fuse.events.repeater import Repeater
from pincerfs.fuse.events.sorting import EventSorter
from pincerfs.host import disk
from pincerfs.inodes.node import Node
from pincerfs.inodes.table import NodeTable

_EVENTS = (
    Inotify.IN_MODIFY
    | Inotify.IN_CLOSE_WRITE  # The only sign of a write through a mapping.
    | Inotify.IN_ATTRIB
    | Inotify.IN_MOVE
    | Inotify.IN_CREATE
    | Inotify.IN_DELETE
    | Inotify.IN_ONLYDIR
    | Inotify.IN_DONT_FOLLOW
    | Inotify.IN_EXCL_UNLINK
)
# git and search tools look for these in every folder, which is half of all that they ask of a mount. So
# their absence, alone of all names, is cached below the top. Opening the folder checks it against the disk.
PROBES = frozenset({b".git", b".gitattributes", b".gitignore", b".ignore", b".rgignore"})
_MOST_LINGERING = 100_000
_BATCH_SECONDS = 0.005
_SETTLE_SECONDS = 0.02  # For a path walk that passed a name just before it was dropped.


def expire_attributes(node: Node) -> None:
    """Safe on the request loop, unlike dropping pages or names: it takes no lock that a caller holds."""
    if not node.stamp:
        return  # A second notice would make the kernel ignore a reply in flight, and read by the old size.
    node.stamp = 0
    with suppress(FileNotFoundError):
        pyfuse3.invalidate_inode(pyfuse3.InodeT(node.id), attr_only=True)


def drop_names(names: list[tuple[int, bytes]]) -> None:
    for folder, name in names:
        with suppress(OSError):
            pyfuse3.invalidate_entry(pyfuse3.InodeT(folder), pyfuse3.FileNameT(name))


class OutsideChanges:
    """Watches just the folders that the kernel knows. One that cannot be watched keeps `watch` at 0."""

    def __init__(self, unseen: Callable[[bytes], bool]) -> None:
        """`unseen` tells a path at which the agent does not see the real file."""
        self.repeater = Repeater()
        self._sorter = EventSorter(self.repeater)
        self.note_own = self._sorter.note_own
        self.was_just_replaced = self._sorter.was_just_replaced
        self._unseen = unseen
        self._fd = inotify_init()
        self._folders: dict[int, Node] = {}
        self._lost_names: list[tuple[int, bytes]] = []
        self._arrivals: list[tuple[Node, bytes]] = []
        self._lingering: set[tuple[int, bytes]] = set()  # Names that the kernel may still take for files.
        self._name_lost = trio.Event()
        self._overflowed = trio.Event()
        self.unsettled = False
        """The kernel may still reach a live node by a name that it has lost."""
        if self._fd >= 0:
            os.set_blocking(self._fd, False)
            os.set_inheritable(self._fd, False)

    def watch(self, folder: Node) -> None:
        if not folder.watch and (watch := inotify_add_watch(self._fd, folder.location, _EVENTS)) > 0:
            if (previous := self._folders.get(watch)) is not None:
                previous.watch = 0
            folder.watch = watch
            self._folders[watch] = folder

    def is_at(self, folder: Node, path: bytes) -> bool:
        """A new folder can get a removed one's number before we hear of the removal, but never its watch."""
        return bool(folder.watch) and inotify_add_watch(self._fd, path, _EVENTS) == folder.watch

    def unwatch(self, folder: Node) -> None:
        if folder.watch:
            inotify_rm_watch(self._fd, folder.watch)  # type: ignore[arg-type]
            del self._folders[folder.watch]
            folder.watch = 0

    expire_attributes = staticmethod(expire_attributes)

    def expire_name(self, node: Node, parent: Node, name: bytes) -> None:
        # A file with no name answers ESTALE, and the kernel drops the name itself. Only a node that may go
        # on answering needs the notice, which waits for the folder's lock and detaches bind mounts.
        expire_attributes(node)
        self._sorter.note_lost(parent, name, node)
        if node.parent or node.handles or node.watch:
            self._give_notice(parent, name)
        elif node.kind != stat.S_IFDIR and len(self._lingering) < _MOST_LINGERING:
            self._lingering.add((parent.id, name))

    async def drop_probes(self, folder: Node, fd: int) -> None:
        appeared = [
            name
            for name in PROBES - folder.children.keys()
            if os.access(name, os.F_OK, dir_fd=fd, follow_symlinks=False)
        ]
        if appeared:
            await trio.to_thread.run_sync(
                drop_names, [(folder.id, name) for name in appeared], abandon_on_cancel=True
            )

    def _give_notice(self, parent: Node, name: bytes) -> None:
        self._lingering.discard((parent.id, name))
        self._lost_names.append((parent.id, name))
        self.unsettled = True
        self._name_lost.set()

    async def follow(self, table: NodeTable, mountpoint: str) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.repeater.run, mountpoint)
            nursery.start_soon(self._follow_events, table)
            nursery.start_soon(self._recheck_all_after_overflow, table)
            while True:
                await self._name_lost.wait()
                self._name_lost = trio.Event()
                names, self._lost_names = self._lost_names, []
                arrivals, self._arrivals = self._arrivals, []
                await trio.to_thread.run_sync(drop_names, names, abandon_on_cancel=True)
                for folder, name in arrivals:
                    self._follow_folder(table, folder, name)
                await trio.sleep(_SETTLE_SECONDS)
                self.unsettled = bool(self._lost_names)

    async def _follow_events(self, table: NodeTable) -> None:
        while self._fd >= 0:
            await trio.lowlevel.wait_readable(self._fd)
            self.take_in(table)
            await trio.sleep(_BATCH_SECONDS)

    async def _recheck_all_after_overflow(self, table: NodeTable) -> None:
        while True:
            await self._overflowed.wait()
            self._overflowed = trio.Event()
            for folder in list(self._folders.values()):
                self._recheck(table, folder, dict.fromkeys({*folder.children, *PROBES}, 0))
                await trio.lowlevel.checkpoint()

    def take_in(self, table: NodeTable) -> None:
        """The events that have arrived so far."""
        try:
            events = os.read(self._fd, 1 << 20)
        except OSError:  # There are none.
            return
        for folder, names in self._by_name(events).items():
            self._recheck(table, folder, names)
        self._sorter.end_batch()

    def _by_name(self, events: bytes) -> dict[Node, dict[bytes, int]]:
        touched: dict[Node, dict[bytes, int]] = {}
        for watch, mask, _, name in InotifyFD._parse_event_buffer(events):
            folder = self._folders.get(watch)
            if mask & Inotify.IN_Q_OVERFLOW:
                self._overflowed.set()
            elif folder is not None and mask & Inotify.IN_IGNORED:
                self._folder_gone(folder)
            elif folder is not None:
                names = touched.setdefault(folder, {})
                if name:
                    names[name] = names.get(name, 0) | mask
        return touched

    def _folder_gone(self, folder: Node) -> None:
        del self._folders[folder.watch]
        folder.watch = 0
        # A new folder may have taken both its name and its number.
        self.watch(folder)
        for name in PROBES if folder.probed and folder.location else ():
            self._give_notice(folder, name)
        for node in (folder, *folder.children.values()):
            expire_attributes(node)

    def _recheck(self, table: NodeTable, folder: Node, names: dict[bytes, int]) -> None:
        """An event only says where to look, so the mount's own changes compare equal and cost little."""
        try:
            with disk.opened(folder.path(), disk.FOLDER) as fd:
                if disk.stamp(os.fstat(fd)) != folder.stamp:
                    expire_attributes(folder)
                for name, mask in names.items():
                    self._recheck_name(table, folder, fd, name, mask)
        except OSError:
            for node in (folder, *folder.children.values()):
                expire_attributes(node)

    def _recheck_name(self, table: NodeTable, folder: Node, fd: int, name: bytes, mask: int) -> None:
        node = folder.children.get(name)
        if (node is not None and node.backing) or self._unseen(folder.location + name):
            return
        if node is None and self._sorter.is_own_removal(folder, name, mask):
            return
        try:
            status = os.stat(name, dir_fd=fd, follow_symlinks=False)
        except FileNotFoundError:
            table.lose(folder, name)
            self._sorter.sort(folder, name, mask, None)
        else:
            self._compare(table, folder, name, status)
            self._sorter.sort(folder, name, mask, status)

    def _compare(self, table: NodeTable, folder: Node, name: bytes, status: os.stat_result) -> None:
        node = folder.children.get(name)
        if node is not None and table.matches(node, status):
            if disk.stamp(status) != node.stamp:
                expire_attributes(node)
            return
        table.lose(folder, name)
        was_file = (folder.id, name) in self._lingering or len(self._lingering) >= _MOST_LINGERING
        if (was_file and stat.S_ISDIR(status.st_mode)) or (folder.probed and name in PROBES):
            # If the kernel remembers a file by this name, or none, it gives its error without ever asking.
            self._give_notice(folder, name)
        moved = table.known(table.identify(status))
        if moved and moved.watch and stat.S_ISDIR(status.st_mode):
            table.drop_stale_names(moved)
            self._arrivals.append((folder, name))

    def _follow_folder(self, table: NodeTable, folder: Node, name: bytes) -> None:
        """A process may be working in a moved folder. Any sooner, its old name would lead there too."""
        with suppress(OSError):
            status = disk.status_of(folder.path_of(name))
            moved = table.known(table.identify(status))
            if moved and moved.watch and not moved.parent and table.matches(moved, status):
                table.attach(moved, folder, name)
