"""What all handlers share: the tables, the attributes sent to the kernel, and the rule for errors."""

import errno
import functools
import logging
import os
import sqlite3
import stat
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

import pyfuse3

from pincerfs.approval.refused import GaveUp, Refused
from pincerfs.direct.folders import DirectFolders
from pincerfs.fuse.coherence import OutsideChanges, drop_names
from pincerfs.fuse.databases.sides import DatabaseSides
from pincerfs.fuse.handlers.estale_retry import StaleRetries
from pincerfs.gate.gate import Gate
from pincerfs.held.holder import Holder
from pincerfs.held.names import HeldNames
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay
from pincerfs.inodes.node import Handle, Node, stale
from pincerfs.inodes.table import NodeTable

log = logging.getLogger("pincerfs")

WATCHED_SECONDS = 3600.0
UNWATCHED_SECONDS = 0.25

Handler = TypeVar("Handler", bound=Callable[..., Coroutine[Any, Any, Any]])


def handler(method: Handler) -> Handler:
    """Any exception but FUSEError would end the mount. Here it fails the one call, and grants nothing."""

    @functools.wraps(method)
    async def failing_softly(*arguments: Any) -> Any:
        try:
            return await method(*arguments)
        except Refused as refused:
            code = errno.EINTR if isinstance(refused, GaveUp) else errno.EACCES
        except OSError as error:
            # The kernel has resolved every link, so one found on the way was put there from outside.
            code = errno.ESTALE if error.errno == errno.ELOOP else error.errno or errno.EIO
        except pyfuse3.FUSEError:
            raise
        except sqlite3.Error as error:
            log.error("%s failed in the store: %s", method.__name__, error)
            full = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL
            code = errno.ENOSPC if full else errno.EIO
        except Exception:
            log.exception("%s failed", method.__name__)
            code = errno.EIO
        raise pyfuse3.FUSEError(code)

    return cast(Handler, failing_softly)


class Handlers:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.watcher = OutsideChanges(self._unseen)
        self.repeater = self.watcher.repeater
        self.table = NodeTable(os.fsencode(gate.workspace), gate.identify, self.watcher)
        gate.live_node = self.table.known
        gate.take_in_outside_changes = functools.partial(self.watcher.take_in, self.table)
        self.hidden = frozenset(map(os.fsencode, gate.hidden))
        self.handles: dict[int, Handle] = {}
        self.pins = StaleRetries()
        self.direct = DirectFolders(gate, self._drop_name, self._follow_new_folder)
        self.holder = Holder(gate, self.table, self.done)
        self.held_names = HeldNames(gate, self.holder, self.node_at)
        self.databases = DatabaseSides()
        self._varying_names = {name for overlay in gate.overlays for name in overlay.varying_names}
        for overlay in gate.overlays:
            overlay.outdated = self.outdate

    def _unseen(self, path: bytes) -> bool:
        held = self.holder.store.files
        return path in self.hidden or (bool(held) and os.fsdecode(path) in held)

    def done(self, path: str, status: os.stat_result | None) -> None:
        """The mount has changed a real file, and `status` is what is at `path` now."""
        self.gate.journal.changed(path, status)
        self.watcher.note_own(path, status)

    def overlays_of(self, folder: Node) -> list[Overlay]:
        return [overlay for overlay in self.gate.overlays if overlay.covers(folder.location)]

    def node_at(self, path: str) -> Node | None:
        """The node that the kernel knows by this real path, if any."""
        name = os.fsencode(path) + b"/"
        for top in self.table.tops:
            if name.startswith(top.location):
                node: Node | None = top
                for step in name[len(top.location) :].split(b"/")[:-1]:
                    node = node and node.children.get(step)
                if node:
                    return node
        return self.table.planted_file(name[:-1])

    def outdate(self, path: str) -> None:
        """An overlay has changed its answer for this path."""
        above, name = os.path.split(path)
        if file := self.table.planted_file(os.fsencode(path)):
            # It is bound into the sandbox, and so is never looked up again.
            held = self.holder.store.files.get(path)
            file.backing, file.cached = self.gate.held.backing(held.data) if held and held.data else None, 0
            self.table.expire_attributes(file)
        elif folder := self.node_at(above):
            folder.cached = 0
            self.table.lose(folder, os.fsencode(name))

    def _drop_name(self, path: str) -> None:
        above, name = os.path.split(path)
        if folder := self.node_at(above):
            drop_names([(folder.id, os.fsencode(name))])

    def _follow_new_folder(self, path: str) -> None:
        """Another folder has taken this one's name and contents. A process working in it stays there."""
        if node := self.node_at(path):
            self.table.rebind(node, self.table.identify(disk.status_of(path)))
            self.watcher.unwatch(node)
            self.watcher.watch(node)

    def node(self, inode: int) -> Node:
        try:
            return self.table.nodes[inode]
        except KeyError:
            raise stale() from None

    def attributes(self, node: Node, status: os.stat_result) -> pyfuse3.EntryAttributes:
        node.stamp = disk.stamp(status)
        entry: Any = pyfuse3.EntryAttributes()
        (mode, _, _, entry.st_nlink, entry.st_uid, entry.st_gid, entry.st_size, _, _, _) = status
        entry.st_mode = mode
        entry.st_ino = node.id
        entry.generation = node.generation
        entry.st_rdev = status.st_rdev
        entry.st_blocks = status.st_blocks
        entry.st_atime_ns = status.st_atime_ns
        entry.st_mtime_ns = status.st_mtime_ns
        entry.st_ctime_ns = status.st_ctime_ns
        watched = node.watch if node.location else node.parent and node.parent.watch
        entry.entry_timeout = entry.attr_timeout = WATCHED_SECONDS if watched else UNWATCHED_SECONDS
        if node.backing:
            entry.entry_timeout = entry.attr_timeout = 0
        elif node.kind in (stat.S_IFIFO, stat.S_IFSOCK):
            # The kernel opens these by itself, so only a lookup can tell a stale name.
            entry.entry_timeout = 0
        return cast(pyfuse3.EntryAttributes, entry)

    def entry(
        self, folder: Node, name: bytes, status: os.stat_result, backing: Backing | None = None
    ) -> tuple[Node, pyfuse3.EntryAttributes]:
        """A reply that makes the kernel remember the name."""
        node = self.table.learn(folder, name, status)
        if node.backing != backing:
            node.backing, node.cached, node.scanned = backing, 0, 0
        if node.location and not node.lookups:
            # Its watch began only now, after the look that gave `status`.
            later = disk.status_if_present(node.location[:-1])
            status = later if later and self.table.matches(node, later) else status
        node.lookups += 1
        entry = self.attributes(node, status)
        if name in self._varying_names or name == self.repeater.removing:
            entry.entry_timeout = 0
        return node, entry

    def open_real(self, node: Node, flags: int, pid: int, call: str) -> tuple[int, bytes, os.stat_result]:
        """Open the file behind a node, or have the kernel look again if the name leads elsewhere."""
        table = self.table
        if node.backing:
            return self._open_backing(node, node.backing, flags)
        try:
            if node.aliases and table.drop_stale_names(node):
                raise stale()
            if (
                self.watcher.unsettled
                and call in ("open", "readlink")
                and not self.pins.has_walked_anew(pid, call, node)
            ):
                raise stale()
            path = node.path()
            fd = disk.open_path(path, flags)
        except OSError as error:
            if error.errno not in _REPLACED:
                raise
        else:
            status = os.fstat(fd)
            if table.matches(node, status):
                if self.pins.retrying:
                    self.pins.succeeded(pid, call)
                return fd, path, status
            os.close(fd)
        if held := self.pins.held(pid, call, node):
            fd = os.open(disk.by_descriptor(held[0]), flags)
            self.pins.release(pid)
            return fd, held[1], os.fstat(fd)
        self.pins.expect_retry(pid, call)
        raise stale()

    def _open_backing(self, node: Node, backing: Backing, flags: int) -> tuple[int, bytes, os.stat_result]:
        path = node.path()
        try:
            fd = backing.open(flags)
        except FileNotFoundError:
            raise stale() from None
        return fd, path, backing.status(fd)

    def remember(self, handle: Handle) -> None:
        self.handles[handle.fd] = handle
        handle.node.handles += (handle,)

    def close(self, fd: int) -> None:
        handle = self.handles.pop(fd)
        node = handle.node
        node.handles = () if len(node.handles) == 1 else tuple(h for h in node.handles if h is not handle)
        if handle.backing:
            handle.backing.release(handle)
            if handle.backing != node.backing:
                self.table.expire_attributes(node)
        if self.databases.claims:
            self.databases.closing(handle)
        os.close(fd)


_REPLACED = frozenset({errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EISDIR, errno.ENXIO, errno.ESTALE})
