"""Who is behind a request. A program can call itself anything, so this may only ever narrow."""

import os
import re
import signal
from time import monotonic
from typing import NamedTuple

_SEARCH_TOOLS = frozenset({"rg", "ripgrep", "ag", "ack", "ugrep", "ug", "rgrep", "sift", "pt"})
_GREPS = frozenset({"grep", "egrep", "fgrep"})
_RECURSIVE = re.compile(r"-[a-zA-Z0-9]*[rR][a-zA-Z0-9]*|--(dereference-)?recursive|(--directories=)?recurse")
_SWEEPERS = frozenset({"xargs", "find"})
_FRESH_SECONDS = 0.1

# Others, such as SIGCHLD, arrive in the ordinary course of things, and programs do not expect EINTR.
_ENDING = (signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_ENDING_MASK = sum(1 << (number - 1) for number in _ENDING)
_SIGNAL_MASKS = re.compile(rb"SigPnd:\s(\w+)\nShdPnd:\s(\w+)\nSigBlk:\s(\w+)")


class Caller(NamedTuple):
    program: str = ""
    searching: bool = False


def _proc(pid: int, name: str, limit: int = 8192) -> bytes:
    try:
        fd = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
        try:
            return os.read(fd, limit)
        finally:
            os.close(fd)
    except OSError:
        return b""


def shells_folder(pid: int) -> str:
    """Where it was started, if a shell started it."""
    found = re.search(rb"(?:^|\0)PWD=([^\0]*)", _proc(pid, "environ", 1 << 17))
    return os.fsdecode(found[1]) if found else ""


def command_of(pid: int) -> tuple[str, list[str]]:
    first, *arguments = os.fsdecode(_proc(pid, "cmdline")).split("\0")
    return os.path.basename(first)[:64], arguments


def _parent(pid: int) -> int:
    fields = _proc(pid, "stat").rpartition(b")")[2].split()
    return int(fields[1]) if fields else 0


def process_of(thread: int) -> int:
    process = re.search(rb"\nTgid:\s(\d+)", _proc(thread, "status"))
    return int(process[1]) if process else thread


def identify(pid: int) -> Caller:
    program, arguments = command_of(pid)
    if program in _GREPS:
        searching = any(map(_RECURSIVE.fullmatch, arguments)) or command_of(_parent(pid))[0] in _SWEEPERS
    else:
        searching = (
            program in _SEARCH_TOOLS
            or arguments[:1] == ["--ripgrep"]
            or (program == "git" and "grep" in arguments[:6])
        )
    return Caller(program, searching)


class RecentCallers:
    """Good enough for the log. Before a question, `identify` again: the process may have exec'd."""

    def __init__(self) -> None:
        self._known: dict[int, Caller] = {}
        self._expires = 0.0

    def __getitem__(self, pid: int) -> Caller:
        if (now := monotonic()) > self._expires:
            self._known.clear()
            self._expires = now + _FRESH_SECONDS
        caller = self._known.get(pid)
        if caller is None:
            caller = self._known[pid] = identify(pid)
        return caller


def interrupted(pid: int) -> bool:
    """pyfuse3 passes on no interrupts, and a waiting caller cannot die until it has a reply."""
    masks = _SIGNAL_MASKS.search(_proc(pid, "status"))
    if masks is None:
        return False
    own, shared, blocked = (int(mask, 16) for mask in masks.groups())
    return bool((own | shared) & ~blocked & _ENDING_MASK)
