"""A file in a git directory that exists only in the mount's memory."""

import os
import weakref

from pincerfs.host import disk
from pincerfs.host.linux import memfd_create
from pincerfs.inodes.backing import Backing


class GitMemoryFile(Backing):
    def __init__(self, content: bytes, mtime_ns: int | None = None, gated: bool = True) -> None:
        self.gated = gated
        self._fd = memfd_create("git")
        weakref.finalize(self, os.close, self._fd)
        with open(self._fd, "wb", closefd=False) as file:
            file.write(content)
        os.fchmod(self._fd, 0o444)
        if mtime_ns is not None:
            os.utime(self._fd, ns=(mtime_ns, mtime_ns))

    def open(self, flags: int) -> int:
        return os.open(disk.by_descriptor(self._fd), flags)
