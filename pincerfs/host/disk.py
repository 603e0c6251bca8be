"""The only way to real files: by absolute path, following no symbolic link on the way.

The kernel resolves links inside the mount, so a link met here means that the tree changed under us.
Refusing it keeps a swapped folder from leading out of the workspace, or to a file judged as another.
"""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from functools import cache

_libc = ctypes.CDLL(None, use_errno=True)
_syscall = _libc.syscall
_OPENAT2 = 437  # The same number on every architecture.
_RESOLVE_NO_SYMLINKS = 0x04
_AT_FDCWD = -100
_OPEN_HOW = struct.Struct("QQQ")
_PATH_MAX = 4096
_FLOCK = struct.Struct("hhqqi4x")
_WHOLE_FILE = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)

FOLDER = os.O_PATH | os.O_DIRECTORY
# Without O_NONBLOCK, a FIFO put in a file's place would hang the whole mount.
READING = os.O_RDONLY | os.O_NONBLOCK
RENAME_NOREPLACE = 1
RENAME_EXCHANGE = 2
# Before Linux 6.13 two changes within one clock tick can leave the same ctime. This is two of the longest.
CLOCK_TICK_NS = 20_000_000


@cache
def _how(flags: int) -> bytes:
    return _OPEN_HOW.pack(flags | os.O_NOFOLLOW | os.O_CLOEXEC, 0, _RESOLVE_NO_SYMLINKS)


def open_path(path: str | bytes, flags: int, start: int = _AT_FDCWD) -> int:
    """With O_PATH a final link is opened itself; any other link gives ELOOP."""
    name = path if isinstance(path, bytes) else os.fsencode(path)
    while (fd := _syscall(_OPENAT2, start, name, _how(flags), _OPEN_HOW.size)) < 0:
        code = ctypes.get_errno()
        if len(name) >= _PATH_MAX and (cut := name.rfind(b"/", 0, min(len(name), _PATH_MAX) - 1)) > 0:
            with opened(name[:cut], FOLDER, start) as folder:
                return open_path(name[cut + 1 :], flags, folder)
        if code != errno.EINTR:
            raise OSError(code, os.strerror(code), path)
    return int(fd)


class opened:
    """`open_path` for a `with` block. A class, because a generator would cost more than the open."""

    __slots__ = ("fd",)

    def __init__(self, path: str | bytes, flags: int, start: int = _AT_FDCWD) -> None:
        self.fd = open_path(path, flags, start)

    def __enter__(self) -> int:
        return self.fd

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)


class parent_of:
    """The folder that holds `path`, as a descriptor, and the name in it."""

    def __init__(self, path: str) -> None:
        folder, _, self.name = path.rpartition("/")
        self.fd = open_path(folder or "/", FOLDER)

    def __enter__(self) -> tuple[int, str]:
        return self.fd, self.name

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)


def status_of(path: str | bytes) -> os.stat_result:
    fd = open_path(path, os.O_PATH)
    try:
        return os.fstat(fd)
    finally:
        os.close(fd)


def status_if_present(path: str | bytes) -> os.stat_result | None:
    try:
        return status_of(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def by_descriptor(fd: int) -> str:
    """A path to exactly the file behind `fd`, for calls that refuse an O_PATH descriptor."""
    return f"/proc/self/fd/{fd}"


def read_at(fd: int, offset: int, size: int) -> bytes:
    """Read through any descriptor, also one opened with O_PATH or only for writing."""
    with open(by_descriptor(fd), "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, offset)


def stamp(status: os.stat_result) -> int:
    """Changes whenever the file does. Nobody can set ctime, so nobody can forge it."""
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_mode))


def stamp_of(ctime_ns: int, mtime_ns: int, size: int, mode: int) -> int:
    """What `stamp` gives for a file with these attributes."""
    return hash((ctime_ns, mtime_ns, size, mode))


def rename(old_folder: int, old_name: bytes, new_folder: int, new_name: bytes, flags: int) -> None:
    if _libc.renameat2(old_folder, old_name, new_folder, new_name, flags):
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))


def refuse_if_locked(fd: int) -> None:
    """Locks taken inside the mount stay inside it, so a lock on the real file is an outsider's."""
    if _FLOCK.unpack(fcntl.fcntl(fd, fcntl.F_OFD_GETLK, _WHOLE_FILE))[0] != fcntl.F_UNLCK:
        raise OSError(errno.EBUSY, "a process outside the mount holds a lock on this file")


def walk(top: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below a folder, with its path. An entry can be asked about only until the next is taken."""
    folders = [top]
    while folders:
        folder = folders.pop()
        with opened(folder, os.O_RDONLY | os.O_DIRECTORY) as fd, os.scandir(fd) as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}"
                if entry.is_dir(follow_symlinks=False):
                    folders.append(path)
                yield path, entry
