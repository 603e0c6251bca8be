"""Telling a refresh of git's index from staging. A mount cannot wait for git, so this reads the bytes."""

import struct
from collections.abc import Iterator
from contextlib import suppress

_HEADER = struct.Struct("!4sII")  # Magic, version, the number of entries.
_MODE, _OBJECT_ID = slice(24, 28), 40
_ID_LENGTHS = (20, 32)
_EXTENDED, _NAME_LENGTH = 0x4000, 0xFFF


def stage_the_same(old: bytes, new: bytes) -> bool:
    """Do two indexes list the same paths, modes, objects and flags? False if that cannot be told."""
    for id_length in _ID_LENGTHS:
        with suppress(ValueError, IndexError, struct.error):
            return list(_entries(old, id_length)) == list(_entries(new, id_length))
    return False


def _entries(index: bytes, id_length: int) -> Iterator[bytes]:
    """Each without the times, size and inode that git notes of its file."""
    magic, version, count = _HEADER.unpack_from(index)
    if magic != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index")
    start, length = _HEADER.size, 0
    for _ in range(count):
        at = start + _OBJECT_ID + id_length
        flags = index[at] << 8 | index[at + 1]
        at += 4 if flags & _EXTENDED else 2
        shared = 0
        if version == 4:  # A name says how much of the one before it to drop.
            dropped, at = _number(index, at)
            shared = length - dropped
        end = index.index(0, at)
        length = shared + end - at
        if shared < 0 or flags & _NAME_LENGTH != min(length, _NAME_LENGTH):
            raise ValueError("not an entry")
        yield index[start + _MODE.start : start + _MODE.stop] + index[start + _OBJECT_ID : end]
        start = end + (1 if version == 4 else 8 - (end - start) % 8)


def _number(index: bytes, start: int) -> tuple[int, int]:
    """Also where it ends."""
    value = -1
    for at in range(start, start + 4):
        value = (value + 1) << 7 | index[at] & 0x7F
        if index[at] < 0x80:
            return value, at + 1
    raise ValueError("no name is that long")
