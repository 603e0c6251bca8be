"""Verdicts on stretches of files, kept across runs in a table of fixed size that all mounts share.

A key is a hash of all that a verdict rests on: the file's identity and change time, which nobody can set,
its places, the stretch and the scanner's edition. So nothing ever needs to be dropped or locked. A slot
that is overwritten, torn or lost only costs a scan.
"""

import os
import time
import weakref
import zlib
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from pincerfs.host.atomic import write_atomically
from pincerfs.host.disk import CLOCK_TICK_NS
from pincerfs.scans.stretch import Stretch

_SLOT = 16
_BUCKET = 16 * _SLOT
_BUCKETS = 1 << 17  # 32 MB at most, for two million verdicts.
_FREE = bytes(_SLOT)
_COARSE_TICK_NS = 2_000_000_000


class KeptVerdicts:
    def __init__(self, cache: Path | None, edition: int) -> None:
        self._edition = edition
        self._reasons = (cache or Path()) / "reasons"
        self._fd = -1
        if cache:
            with suppress(OSError):
                self._reasons.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._fd = os.open(cache / "verdicts", os.O_RDWR | os.O_CREAT, 0o600)
                weakref.finalize(self, os.close, self._fd)

    def key(self, status: os.stat_result, stretch: Stretch) -> bytes:
        file = (status.st_dev, status.st_ino, status.st_ctime_ns, status.st_mtime_ns)
        places = [(kind.path, kind.dependency, kind.tracked) for kind in stretch.kinds]
        return blake2b(ascii((self._edition, file, stretch[1:], places)).encode(), digest_size=32).digest()

    def get(self, key: bytes) -> str | None:
        """A clean verdict is the key's first 16 bytes; an objection, the next 12 and its reason's number."""
        try:
            bucket = os.pread(self._fd, _BUCKET, _bucket_of(key))
            if key[:16] in bucket:
                return ""
            at = bucket.find(key[16:28])
            return (self._reasons / bucket[at + 12 : at + 16].hex()).read_text() or None if at >= 0 else None
        except (OSError, ValueError):
            return None

    def add(self, key: bytes, objection: str) -> None:
        try:
            slot, start = key[:16], _bucket_of(key)
            if objection:
                number = zlib.crc32(objection.encode()).to_bytes(4)
                write_atomically(self._reasons / number.hex(), objection.encode(), durable=False)
                slot = key[16:28] + number
            bucket = os.pread(self._fd, _BUCKET, start).ljust(_BUCKET, b"\0")
            free = bucket.find(_FREE)
            os.pwrite(self._fd, slot, start + (-(-free // _SLOT) if free >= 0 else key[31]) % 16 * _SLOT)
        except OSError:
            pass


def _bucket_of(key: bytes) -> int:
    return int.from_bytes(key[28:31]) % _BUCKETS * _BUCKET


def has_settled(status: os.stat_result) -> bool:
    """A second change within one tick of the filesystem's clock would leave the change time as it is."""
    tick = CLOCK_TICK_NS if status.st_ctime_ns % 10_000_000 else _COARSE_TICK_NS
    return time.time_ns() - status.st_ctime_ns > tick
