"""Reading a child's output without trusting it to end, to close its pipes, or to be small."""

import os
import select
import time
from collections.abc import Iterator
from typing import IO

from pincerfs.host import linux, programs

PIPE_BYTES = 1 << 20
"""The most that a pipe can hold."""


def output_of(process: programs.Process, seconds: float | None) -> Iterator[tuple[IO[bytes], bytes]]:
    """Each chunk with its pipe, until the process ends. Raises TimeoutError after `seconds`."""
    pipes = {pipe.fileno(): pipe for pipe in (process.stdout, process.stderr) if pipe}
    ended = linux.pidfd_open(process.pid)
    deadline = None if seconds is None else time.monotonic() + seconds
    poll = select.poll()
    # The end is looked for first, so that all that was written before it shows in the pipes.
    for fd in (ended, *pipes):
        poll.register(fd, select.POLLIN)
    try:
        ready: dict[int, int] = {}
        # Its end is the end, although a child that it left behind may write for ever.
        while ended not in ready:
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise TimeoutError
            ready = dict(poll.poll(left and left * 1000))
            for fd in pipes.keys() & ready.keys():
                if chunk := os.read(fd, PIPE_BYTES):
                    yield pipes[fd], chunk
                else:
                    poll.unregister(fd)
    finally:
        os.close(ended)
