"""The process that makes the calls. A thread that waits on its own mount could never be killed."""

import json
import os
import stat
import sys
from contextlib import suppress

from pincerfs.host import disk

GREETING = ".pincerfs-events"
"""A name in the root that exists only for this process, and only on the mount that started it."""


def main() -> None:
    for line in sys.stdin.buffer:
        with suppress(OSError):
            _repeat(*json.loads(line))
        os.write(1, b".")


def _repeat(mountpoint: str, folder: str, name: str, action: str, mode: int) -> None:
    # Anywhere but on that mount these calls would be real, so no link is followed and no mount crossed.
    with disk.opened(mountpoint, disk.FOLDER) as root, disk.opened(folder, disk.FOLDER, root) as fd:
        os.close(disk.open_path(GREETING, os.O_PATH, root))
        if os.fstat(root).st_dev != os.fstat(fd).st_dev:
            return
        if action == "remove":
            (os.rmdir if stat.S_ISDIR(mode) else os.unlink)(name, dir_fd=fd)
        elif action == "modify":
            _modify(fd, name, mode)
        elif stat.S_ISDIR(mode):
            os.mkdir(name, dir_fd=fd)
        elif stat.S_ISLNK(mode):
            os.symlink(".", name, dir_fd=fd)
        else:
            os.mknod(name, mode, dir_fd=fd)


def _modify(folder: int, name: str, mode: int) -> None:
    """Not by setting a time: the kernel would take the reply's size for the file's, however late it came."""
    # A program could not be started while it is open for writing, so its watchers get IN_ATTRIB instead.
    if stat.S_ISREG(mode) and not mode & 0o111:
        with suppress(OSError), disk.opened(name, os.O_WRONLY | os.O_NONBLOCK, folder) as fd:
            os.write(fd, b".")
            return
    with disk.opened(name, os.O_PATH, folder) as fd:
        os.setxattr(disk.by_descriptor(fd), "user.pincerfs", b"")
