"""One inode that the kernel has looked up, and one open of it."""

import errno
import os
import stat
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pincerfs.held.version import Version
    from pincerfs.inodes.backing import Backing

NO_EPOCH = 0
LONGEST_PATH = 16 << 10  # Each folder's node holds its whole path.


def stale() -> OSError:
    """Makes the kernel look the whole path up again, and repeat the call once."""
    return OSError(errno.ESTALE, "changed outside the mount")


class Node:
    __slots__ = (
        "aliases",
        "backing",
        "cached",
        "children",
        "epoch",
        "generation",
        "handles",
        "id",
        "inode",
        "kind",
        "location",
        "lookups",
        "name",
        "objection",
        "parent",
        "probed",
        "read_through",
        "scanned",
        "stamp",
        "watch",
        "windows",
    )

    def __init__(self, id: int, kind: int) -> None:
        self.id = id
        self.inode = id  # Of the file behind it. It differs from `id` only through `NodeTable.rebind`.
        self.backing: Backing | None = None
        self.kind = kind
        self.generation = 0
        self.lookups = 0
        self.parent: Node | None = None
        self.name = b""
        self.aliases: tuple[tuple[Node, bytes], ...] = ()  # Further hard links.
        self.handles: tuple[Handle, ...] = ()
        self.stamp = 0  # Of the attributes that the kernel holds.
        self.cached = 0  # Of the pages or the listing that the kernel holds.

        # Folders only.
        self.children: dict[bytes, Node] = {} if kind == stat.S_IFDIR else _NO_CHILDREN
        self.location = b""  # The real path with a final slash; empty once it is unknown.
        self.watch = 0
        self.probed = False  # The kernel may remember that one of the watcher's PROBES is absent.

        # The gate's notes, which hold while the file's stamp equals `scanned`.
        self.scanned = 0
        self.windows = 0  # A bit for each stretch of the file that needs no further scan.
        self.objection = ""  # To its head.
        self.epoch = NO_EPOCH  # Of the grant to read it.
        # For a pack of git's, which is served with parts blanked. It is called like `os.pread`.
        self.read_through: Callable[[int, int, int], Awaitable[bytes]] | None = None

    def path(self) -> bytes:
        if self.location:
            return self.location[:-1] or b"/"
        if self.parent is None:
            raise stale()
        return self.parent.path_of(self.name)

    def path_of(self, name: bytes) -> bytes:
        if not self.location:
            raise stale()
        if len(self.location) > LONGEST_PATH:
            raise OSError(errno.ENAMETOOLONG, "the folder is too far down")
        return self.location + name

    def names(self) -> tuple[tuple["Node", bytes], ...]:
        return () if self.parent is None else ((self.parent, self.name), *self.aliases)

    def end_grants(self) -> None:
        self.epoch, self.objection = NO_EPOCH, ""
        for handle in self.handles:
            handle.epoch = NO_EPOCH


_NO_CHILDREN: dict[bytes, Node] = {}


class Handle:
    """One open file or folder. Its descriptor is also its number in the FUSE protocol."""

    __slots__ = (
        "backing",
        "epoch",
        "excused",
        "fd",
        "flags",
        "guarded",
        "left",
        "listing",
        "node",
        "once",
        "original",
        "path",
        "pid",
        "task",
    )

    def __init__(self, node: Node, fd: int, path: bytes, flags: int, pid: int) -> None:
        self.node = node
        self.backing = node.backing
        self.fd = fd
        self.path = path  # The last one known, since the file may be unlinked while open.
        self.flags = flags
        self.pid = pid
        self.epoch = NO_EPOCH
        self.task = 0
        # Each mode that the user allowed for just this open, and whether that was over a content objection.
        self.once: tuple[tuple[str, bool], ...] = ()
        self.excused = False  # It may be read whatever its bytes hold.
        self.guarded = False  # Each write is judged by its bytes.
        self.original: Version | None = None  # What a guarded file was before this open changed it.
        self.left = 0  # The stamp that this open last left on a guarded file.
        self.listing: list[bytes] | None = None

    def inherit(self, other: "Handle") -> None:
        self.epoch, self.task, self.once, self.guarded = other.epoch, other.task, other.once, other.guarded
        self.original, self.left = other.original, other.left

    @property
    def held(self) -> bool:
        return self.backing is not None and self.backing.held

    @property
    def reads(self) -> bool:
        return self.flags & os.O_ACCMODE != os.O_WRONLY

    @property
    def writes(self) -> bool:
        return self.flags & os.O_ACCMODE != os.O_RDONLY
