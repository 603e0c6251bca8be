"""A pack as the agent reads it: with zeros in place of each closed blob, and of each delta on one."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from pincerfs.git.closed.files import Closed
from pincerfs.git.history.scan.checking import STRETCH, HistoryChecker, PackedBlob, PackFile
from pincerfs.git.history.scan.repository import RepositoryHistory
from pincerfs.git.history.verdicts import BlobVerdicts

_SURVEYED_AT_ONCE = 16 * STRETCH
# git fails on it even when it wants only the size. Zeros alone would pass for an empty file in a diff.
_DELTA_ON_NOTHING = b"\x60"


class Withheld(NamedTuple):
    history: RepositoryHistory
    pack: str
    start: int


@dataclass(frozen=True)
class ServedPack:
    """Called like `os.pread`. While two are equal, the kernel may keep the pages that it has."""

    path: str
    id: int
    own: bool
    histories: tuple[BlobVerdicts, ...]
    """Of each git directory that the pack has been in."""
    renewed: Callable[[BlobVerdicts], BlobVerdicts]
    """The rules may change during a read."""
    withheld: Callable[[str, Withheld], None]

    async def __call__(self, fd: int, size: int, low: int) -> bytes:
        while True:
            now = replace(self, histories=tuple(map(self.renewed, self.histories)))
            data = await now._read(fd, size, low)
            if now.histories == tuple(map(self.renewed, self.histories)):
                return data

    async def _read(self, fd: int, size: int, low: int) -> bytes:
        data = bytearray(os.pread(fd, size, low))
        high = low + len(data)
        blobs, closed = await self._judged(fd, low, high) if data else ([], {})
        zeroed = {blob.start for blob in blobs if blob.oid in closed}
        while more := {blob.start for blob in blobs if blob.base in zeroed} - zeroed:
            zeroed |= more
        for blob in blobs:
            start, stop = max(blob.start, low), min(blob.stop, high)
            if blob.start in zeroed and start < stop:
                head = _DELTA_ON_NOTHING if start == blob.start else b""
                data[start - low : stop - low] = head.ljust(stop - start, b"\0")
                self.withheld(blob.oid.hex(), Withheld(self.histories[0].history, self.path, blob.start))
        return bytes(data)

    async def closed_blobs(self, fd: int, *, any_will_do: bool = False) -> list[Closed]:
        """It may have to wait until all of the pack has been checked."""
        found: list[Closed] = []
        for low in range(0, os.fstat(fd).st_size, _SURVEYED_AT_ONCE):
            found += (await self._judged(fd, low, low + _SURVEYED_AT_ONCE))[1].values()
            if found and any_will_do:
                break
        return found

    async def _judged(self, fd: int, low: int, high: int) -> tuple[list[PackedBlob], dict[bytes, Closed]]:
        file, first = PackFile(self.path, fd, self.id), self.histories[0]
        blobs = await first.history.check(HistoryChecker.blobs, file, low, high)
        closed: dict[bytes, Closed] = {}
        unknown = {blob.oid for blob in blobs}
        for each in self.histories if blobs else ():
            for oid, versions in (await each.history.packed_versions(file, blobs)).items():
                if versions:
                    unknown.discard(oid)
                    if found := await each.judge(oid, versions, self.own):
                        closed[oid] = found
        if unknown and (found := await first.judge_unreadable(self.path)):
            closed |= dict.fromkeys(unknown, found)
        return blobs, closed
