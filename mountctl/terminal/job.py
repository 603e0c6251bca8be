"""The sandboxed command as `run` sees it: signals go in through its leader, stops and the end come out."""

import os
import select
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from mountctl.inside import leader
from pincerfs.host import programs

NEVER_STARTED = 125
ENDING_SECONDS = 1.0
FATAL_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
STOP_SIGNALS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


class Stdio(NamedTuple):
    """What to give `Popen`, along with `start_new_session=True`. None leaves a pipe or a file as it is."""

    stdin: int | None
    stdout: int | None
    stderr: int | None
    pass_fds: tuple[int, ...]
    leader: tuple[str, ...]
    """Goes right before the command, inside the sandbox."""


Spawn = Callable[[Stdio], programs.Process]


class Signals:
    """The signals sent to this process, as something to poll."""

    def __init__(self) -> None:
        self._woken, self._wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        self._earlier = {
            number: signal.signal(number, lambda *_: None)
            for number in (*FATAL_SIGNALS, signal.SIGTSTP, signal.SIGCONT, signal.SIGWINCH)
            # What `nohup` ignores stays ignored, and the command inherits that.
            if signal.getsignal(number) is not signal.SIG_IGN
        }

    def fileno(self) -> int:
        return self._woken

    def received(self) -> list[int]:
        return [number for number in os.read(self._woken, 256) if number in self._earlier]

    def close(self) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(-1)
        os.close(self._woken)
        os.close(self._wake)


class Job:
    def __init__(self, spawn: Spawn, terminal: int | None = None, foreground: bool = False) -> None:
        self.status: int | None = None
        """Once it has ended: its exit status, or minus the signal that the user ended it with."""
        self.from_user: set[int] = set()
        """The signals that the user sent or typed."""
        self.signals = Signals()
        self._started = False
        self._line, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far_end:
            passed = (far_end.fileno(), leader.NO_TERMINAL if terminal is None else terminal)
            place = leader.FOREGROUND if foreground else leader.BACKGROUND
            stdin, stdout, stderr = (terminal if os.isatty(fd) else None for fd in range(3))
            script = (sys.executable, "-I", "-S", leader.__file__, *map(str, (*passed, place)))
            self._process = spawn(Stdio(stdin, stdout, stderr, tuple(fd for fd in passed if fd >= 0), script))

    def fileno(self) -> int:
        return self._line.fileno()

    def send(self, order: int) -> None:
        with suppress(OSError):
            self._line.send(bytes([order]), socket.MSG_DONTWAIT)

    def forward(self, number: int) -> None:
        self.from_user.add(number)
        self.send(number)

    def listen(self) -> int | None:
        """Take the leader's next report. Returns the signal that stopped the command, if that is the news."""
        try:
            report = self._line.recv(8)
        except ConnectionResetError:
            return None  # It left an order unread. Its last report comes next.
        if report == leader.STARTED:
            self._started = True
        elif not report.isdigit():
            self.status = 128 + signal.SIGKILL if self._started else NEVER_STARTED
        elif os.WIFSTOPPED(status := int(report)):
            return os.WSTOPSIG(status) if os.WSTOPSIG(status) in STOP_SIGNALS else None
        elif not os.WIFSIGNALED(status):
            self.status = os.WEXITSTATUS(status)
        else:
            # Dying by a crash's signal ourselves would only leave a misleading core dump.
            number = os.WTERMSIG(status)
            self.status = -number if number in self.from_user - {signal.SIGQUIT} else 128 + number
        return None

    def wait(self) -> int:
        """With no terminal to relay: pass signals on until the command ends."""
        while self.status is None:
            if self.signals.fileno() in select.select([self.fileno(), self.signals.fileno()], [], [])[0]:
                for number in self.signals.received():
                    self.forward(number)
            elif self.listen() and signal.SIGTSTP in self.from_user:
                self.from_user.remove(signal.SIGTSTP)
                stop(os.getpid(), signal.SIGTSTP)
                self.send(signal.SIGCONT)
        return self.status

    def close(self) -> None:
        self._line.close()
        try:
            self._process.wait(ENDING_SECONDS)
        except programs.TimeoutExpired:
            # The agent could forge its leader's last report and stay. Bubblewrap takes everything with it.
            self._process.kill()
            self._process.wait()
        self.signals.close()


def stop(pid: int, number: int) -> None:
    """Stop this process (with pid 0, its whole job) as the signal would have. Returns once continued."""
    caught = {each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGTSTP, signal.SIGCONT)}
    os.kill(pid, number)
    for each, handler in caught.items():
        signal.signal(each, handler)
