"""A shorter path from the FUSE device to a handler.

pyfuse3 takes a `trio.Lock` and waits for the device before each request: two trips through the
scheduler, which cost several times what a handler does. Its `trio` global is meant to be replaced (its
own asyncio support does so). The stand-in here stays on one task while requests keep coming, and gives
the rest of the program a turn by the clock.
"""

import select
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from types import SimpleNamespace

import pyfuse3
import trio

from pincerfs.fuse import listing_cache

SPIN_SECONDS = 0.00008
# Each wait earns one credit, and we spin only while in credit. So a busy machine soon stops us spinning.
FAILED_SPIN_COST = 8
MOST_CREDIT = 64
TURN_SECONDS = 0.002
# A caller that is killed between our poll and pyfuse3's blocking read takes its request back, and the
# read would hang the whole process. A signal ends it with EINTR, which pyfuse3 retries.
UNSTICK_SECONDS = 0.02
# Each waiting open occupies a task, so the limit must be far above any real number of them.
MAX_TASKS = 20_000

requests_served = 0


class _Lock:
    """Not fair, and no checkpoint: the task that is running takes it again unless its handler waits."""

    def __init__(self) -> None:
        self._held = False
        self._rousing = False
        self._parked = 0
        self._idle = trio.lowlevel.ParkingLot()

    async def __aenter__(self) -> None:
        while self._held:
            self._parked += 1
            await self._idle.park()
            self._parked -= 1
            self._rousing = False
        self._held = True

    async def __aexit__(self, *_: object) -> None:
        global requests_served
        requests_served += 1
        self._held = False
        if not self._rousing and self._parked:
            self._rousing = bool(self._idle.unpark())
        listing_cache.before_request()


class _Device:
    def __init__(self) -> None:
        self._poller = select.poll()
        self._registered = False
        self._turn_ends = 0.0
        self._credit = 0

    async def wait_readable(self, fd: int) -> None:
        now = perf_counter()
        if now > self._turn_ends:
            if not self._registered:
                self._poller.register(fd, select.POLLIN)
                self._registered = True
                _unstick_every(UNSTICK_SECONDS)
            await trio.lowlevel.checkpoint()
            now = perf_counter()
            self._turn_ends = now + TURN_SECONDS
        poll = self._poller.poll
        # Waking from a plain poll is several times quicker than waking through trio.
        if not (poll(0) or self._spin(now + SPIN_SECONDS) or poll(TURN_SECONDS * 1000)):
            _unstick_every(0)
            await trio.lowlevel.wait_readable(fd)
            _unstick_every(UNSTICK_SECONDS)
            self._turn_ends = perf_counter() + TURN_SECONDS

    def _spin(self, deadline: float) -> bool:
        """Saves a wake-up if the caller runs on another core. If it needs this one, it is only delayed."""
        self._credit += 1
        if self._credit <= 0:
            return False
        poll = self._poller.poll
        while perf_counter() < deadline:
            if poll(0):
                self._credit = min(self._credit, MOST_CREDIT)
                return True
        self._credit -= FAILED_SPIN_COST
        return False


def _unstick_every(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, seconds, seconds)


@contextmanager
def _short_loop() -> Iterator[None]:
    lowlevel = SimpleNamespace(**{**vars(trio.lowlevel), "wait_readable": _Device().wait_readable})
    vars(pyfuse3)["trio"] = SimpleNamespace(**{**vars(trio), "Lock": _Lock, "lowlevel": lowlevel})
    signal.signal(signal.SIGALRM, lambda *_: None)
    try:
        yield
    finally:
        _unstick_every(0)
        vars(pyfuse3)["trio"] = trio


async def serve_requests() -> None:
    """Until the filesystem is unmounted, or this is cancelled."""
    with _short_loop():
        await pyfuse3.main(min_tasks=2, max_tasks=MAX_TASKS)
