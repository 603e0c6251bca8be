"""`run`'s side of the terminal. The command gets a private one, and all between the two passes here."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import NoReturn

from mountctl.client.connection import LiveMount
from mountctl.terminal.job import Job, Spawn, Stdio
from mountctl.terminal.real_tty import Terminal, has_terminal

__all__ = ["Stdio", "attend", "has_terminal", "leave"]


def attend(
    spawn: Spawn, mount: LiveMount, *, prompts: bool, ask: bool, new_task_commands: Sequence[str]
) -> int:
    """Run a command to its end, and return the status to `leave` with.

    `prompts`: the command has a prompt hook. `ask`: the mount's questions are put on the terminal.
    """
    if not has_terminal():
        with closing(Job(spawn)) as job:
            return job.wait()

    from mountctl.terminal.mount_link import Link
    from mountctl.terminal.relay import Relay

    with closing(Terminal()) as terminal, closing(Link(mount, ask=ask, prompts=prompts)) as link:
        capture = None
        if prompts:
            from mountctl.terminal.prompts.capture import PromptCapture

            capture = PromptCapture(link, new_task_commands)
        with closing(Relay(terminal, link, capture, spawn)) as relay:
            return relay.run()


def leave(status: int) -> NoReturn:
    """Exit. A negative status is a signal to die by: a shell ends its loop only if Ctrl-C killed us."""
    if status < 0:
        sys.stdout.flush()
        signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(128 - status if status < 0 else status)
