"""What tells one folder from another, whatever its name. Nothing is written into the folder."""

import ctypes
import os
import struct
from contextlib import suppress
from itertools import islice

_statx = ctypes.CDLL(None).statx
_AT_FDCWD = -100
# No link is followed, and no filesystem is asked afresh: a name may be the mountpoint of one that is stuck.
_FLAGS = 0x100 | 0x4000
_WANT_MTIME, _WANT_INODE, _WANT_BIRTH = 0x40, 0x100, 0x800
_RESULT = struct.Struct("=I28xQ40xqI20xqI132x")
_MOST_LOOKED_AT = 200
_MOST_KEPT = 8


def identity_of(folder: str) -> str:
    """Lasts through renames and reboots. Empty if nothing is there, or the filesystem keeps no birth times.

    An inode number alone passes to the next folder that is made, and a device number may change at boot.
    """
    filled, inode, seconds, nanoseconds, *_ = _status(folder)
    return f"{inode}-{seconds}.{nanoseconds:09}" if filled & _WANT_BIRTH and seconds else ""


def exists(path: str) -> bool:
    return bool(_status(path)[0])


def renamed_to(identity: str, old: str) -> str | None:
    """The folder's new name, if that lies beside the old one."""
    inode = identity.partition("-")[0]
    with suppress(OSError), os.scandir(os.path.dirname(old)) as entries:
        for entry in entries:
            if str(entry.inode()) == inode and identity_of(entry.path) == identity:
                return entry.path
    return None


def oldest_entries(folder: str) -> dict[str, int]:
    """Names in the folder with their exact times, which a move to another disk keeps."""
    times = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, _MOST_LOOKED_AT):
            times.append((_mtime_ns(entry.path), entry.name))
    # Whole seconds come from an archive, and every folder unpacked from it has them.
    return {name: time for time, name in sorted(pair for pair in times if pair[0] % 10**9)[:_MOST_KEPT]}


def still_holds(folder: str, entries: dict[str, int]) -> bool:
    """Does it have at least half of what `oldest_entries` once found?"""
    same = sum(_mtime_ns(f"{folder}/{name}") == time for name, time in entries.items())
    return 0 < len(entries) <= 2 * same


def _mtime_ns(path: str) -> int:
    *_, seconds, nanoseconds = _status(path)
    return seconds * 10**9 + nanoseconds


def _status(path: str) -> tuple[int, ...]:
    """What is filled in, the inode, and the times of birth and of the last change. Zeros on failure."""
    result = ctypes.create_string_buffer(_RESULT.size)
    _statx(_AT_FDCWD, os.fsencode(path), _FLAGS, _WANT_MTIME | _WANT_INODE | _WANT_BIRTH, result)
    return _RESULT.unpack(result)
