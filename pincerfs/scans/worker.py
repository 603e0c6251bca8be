"""A process that takes files apart, so that no file can stall a mount, crash it or use up its memory."""

import json
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from pincerfs.scans.stretch import Stretch
from twin.votes.content.effort import FULL, LONGEST_WAIT, Unscanned
from twin.votes.content.file_kind import file_kind_of
from twin.votes.content.vote import ContentVote

MEMORY = 1536 << 20
IDLE_SECONDS = 30
GRACE_SECONDS = 5
LONGEST_MESSAGE = 1 << 18


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The limit is lower already.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    content = ContentVote(Path(sys.argv[1]) if sys.argv[1] else None)
    mount = socket.socket(fileno=0)
    while True:
        # Nothing handles these signals, so they end this process whatever it is doing.
        signal.alarm(IDLE_SECONDS)
        message, fds, _, _ = socket.recv_fds(mount, LONGEST_MESSAGE, 1)
        if not fds:
            return
        signal.alarm(LONGEST_WAIT + GRACE_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, FULL.seconds + 2 * GRACE_SECONDS)
        places, *span = json.loads(message)
        try:
            stretch = Stretch([file_kind_of(*place) for place in places], *span)
            reply = {"objection": stretch.objection(content, fds[0], FULL)}
        except Unscanned as failure:
            reply = {"failure": str(failure)}
        os.close(fds[0])
        mount.send(json.dumps(reply).encode())
