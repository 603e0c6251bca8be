"""Processes that take files apart, so that no file can stall a mount, crash it or use up its memory."""

import json
import os
import resource
import signal
import socket
import sys
import time
from array import array
from contextlib import suppress
from pathlib import Path

import trio

from pincerfs.host import programs
from pincerfs.host.itself import python_running
from pincerfs.scans.stretch import Stretch
from twin.votes.content.effort import FULL, LONGEST_WAIT, TooMuch, Unscanned
from twin.votes.content.file_kind import file_kind_of
from twin.votes.content.vote import ContentVote

MOST_WORKERS = 4
MEMORY = 1536 << 20
IDLE_SECONDS = 30
_GRACE_SECONDS = 5
_LONGEST_MESSAGE = 1 << 18


class _Worker:
    def __init__(self, cache: Path | None) -> None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [*python_running(__name__), str(cache or "")]
            quiet = {"stdout": programs.DEVNULL, "stderr": programs.DEVNULL}
            self._process = programs.start(command, stdin=theirs, start_new_session=True, **quiet)
        self._socket = trio.socket.from_stdlib_socket(ours)
        self.used = time.monotonic()

    async def ask(self, fd: int, stretch: Stretch) -> dict[str, str]:
        places = [(kind.path, kind.tracked, kind.dependency) for kind in stretch.kinds]
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [fd]))
        await self._socket.sendmsg([json.dumps([places, *stretch[1:]]).encode()], [rights])
        reply: dict[str, str] = json.loads(await self._socket.recv(_LONGEST_MESSAGE))
        self.used = time.monotonic()
        return reply

    def stop(self) -> None:
        self._socket.close()
        self._process.kill()


class ScanWorkers:
    """Started when first needed. Each ends by itself when it is idle, or its mount is gone."""

    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._idle: list[_Worker] = []
        self._turns = trio.Semaphore(MOST_WORKERS)

    async def objection(self, fd: int, stretch: Stretch) -> str:
        """Raises `Unscanned`."""
        async with self._turns:
            try:
                reply = await self._ask(await self._available(), fd, stretch)
            except trio.TooSlowError:
                raise TooMuch from None
            except (OSError, ValueError):
                raise Unscanned("its scan ended without a result") from None
        if "failure" in reply:
            raise Unscanned(reply["failure"])
        return reply["objection"]

    async def _available(self) -> _Worker:
        while self._idle:
            if time.monotonic() - (worker := self._idle.pop()).used < IDLE_SECONDS - _GRACE_SECONDS:
                return worker
            worker.stop()
        return await trio.to_thread.run_sync(_Worker, self._cache)

    async def _ask(self, worker: _Worker, fd: int, stretch: Stretch) -> dict[str, str]:
        try:
            with trio.fail_after(LONGEST_WAIT):
                reply = await worker.ask(fd, stretch)
        except BaseException:
            worker.stop()
            raise
        self._idle.append(worker)
        return reply


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The limit is lower already.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    content = ContentVote(Path(sys.argv[1]) if sys.argv[1] else None)
    mount = socket.socket(fileno=0)
    while True:
        # Nothing handles these signals, so they end this process whatever it is doing.
        signal.alarm(IDLE_SECONDS)
        message, fds, _, _ = socket.recv_fds(mount, _LONGEST_MESSAGE, 1)
        if not fds:
            return
        signal.alarm(LONGEST_WAIT + _GRACE_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, FULL.seconds + 2 * _GRACE_SECONDS)
        places, *span = json.loads(message)
        try:
            stretch = Stretch([file_kind_of(*place) for place in places], *span)
            reply = {"objection": stretch.objection(content, fds[0], FULL)}
        except Unscanned as failure:
            reply = {"failure": str(failure)}
        os.close(fds[0])
        mount.send(json.dumps(reply).encode())
