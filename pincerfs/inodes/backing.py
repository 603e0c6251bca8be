"""Names behind which stands something other than the real file.

An `Overlay` says which names of a folder differ from the disk. A `Backing` serves one such name.
"""

import errno
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pincerfs.inodes.node import Handle


class Backing:
    """A file that is not a folder. When an overlay's answer stops being equal, cached pages are dropped."""

    gated = True
    """Opens and reads are judged under the node's path, by the bytes behind the descriptor."""
    stream = False
    """It has no size and no offsets, so the kernel must cache nothing."""
    writable = False
    """Otherwise it cannot be opened for writing, and new modes and times are ignored."""
    held = False
    """It takes changes in place of the real file, so they are not saved for undo."""

    def open(self, flags: int) -> int:
        """A new descriptor, which the caller closes. With O_PATH it is only for `status`."""
        raise NotImplementedError

    def status(self, fd: int) -> os.stat_result:
        return os.fstat(fd)

    async def read(self, handle: "Handle", offset: int, size: int) -> bytes:
        return os.pread(handle.fd, size, offset)

    def write(self, handle: "Handle", data: bytes) -> int:
        """For a stream."""
        raise OSError(errno.EROFS, "this file is not on the disk")

    def release(self, handle: "Handle") -> None:
        """An open has ended."""

    def remove(self) -> None:
        """The name is unlinked, and no real file has it. Where one does, that file is removed as usual."""
        raise OSError(errno.EROFS, "this file is not on the disk")


class Overlay:
    """Paths are real and absolute. A folder's is bytes with a final slash, as the node table keeps it."""

    varying_names: frozenset[bytes] = frozenset()
    """Names that the kernel must look up at each use even while they lead to the real file."""

    def __init__(self) -> None:
        self.outdated: Callable[[str], None] = lambda path: None
        """Call when `find` would answer otherwise for a path. The filesystem puts its own function here."""

    def covers(self, folder: bytes) -> bool:
        """Asked at every lookup, so it must be quick. The rest is asked only of folders that are covered."""
        raise NotImplementedError

    async def find(self, path: str, pid: int) -> Backing | None:
        """None leaves the name to the disk. FileNotFoundError hides it."""
        raise NotImplementedError

    async def listing(self, folder: bytes, names: list[bytes], pid: int) -> list[bytes]:
        """The names to list, given those on the disk. Each is then put to `find`."""
        return names
