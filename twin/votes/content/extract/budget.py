"""Unpacking untrusted bytes within a fixed allowance, so that a bomb costs no more than a long document."""

import zlib

RAW_DEFLATE = -zlib.MAX_WBITS
ZLIB = zlib.MAX_WBITS
GZIP = zlib.MAX_WBITS | 16

PART_BYTES = 2 << 20
TOTAL_BYTES = 8 << 20
_LEAST_CHARGE = 4 << 10
_STEP = 16 << 10


class UnpackBudget:
    """What one file may unpack to. No part gets it all, so a long body cannot crowd out a header."""

    def __init__(self) -> None:
        self._left = TOTAL_BYTES

    @property
    def spent(self) -> bool:
        return self._left <= 0

    def take(self, stored: memoryview) -> bytes:
        part = bytes(stored[: self._room()])
        self._left -= max(len(part), _LEAST_CHARGE)
        return part

    def inflate(self, packed: memoryview, wrapping: int) -> bytes:
        """As much as unpacks of the stream that starts `packed`, which may be cut short or run on."""
        inflater, room = zlib.decompressobj(wrapping), self._room()
        part = bytearray()
        read = 0
        while read < len(packed) and len(part) < room and not inflater.eof:
            try:
                part += inflater.decompress(packed[read : read + _STEP], room - len(part))
            except zlib.error:
                break
            read += _STEP
        self._left -= max(len(part), read - _STEP, _LEAST_CHARGE)
        return bytes(part)

    def _room(self) -> int:
        return max(min(self._left, PART_BYTES), 0)
