"""The mount's side of its scan workers."""

import json
import socket
import time
from array import array
from pathlib import Path

import trio

from pincerfs.host import programs
from pincerfs.host.itself import python_running
from pincerfs.scans.stretch import Stretch
from pincerfs.scans.worker import GRACE_SECONDS, IDLE_SECONDS, LONGEST_MESSAGE
from twin.votes.content.effort import LONGEST_WAIT, TooMuch, Unscanned

MOST_WORKERS = 4


class _Worker:
    def __init__(self, cache: Path | None) -> None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [*python_running("pincerfs.scans.worker"), str(cache or "")]
            quiet = {"stdout": programs.DEVNULL, "stderr": programs.DEVNULL}
            self._process = programs.start(command, stdin=theirs, start_new_session=True, **quiet)
        self._socket = trio.socket.from_stdlib_socket(ours)
        self.used = time.monotonic()

    async def ask(self, fd: int, stretch: Stretch) -> dict[str, str]:
        places = [(kind.path, kind.tracked, kind.dependency) for kind in stretch.kinds]
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [fd]))
        await self._socket.sendmsg([json.dumps([places, *stretch[1:]]).encode()], [rights])
        reply: dict[str, str] = json.loads(await self._socket.recv(LONGEST_MESSAGE))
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
            if time.monotonic() - (worker := self._idle.pop()).used < IDLE_SECONDS - GRACE_SECONDS:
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
