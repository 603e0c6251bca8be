"""The cheapest safe way to keep a file's bytes: a hard link, else a reflink, else a copy."""

import errno
import fcntl
import os
import signal
import stat
from collections.abc import Iterator
from contextlib import suppress

from pincerfs.host.disk import READING, by_descriptor, opened

BLOCK = 4096
_FICLONE = 0x40049409
_CHUNK = 1 << 20


def reopen(fd: int, flags: int) -> int:
    """Open the file behind any descriptor, even if its mode shuts out its owner."""
    path = by_descriptor(fd)
    try:
        return os.open(path, flags)
    except PermissionError:
        mode = stat.S_IMODE(os.fstat(fd).st_mode)
        os.chmod(path, mode | stat.S_IRUSR | stat.S_IWUSR)
        try:
            return os.open(path, flags)
        finally:
            os.chmod(path, mode)


def open_regular(path: str, flags: int = READING) -> int:
    with opened(path, os.O_PATH) as fd:
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            raise OSError(0, "not a regular file", path)
        return reopen(fd, flags)


def link_if_unshared(fd: int, blob: str) -> bool:
    """For a file that is losing its only name. The link is a true copy only if nobody has the file open."""
    try:
        # The kernel grants this lease only to the sole opener. Its signal, SIGIO, would kill the process.
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        link_descriptor(fd, blob)
    except OSError:
        return False
    return True


def link_descriptor(fd: int, name: str, folder: int | None = None) -> None:
    # Python calls linkat, which can follow the link in /proc, only when it is given some descriptor.
    os.link(by_descriptor(fd), name, src_dir_fd=fd, dst_dir_fd=folder)


def space_used(status: os.stat_result) -> int:
    """Holes take no space, and no file takes less than a block."""
    return max(BLOCK, status.st_blocks * 512)


def data_ranges(fd: int, size: int) -> Iterator[tuple[int, int]]:
    """The start and the end of each part of the file that is not a hole."""
    end = 0
    while end < size:
        try:
            start = os.lseek(fd, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = min(size, os.lseek(fd, start, os.SEEK_HOLE))
        yield start, end


def copy_bytes(source: int, target: int, size: int) -> None:
    """Into an empty file. Holes stay holes."""
    with suppress(OSError):
        fcntl.ioctl(target, _FICLONE, source)
        return
    done = 0
    for done, end in data_ranges(source, size):
        os.lseek(target, done, os.SEEK_SET)
        while done < end and (sent := os.sendfile(target, source, done, end - done)):
            done += sent
    if done < size:
        os.ftruncate(target, size)


def same_bytes(one: str, other: str) -> bool:
    with open(open_regular(one), "rb") as left, open(open_regular(other), "rb") as right:
        fds = left.fileno(), right.fileno()
        size = os.fstat(fds[0]).st_size
        return size == os.fstat(fds[1]).st_size and all(
            os.pread(fds[0], min(_CHUNK, end - at), at) == os.pread(fds[1], min(_CHUNK, end - at), at)
            for start, end in {*data_ranges(fds[0], size), *data_ranges(fds[1], size)}
            for at in range(start, end, _CHUNK)
        )


def copy_to(source: int, blob: str, size: int) -> None:
    target = os.open(blob, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        copy_bytes(source, target, size)
    except OSError:
        os.unlink(blob)
        raise
    finally:
        os.close(target)


def attributes_of(fd: int) -> dict[str, str]:
    """Extended attributes, access lists among them, with their values in hexadecimal."""
    path, found = by_descriptor(fd), {}
    with suppress(OSError):
        for name in os.listxattr(path):
            found[name] = os.getxattr(path, name).hex()
    return found
