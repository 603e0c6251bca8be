"""Reading a child's output without trusting it to end, to close its pipe, or to be small."""

import os
import select
import subprocess
import time
from collections.abc import Iterator

CHUNK_BYTES = 1 << 16
PIPE_BYTES = 1 << 20
"""The most that a pipe can still hold when its writer ends."""


def output_of(process: subprocess.Popen[bytes], seconds: float | None) -> Iterator[bytes]:
    """Chunks of standard output until the process ends. Raises TimeoutError after `seconds`."""
    assert process.stdout
    pipe, ended = process.stdout.fileno(), os.pidfd_open(process.pid)
    deadline = None if seconds is None else time.monotonic() + seconds
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    poll.register(ended, select.POLLIN)
    try:
        while True:
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise TimeoutError
            ready = dict(poll.poll(left and left * 1000))
            if ended in ready:
                # One last read, since a child that it left behind may write for ever.
                yield os.read(pipe, PIPE_BYTES) if pipe in ready else b""
                return
            if pipe in ready:
                if chunk := os.read(pipe, CHUNK_BYTES):
                    yield chunk
                else:
                    poll.unregister(pipe)
    finally:
        os.close(ended)
