"""The session leader inside the sandbox. It does for the command what a shell does for a job.

The kernel discards Ctrl-Z for a process group whose parent is in another session, and bubblewrap neither
survives Ctrl-C nor says how its child died. So this script stands between the two. It shares the agent's
sandbox and is trusted with nothing. It runs as `python -I -S`, and imports only the standard library.

    leader.py LINE TERMINAL PLACE COMMAND...

It sends STARTED on the socket LINE, then each wait status of the command. It receives one byte an order:
FOREGROUND, BACKGROUND, or a signal to pass on.
"""

import fcntl
import os
import select
import signal
import sys
import termios
import time

STARTED = b"started"
FOREGROUND, BACKGROUND = 200, 201
NO_TERMINAL = -1
# Together less than `run` waits for the sandbox to end.
FINISHING_SECONDS, TIDYING_SECONDS = 0.15, 0.75
# A terminal sends these to a whole job. Any other signal was meant for the one process.
JOB_SIGNALS = {signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGCONT, signal.SIGWINCH}


def become(command: list[str], terminal: int, place: int) -> None:
    os.setpgid(0, 0)
    if place == FOREGROUND:
        os.tcsetpgrp(terminal, os.getpid())
    # Undo what Python did at start-up: it ignores two signals, and may have added LC_CTYPE.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    with open("/proc/self/environ", "rb") as file:
        environment = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        cause = "no such command in the sandbox" if missing else error.strerror
        print(f"mountctl: {command[0]!r}: {cause}", file=sys.stderr, flush=True)
        os._exit(127 if missing else 126)


def obey(order: int, child: int, terminal: int) -> None:
    try:
        if order in (FOREGROUND, BACKGROUND):
            os.tcsetpgrp(terminal, child if order == FOREGROUND else os.getpid())
        elif order in JOB_SIGNALS:
            os.killpg(os.getpgid(child), order)
        else:
            os.kill(child, order)
    except OSError:
        pass  # The command has just ended, or its terminal has.


def end_the_rest() -> None:
    """The kernel kills what is left when we go. A detached git must first get to remove its lock."""
    # Only the first process of a sandbox can signal all others without reaching the host's.
    if os.getpid() == 1 and not all_end_within(FINISHING_SECONDS):
        os.kill(-1, signal.SIGTERM)
        all_end_within(TIDYING_SECONDS)


def all_end_within(seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.005)
        except ChildProcessError:
            return True
    return False


def lead(line: int, terminal: int, place: int, command: list[str]) -> None:
    os.set_inheritable(line, False)
    if os.getsid(0) != os.getpid():
        os.setsid()
    if terminal != NO_TERMINAL:
        os.set_inheritable(terminal, False)
        fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    signal.pthread_sigmask(signal.SIG_BLOCK, {*JOB_SIGNALS, signal.SIGTERM, signal.SIGTTIN, signal.SIGTTOU})
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    os.write(line, STARTED)
    if (child := os.fork()) == 0:
        become(command, terminal, place)

    while True:
        if line in select.select([line, woken], [], [])[0]:
            if not (order := os.read(line, 1)):
                return obey(signal.SIGKILL, child, terminal)
            obey(order[0], child, terminal)
            continue
        os.read(woken, 1 << 16)
        while (changed := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
            if changed[0] == child:
                os.write(line, b"%d" % changed[1])
                if not os.WIFSTOPPED(changed[1]):
                    end_the_rest()
                    os._exit(0)


if __name__ == "__main__":
    lead(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
