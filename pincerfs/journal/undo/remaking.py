"""Making one file as it was, with the bytes, owner, mode and time that the journal kept."""

import errno
import os
import stat
from contextlib import suppress

from pincerfs.host.disk import by_descriptor, opened
from pincerfs.journal.copies import (
    attributes_of,
    copy_bytes,
    open_regular,
    space_used,
)
from pincerfs.journal.undo.net_effect import File

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def need_room(path: str, blob: str, present: os.stat_result | None, code: int) -> None:
    """Raises unless the saved file fits where the `present` one is."""
    disk = os.statvfs(os.path.dirname(path))
    free = disk.f_bavail * disk.f_frsize * (code != errno.EDQUOT)
    missing = space_used(os.stat(blob)) - free - (present.st_blocks * 512 if present else 0)
    if not present or (missing > 0 and disk.f_blocks and os.stat(blob).st_size > present.st_size):
        megabytes = max(1, -(-missing // 2**20))
        raise OSError(code, f"no room; free {megabytes:,} MB on the disk that holds it, and undo again")


def write_new(folder: int, name: str, content: bytes, mode: int | None, mtime_ns: int) -> None:
    if mode is not None and stat.S_ISLNK(mode):
        return os.symlink(content, name, dir_fd=folder)
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder), "wb") as file:
        try:
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.write(content)
            file.flush()
            if mtime_ns:
                os.utime(file.fileno(), ns=(mtime_ns, mtime_ns))
        except BaseException:
            os.unlink(name, dir_fd=folder)
            raise


def make(file: File, folder: int, name: str) -> bool:
    """Returns whether the saved file itself had to be used, for lack of room for a copy."""
    assert file.first
    lent = False
    if file.target is not None:
        os.symlink(file.target, name, dir_fd=folder)
    elif file.blob is None:
        os.mknod(name, stat.S_IFMT(file.first.st_mode) | 0o600, dir_fd=folder)
    else:
        try:
            with open(
                os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb"
            ) as target:
                fill(target.fileno(), file.blob)
        except OSError as error:
            if error.errno not in NO_ROOM or os.stat(file.blob).st_dev != os.fstat(folder).st_dev:
                raise
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)
            os.link(file.blob, name, dst_dir_fd=folder)
            lent = True
    with opened(name, os.O_PATH, folder) as fd:
        describe(fd, file)
    return lent


def fill(target: int, blob: str) -> None:
    with open(open_regular(blob), "rb") as source:
        copy_bytes(source.fileno(), target, os.fstat(source.fileno()).st_size)


def describe(fd: int, file: File) -> None:
    """Give it the owner, attributes, mode and time that it had. The first two need not be ours to give."""
    first, now, path = file.first, os.fstat(fd), by_descriptor(fd)
    assert first
    if (now.st_uid, now.st_gid) != (first.st_uid, first.st_gid):
        with suppress(PermissionError):
            os.chown(path, first.st_uid, first.st_gid)
    if file.attributes is not None and (present := attributes_of(fd)) != file.attributes:
        with suppress(OSError):
            os.chmod(path, stat.S_IRWXU)
        for name in present.keys() | file.attributes.keys():
            with suppress(OSError):
                if name in file.attributes:
                    os.setxattr(path, name, bytes.fromhex(file.attributes[name]))
                else:
                    os.removexattr(path, name)
    if not stat.S_ISLNK(first.st_mode) and os.fstat(fd).st_mode != first.st_mode:
        os.chmod(path, stat.S_IMODE(first.st_mode))
    if not stat.S_ISDIR(first.st_mode):
        os.utime(path, ns=(now.st_atime_ns, first.st_mtime_ns))
