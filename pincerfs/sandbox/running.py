"""Changing the mounts of a sandbox while its command runs. It needs no root.

A process can join a user namespace only with one thread, and never leave it, so a forked child does each
change. Every call blocks until that is done: a mount process calls from a thread, since the child may
look at its files. The agent may be rearranging what it can write, so no link is followed on either side.
"""

import ctypes
import errno
import fcntl
import gc
import os
import signal
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pincerfs.host import linux
from pincerfs.host.disk import FOLDER, by_descriptor, open_path, opened

CHANGE_SECONDS = 10
# Nothing can be read from or put into a mountpoint that has lost its mount.
FILE_MOUNTPOINT, FOLDER_MOUNTPOINT = 0o000, 0o500

_libc = ctypes.CDLL(None, use_errno=True)
# These calls have the same numbers on every architecture.
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_NS_GET_USERNS = 0xB701
_OPEN_TREE_CLONE, _AT_EMPTY_PATH = 0x1, 0x1000
_BOTH_BY_DESCRIPTOR = 0x4 | 0x40
_READ_ONLY, _NO_SETUID, _NO_DEVICES = 0x1, 0x2, 0x4
_DETACH = 0x2
_TMPFS = 0x01021994


class RunningSandbox:
    """`pid` is any process in the sandbox, once bubblewrap has built it. Failures are `OSError`s."""

    def __init__(self, pid: int) -> None:
        self._mounts = os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY)

    def close(self) -> None:
        os.close(self._mounts)

    def bind(self, source: str, destination: str, *, cover: bool = True) -> None:
        """Show a file or folder, writable. Without `cover`, whatever is at `destination` gives EEXIST."""

        def change() -> None:
            # Only a mount of one's own namespace can be cloned.
            linux.unshare(linux.CLONE_NEWNS)
            tree = _clone(open_path(source, os.O_PATH), add=_NO_SETUID | _NO_DEVICES)
            self._enter()
            place = _mountpoint(destination, stat.S_ISDIR(os.fstat(tree).st_mode), cover)
            linux.syscall(_MOVE_MOUNT, tree, b"", place, b"", _BOTH_BY_DESCRIPTOR)

        self._in_child(change)

    def unbind(self, destination: str) -> None:
        """Open files and working directories in it stay usable."""

        def change() -> None:
            host_proc = open_path("/proc", FOLDER)
            self._enter()
            place = open_path(destination, os.O_PATH)
            # The sandbox's own /proc does not list this process.
            os.fchdir(host_proc)
            linux.checked(_libc.umount2(by_descriptor(place).removeprefix("/proc/").encode(), _DETACH))

        self._in_child(change)

    def link(self, path: str, target: str) -> None:
        """Make a symbolic link, unless something has that name."""

        def change() -> None:
            self._enter()
            folder, name = os.path.split(path)
            with suppress(FileExistsError), _writable(folder) as parent:
                os.symlink(target, name, dir_fd=parent)

        self._in_child(change)

    def _enter(self) -> None:
        linux.setns(self._mounts, linux.CLONE_NEWNS)

    def _in_child(self, change: Callable[[], None]) -> None:
        if pid := os.fork():
            if code := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
                code = code if code > 0 else errno.ETIMEDOUT
                raise OSError(code, os.strerror(code))
            return
        code = errno.EIO
        try:
            gc.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(CHANGE_SECONDS)
            # With /dev/fuse open here, a wait on a mount whose process has died would never end.
            for fd in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, self._mounts}:
                os.closerange(fd, fd + 1)  # One by one: conda's Python would try every number in a range.
            linux.setns(fcntl.ioctl(self._mounts, _NS_GET_USERNS))
            change()
            code = 0
        except OSError as error:
            code = error.errno or code
        finally:
            os._exit(code)


def _mountpoint(path: str, is_folder: bool, cover: bool) -> int:
    try:
        place = open_path(path, os.O_PATH)
    except FileNotFoundError:
        folder, name = os.path.split(path)
        with _writable(folder) as parent:
            if is_folder:
                os.mkdir(name, FOLDER_MOUNTPOINT, dir_fd=parent)
            else:
                os.mknod(name, FILE_MOUNTPOINT, dir_fd=parent)
        return open_path(path, os.O_PATH)
    mode = os.fstat(place).st_mode
    if stat.S_ISLNK(mode) or not (cover or is_mountpoint(mode)):
        raise OSError(errno.EEXIST, path)
    return place


def is_mountpoint(mode: int) -> bool:
    """Is it one that was made here, with nothing on it?"""
    return mode in (stat.S_IFREG | FILE_MOUNTPOINT, stat.S_IFDIR | FOLDER_MOUNTPOINT)


@contextmanager
def _writable(folder: str) -> Iterator[int]:
    """The folder, made if need be. In the sandbox's read-only root, a copy of that mount is written to."""
    if not os.path.lexists(folder):
        above, name = os.path.split(folder)
        with _writable(above) as parent:
            os.mkdir(name, 0o755, dir_fd=parent)
    with opened(folder, FOLDER) as fd:
        is_locked = os.statvfs(fd).f_flag & os.ST_RDONLY and _is_tmpfs(fd)
        yield _clone(fd, remove=_READ_ONLY) if is_locked else fd


def _is_tmpfs(fd: int) -> bool:
    """As the sandbox's own folders are. Those shown from the host's disks must stay read-only."""
    status = (ctypes.c_long * 32)()
    linux.checked(_libc.fstatfs(fd, status))
    return bool(status[0] == _TMPFS)


def _clone(fd: int, add: int = 0, remove: int = 0) -> int:
    tree = linux.syscall(_OPEN_TREE, fd, b"", _OPEN_TREE_CLONE | _AT_EMPTY_PATH)
    attributes = struct.pack("QQQQ", add, remove, 0, 0)
    linux.syscall(_MOUNT_SETATTR, tree, b"", _AT_EMPTY_PATH, attributes, len(attributes))
    return tree
