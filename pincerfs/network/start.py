"""Starting and ending a gate. Light to import: the gate loads the rest while the command starts."""

import gc
import os
import select
import signal
import socket
from contextlib import suppress
from typing import NoReturn

from pincerfs.network.namespace.entrances import Entrances
from pincerfs.network.namespace.sockets import close_all_but
from pincerfs.network.terms import NetworkTerms
from twin.errors import Problem

_REDIRECTS, _CHOSEN_PORTS = b"redirects", b"chosen ports"
# Unless it connects at once, the command has the processors to itself for so long.
_HEAD_START_SECONDS = 0.15


class GateProcess:
    """The gate of the network namespace of process `pid`. It ends with its parent."""

    def __init__(self, pid: int, terms: NetworkTerms) -> None:
        self._line, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.failed = False
        """Known once it is stopped: it had ended by itself."""
        self.pid = os.fork()
        if not self.pid:
            _be_gate(far_end, pid, terms)
        far_end.close()
        report = self._line.recv(1024)
        self.redirects = report == _REDIRECTS
        if report not in (_REDIRECTS, _CHOSEN_PORTS):
            self.stop()
            cause = report.decode() or "its process ended"
            raise Problem(
                f"the network gate cannot start ({cause}); run `mountctl doctor`, or use --network off"
            )

    def stop(self) -> None:
        if self.pid:
            self.failed = bool(select.select([self._line], [], [], 0)[0])
            self._line.close()
            # Not waited for: the kernel takes 8 ms to close its netfilter socket.
            os.kill(self.pid, signal.SIGKILL)
            self.pid = 0


def _be_gate(parent: socket.socket, pid: int, terms: NetworkTerms) -> NoReturn:
    try:
        _leave_parent(parent.fileno())
        try:
            entrances = Entrances(pid, terms)
        except OSError as error:
            parent.send(str(error.strerror or error).encode())
            raise
        parent.send(_REDIRECTS if entrances.redirects else _CHOSEN_PORTS)
        select.select([entrances.resolver, *entrances.listeners], [], [], _HEAD_START_SECONDS)
        from pincerfs.network.gate.main import serve

        serve(entrances, terms, parent)
    finally:
        os._exit(0)


def _leave_parent(keep: int) -> None:
    """Out of reach of Ctrl-C, and holding no terminal or pipe that somebody waits on."""
    # An object that came through the fork must never close a number that is reused here.
    gc.freeze()
    os.setsid()
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in {0, 1, 2} - {keep}:
        os.dup2(nowhere, fd)
    close_all_but(keep)
    with suppress(OSError), open("/proc/self/comm", "w") as name:
        name.write("pincerfs-gate")
