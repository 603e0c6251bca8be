"""Gets the verdict on a stretch by the cheapest means that keep the mount answering.

First a verdict that was kept. Then a scan on the spot, if it is short and plain. Then one in a thread, since
the scanner lets other threads run. Whatever needs more than a little Python goes to a worker process.
"""

import os
from contextlib import suppress
from functools import cached_property

import trio

from pincerfs.host import disk
from pincerfs.scans.pool import ScanWorkers
from pincerfs.scans.stretch import Stretch
from pincerfs.scans.verdicts import KeptVerdicts, has_settled
from twin.votes.content.effort import BRIEF, INSTANT, TooMuch, Unscanned
from twin.votes.content.vote import ContentVote, unchecked

LONGEST_ON_THE_SPOT = 256 << 10


class ScanScheduler:
    def __init__(self, content: ContentVote) -> None:
        self._content = content
        self._workers = ScanWorkers(content.cache)
        self._threads = trio.CapacityLimiter(2)
        self._under_way: dict[bytes, trio.Event] = {}

    @cached_property
    def _kept(self) -> KeptVerdicts:
        return KeptVerdicts(self._content.cache, self._content.edition)

    async def objection(self, fd: int, status: os.stat_result, stretch: Stretch) -> str:
        """`fd` is open for reading. A scan that fails is an objection, and is not kept."""
        key = self._kept.key(status, stretch)
        if key in self._under_way:
            await self._under_way[key].wait()
        objection = self._kept.get(key)
        if objection is None:
            settled = has_settled(status)
            try:
                objection = self._on_the_spot(fd, stretch)
                if objection is None:
                    objection = await self._elsewhere(key, fd, stretch)
            except Unscanned as failure:
                return unchecked(failure)
            # A file that changed meanwhile has another key by now, so this verdict is never found for it.
            if settled:
                self._kept.add(key, objection)
        return objection

    def _on_the_spot(self, fd: int, stretch: Stretch) -> str | None:
        try:
            return (
                stretch.objection(self._content, fd, INSTANT)
                if stretch.length <= LONGEST_ON_THE_SPOT
                else None
            )
        except TooMuch:
            return None

    async def _elsewhere(self, key: bytes, fd: int, stretch: Stretch) -> str:
        done = self._under_way[key] = trio.Event()
        try:
            # The caller's descriptor may be closed while we wait, and its number given to another file.
            with open(disk.by_descriptor(fd), "rb", buffering=0) as file:
                with suppress(TooMuch):
                    return await trio.to_thread.run_sync(
                        stretch.objection, self._content, file.fileno(), BRIEF, limiter=self._threads
                    )
                return await self._workers.objection(file.fileno(), stretch)
        finally:
            self._under_way.pop(key, None)
            done.set()
