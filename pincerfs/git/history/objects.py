"""git's two ways of storing an object, read with no trust: an agent can rewrite any of these files.

An object counts only if its bytes hash to its id and fill their place exactly, so a forged index cannot
pass one object off as another, or hide bytes between two. dulwich's own readers map the files, which would
kill the mount when one is truncated, and unpack without a bound.
"""

import hashlib
import os
import struct
import zlib
from bisect import bisect_left, bisect_right
from contextlib import suppress
from typing import NamedTuple

LARGEST = 256 << 20
HEADER = 12
_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_DELTA_BY_OFFSET, _DELTA_BY_ID = 6, 7
_INDEX_MAGIC = b"\xfftOc\0\0\0\2"
_IDS_START = len(_INDEX_MAGIC) + 256 * 4
_LARGE_OFFSET = 1 << 31
_CACHED_BYTES = 16 << 20


class Damaged(Exception):
    """These bytes are not the object that they should be, or it is too large to check."""


class Unpacked(NamedTuple):
    oid: bytes
    kind: bytes
    body: bytes
    base: int = 0
    """In a pack: where the object starts that this one is a delta on."""


def object_id(kind: bytes, body: bytes, hash_name: str) -> bytes:
    digest = hashlib.new(hash_name, b"%b %d\0" % (kind, len(body)))
    digest.update(body)
    return digest.digest()


def read_loose(fd: int, hash_name: str) -> Unpacked:
    whole = _inflated(os.pread(fd, min(os.fstat(fd).st_size, LARGEST), 0))
    header, _, body = whole.partition(b"\0")
    kind = header.partition(b" ")[0]
    if kind not in _KINDS.values() or header != b"%b %d" % (kind, len(body)):
        raise Damaged
    return Unpacked(object_id(kind, body, hash_name), kind, body)


def as_loose(unpacked: Unpacked) -> bytes:
    return zlib.compress(b"%b %d\0%b" % (unpacked.kind, len(unpacked.body), unpacked.body), 1)


def ids_in(index: bytes, hash_name: str) -> list[bytes]:
    """Those that a pack's index lists, in order."""
    width, count = hashlib.new(hash_name).digest_size, int.from_bytes(index[_IDS_START - 4 : _IDS_START])
    if not index.startswith(_INDEX_MAGIC) or len(index) < _IDS_START + count * (width + 8) + 2 * width:
        raise Damaged
    return [index[start : start + width] for start in range(_IDS_START, _IDS_START + count * width, width)]


def pack_without_contents(oids: list[bytes], hash_name: str) -> tuple[bytes, bytes]:
    """A pack and its index that list these blobs. Any attempt to unpack one fails."""
    entry, oids = b"\x30\0", sorted(oids)
    pack = b"PACK" + struct.pack(">II", 2, len(oids)) + entry * len(oids)
    checksum = hashlib.new(hash_name, pack + b"".join(oids)).digest()
    counts = (bisect_right(oids, first, key=lambda oid: oid[0]) for first in range(256))
    starts = range(HEADER, len(pack), len(entry))
    index = _INDEX_MAGIC + struct.pack(">256I", *counts) + b"".join(oids) + bytes(4 * len(oids))
    index += struct.pack(f">{len(oids)}I", *starts) + checksum
    return pack + checksum, index + hashlib.new(hash_name, index).digest()


class Pack:
    """It keeps no descriptor: each call is given one."""

    def __init__(self, fd: int, index: bytes, hash_name: str) -> None:
        self._hash_name = hash_name
        self._width = width = hashlib.new(hash_name).digest_size
        self._ids = ids_in(index, hash_name)
        self._end = os.fstat(fd).st_size - width
        if self._end < HEADER or os.pread(fd, width, self._end) != index[-2 * width : -width]:
            raise Damaged
        self._offsets = _offsets_in(index, _IDS_START + len(self._ids) * (width + 4), len(self._ids))
        self._starts = sorted({HEADER, *(start for start in self._offsets if HEADER < start < self._end)})
        self._cache: dict[int, Unpacked] = {}
        self._cached_bytes = 0

    def starts_between(self, low: int, high: int) -> list[int]:
        """Of the objects that have a byte in that range."""
        first = max(bisect_right(self._starts, low) - 1, 0)
        return self._starts[first : bisect_left(self._starts, high)] if max(low, HEADER) < self._end else []

    def end_of(self, start: int) -> int:
        following = bisect_right(self._starts, start)
        return self._starts[following] if following < len(self._starts) else self._end

    def unpack(self, fd: int, start: int) -> Unpacked:
        deltas: dict[int, tuple[int, bytes]] = {}
        while (found := self._cache.get(start)) is None:
            number, base, data = self._stored(fd, start)
            if number in _KINDS:
                found = self._verified(start, _KINDS[number], data, 0)
                break
            if not base or start in deltas:
                raise Damaged
            deltas[start], start = (base, data), base
        for start, (base, delta) in reversed(deltas.items()):
            found = self._verified(start, found.kind, _applied(delta, found.body), base)
        return found

    def _stored(self, fd: int, start: int) -> tuple[int, int, bytes]:
        """The number of its kind, its base if it is a delta, and its bytes."""
        raw = os.pread(fd, min(self.end_of(start) - start, LARGEST), start)
        at, base = _after_number(raw, 0), 0
        number = raw[0] >> 4 & 7
        if number == _DELTA_BY_OFFSET:
            distance, end = -1, _after_number(raw, at)
            for byte in raw[at:end]:
                distance = (distance + 1) << 7 | byte & 0x7F
            at, base = end, start - distance
            if base < HEADER:
                raise Damaged
        elif number == _DELTA_BY_ID:
            at, base = at + self._width, self._start_of(raw[at : at + self._width])
        return number, base, _inflated(raw[at:])

    def _start_of(self, oid: bytes) -> int:
        position = bisect_left(self._ids, oid)
        start = self._offsets[position] if self._ids[position : position + 1] == [oid] else 0
        return start if HEADER <= start < self._end else 0

    def _verified(self, start: int, kind: bytes, body: bytes, base: int) -> Unpacked:
        unpacked = Unpacked(object_id(kind, body, self._hash_name), kind, body, base)
        if self._start_of(unpacked.oid) != start:
            raise Damaged
        self._cache[start] = unpacked
        self._cached_bytes += len(body) + 200
        if self._cached_bytes > _CACHED_BYTES:
            self._cache = dict(list(self._cache.items())[len(self._cache) // 2 + 1 :])
            self._cached_bytes = sum(len(each.body) + 200 for each in self._cache.values())
        return unpacked


def _offsets_in(index: bytes, start: int, count: int) -> list[int]:
    """One that does not fit in 31 bits is a position in a further table."""
    large = start + 4 * count
    return [
        offset
        if offset < _LARGE_OFFSET
        else int.from_bytes(index[(at := large + 8 * (offset - _LARGE_OFFSET)) : at + 8])
        for offset in struct.unpack_from(f">{count}I", index, start)
    ]


def _after_number(data: bytes, at: int) -> int:
    """Each byte of a number but the last has its top bit set."""
    for position in range(at, min(at + 10, len(data))):
        if data[position] < 0x80:
            return position + 1
    raise Damaged


def _inflated(stored: bytes) -> bytes:
    stream = zlib.decompressobj()
    with suppress(zlib.error):
        data = stream.decompress(stored, LARGEST)
        if stream.eof and not stream.unused_data:
            return data
    raise Damaged


def _applied(delta: bytes, base: bytes) -> bytes:
    from dulwich.errors import ApplyDeltaError
    from dulwich.pack import apply_delta

    at = _after_number(delta, 0)
    size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(delta[at : _after_number(delta, at)]))
    if size <= LARGEST:
        with suppress(ApplyDeltaError):
            return b"".join(apply_delta(base, delta))
    raise Damaged
