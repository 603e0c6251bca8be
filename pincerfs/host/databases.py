"""How SQLite marks and locks its files, from its documents on the file format and on locking."""

import fcntl
import os
import struct

SIDE_FILES = ("-wal", "-journal", "-shm")
_MAGIC = b"SQLite format 3\0"
# Every connection that reads, writes or has a WAL open holds a lock on some of these bytes of the main file.
_LOCK_START, _LOCK_BYTES = 0x40000000, 512
_FLOCK = struct.Struct("hhqqi4x")
_EXCLUSIVE = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, _LOCK_START, _LOCK_BYTES, 0)


def main_file_of(path: str) -> str:
    return path.rpartition("-")[0] if path.endswith(SIDE_FILES) else path


def starts_like_database(fd: int) -> bool:
    return os.pread(fd, len(_MAGIC), 0) == _MAGIC


def is_locked(fd: int) -> bool:
    return bool(_FLOCK.unpack(fcntl.fcntl(fd, fcntl.F_OFD_GETLK, _EXCLUSIVE))[0] != fcntl.F_UNLCK)


def try_to_lock(fd: int) -> bool:
    """While `fd` stays open, every connection to this file is told that the database is busy."""
    try:
        fcntl.fcntl(fd, fcntl.F_OFD_SETLK, _EXCLUSIVE)
    except (BlockingIOError, PermissionError):
        return False
    return True


def wait_for_lock(fd: int) -> None:
    fcntl.fcntl(fd, fcntl.F_OFD_SETLKW, _EXCLUSIVE)
