"""Turns on the kernel's cache of directory listings, which halves a warm `find` or `git status`.

libfuse has two flags for it, but pyfuse3 gives `opendir` no way to set them. It does keep the reply in a
private record, and it takes that record from the top of a free list. So we note which record is on top
before each request, and set the flags in it. Nothing is written unless that memory is a live record
which names this very folder; otherwise listings are just not cached.
"""

import ctypes
import re
import struct
import sys

import pyfuse3

_Record = vars(pyfuse3)["_Container"]

# The record begins: references, type, rdev, then libfuse's fuse_file_info; the inode comes after that.
_BITS_AT = 28
_HEAD = struct.Struct("=qQ48xQ16xQ")  # Two places for the inode: fuse_file_info grew in libfuse 3.17.
_KEEP_CACHE = 1 << 2


def cache_readdir_bit(libfuse_version: str) -> int:
    """From 3.14.1 until 3.17.1, libfuse had one more flag before it."""
    version = tuple(map(int, re.findall(r"\d+", libfuse_version)))
    return 1 << (7 if (3, 14, 1) <= version < (3, 17, 1) else 6)


def _libfuse_version() -> str:
    ask = ctypes.CDLL(pyfuse3.__file__).fuse_pkgversion
    ask.restype = ctypes.c_char_p
    return str(ask().decode())


_CACHE_READDIR = cache_readdir_bit(_libfuse_version())

_usable = sys.byteorder == "little" and sys.maxsize > 1 << 32 and _Record.__basicsize__ >= _HEAD.size
_Memory = ctypes.c_ubyte * _HEAD.size
_next_record = 0


def before_request() -> None:
    global _next_record
    _next_record = id(_Record())


def enable(inode: int, keep: bool) -> None:
    """Call from `opendir`, before it first waits."""
    if _usable and _next_record:
        memory = _Memory.from_address(_next_record)
        references, kind, *inodes = _HEAD.unpack_from(memory)
        if references > 0 and kind == id(_Record) and inode in inodes:
            memory[_BITS_AT] |= _CACHE_READDIR | (_KEEP_CACHE if keep else 0)
