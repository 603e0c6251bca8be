"""A name in a folder that a handler is about to make, remove or move."""

import os

from pincerfs.host import disk
from pincerfs.inodes.node import Node, stale


class OpenDirEntry:
    """Holds the folder open, so the change lands in the very folder that was judged."""

    __slots__ = ("fd", "folder", "location", "name", "path")

    def __init__(self, folder: Node, name: bytes) -> None:
        self.folder = folder
        self.name = name
        self.location = folder.location
        self.path = os.fsdecode(folder.path_of(name))
        self.fd = disk.open_path(folder.location, disk.FOLDER)

    def __enter__(self) -> "OpenDirEntry":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)

    def status(self) -> os.stat_result:
        return os.stat(self.name, dir_fd=self.fd, follow_symlinks=False)

    def exists(self) -> bool:
        return os.access(self.name, os.F_OK, dir_fd=self.fd, follow_symlinks=False)

    def holds_anything(self) -> bool:
        try:
            with disk.opened(self.name, os.O_RDONLY | os.O_DIRECTORY, self.fd) as fd, os.scandir(fd) as names:
                return any(names)
        except PermissionError:
            return False

    def check_unmoved(self) -> None:
        """A folder above may have been renamed while a question waited."""
        if self.folder.location != self.location:
            raise stale()
