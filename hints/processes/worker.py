"""A child process that answers one request after another, so that only the first pays for its start."""

import json
import marshal
import os
import select
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from pincerfs.host import programs

PATIENCE_SECONDS = 50
COMPLAINT_BYTES = 300


class WorkerFailure(Exception):
    """The message is for the user's log, never for the agent."""


class Worker:
    """For a `with` block. After a failure, the next call starts a new process."""

    def __init__(self, command: Callable[[], Sequence[str]], environment: Mapping[str, str] = {}) -> None:
        self._command, self._environment = command, environment
        self._process: programs.Process | None = None
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns at once. A sandbox dies with the thread that started it, so call this from the main one."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), programs.PIPE)
            environment = {**os.environ, **self._environment}
            self._process = programs.start(self._command(), bufsize=0, env=environment, **pipes)

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with self._turn, process:
                pass

    async def call(self, *request: Any, most_bytes: int) -> Any:
        import trio

        self.start()
        assert self._process
        message = marshal.dumps(request)
        return await trio.to_thread.run_sync(
            self._exchange, self._process, message, most_bytes, abandon_on_cancel=True
        )

    def _exchange(self, process: programs.Process, message: bytes, most_bytes: int) -> Any:
        with self._turn:
            try:
                return json.loads(_reply_to(process, len(message).to_bytes(8) + message, most_bytes))
            except (WorkerFailure, OSError, ValueError) as failure:
                process.kill()
                process.wait()
                raise WorkerFailure(str(failure)) from None


def _reply_to(process: programs.Process, message: bytes, most_bytes: int) -> bytearray:
    assert process.stdin and process.stdout and process.stderr
    sending, receiving, complaining = (
        pipe.fileno() for pipe in (process.stdin, process.stdout, process.stderr)
    )
    os.set_blocking(sending, False)
    poll = select.poll()
    for fd, event in ((complaining, select.POLLIN), (receiving, select.POLLIN), (sending, select.POLLOUT)):
        poll.register(fd, event)
    unsent, reply, complaint = memoryview(message), bytearray(), b""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not reply.endswith(b"\n"):
        ready = dict(poll.poll(max(deadline - time.monotonic(), 0) * 1000))
        if time.monotonic() > deadline:
            raise WorkerFailure(f"it gave no answer in {PATIENCE_SECONDS} s")
        if complaining in ready:
            complaint = (complaint + os.read(complaining, 1 << 16))[-COMPLAINT_BYTES:]
        if sending in ready:
            with suppress(BlockingIOError, BrokenPipeError):
                unsent = unsent[os.write(sending, unsent) :]
            if not unsent:
                poll.unregister(sending)
        if receiving in ready:
            if not (chunk := os.read(receiving, 1 << 20)):
                last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
                raise WorkerFailure(f"it ended{last_line and ' with '}{last_line}")
            reply += chunk
            if len(reply) > most_bytes:
                raise WorkerFailure(f"it wrote more than {most_bytes} bytes")
    return reply
