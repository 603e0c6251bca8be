"""The one door for starting a program. It never starts one that an agent could have written.

An activated `.venv/bin` puts the workspace on `PATH`, and an agent can put a `git` or a `diff` there. So
every folder that an agent was ever served is struck from the search paths, ours and our children's.
"""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, CompletedProcess, SubprocessError, TimeoutExpired
from typing import Any

from pincerfs.host.mounts import pincerfs_mountpoints
from pincerfs.host.xdg import state_folder
from twin.errors import Problem
from twin.store.log_reader import workspaces
from twin.store.reading import reading_store

__all__ = ["DEVNULL", "PIPE", "STDOUT", "CompletedProcess", "SubprocessError", "TimeoutExpired"]

Process = subprocess.Popen[bytes]
Command = Sequence[str | os.PathLike[str]]

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT", "PYTHONPATH")
_MOST_LINKS = 40
_served_here: set[str] = set()


def distrust(folder: str) -> None:
    """An agent is about to be served this folder. Libraries search `PATH` too, so ours is mended."""
    _served_here.add(folder)
    for name in _SEARCH_PATHS:
        if name in os.environ:
            os.environ[name] = _trusted_part(name, os.environ[name])


def is_trusted(path: str) -> bool:
    """Could no agent have written this, nor any link on the way to it?"""
    served = _served_here | _served_before(state_folder())
    return os.path.isabs(path) and served.isdisjoint(_places_passed(path))


def find(name: str) -> str | None:
    folders = [""] if "/" in name else os.get_exec_path()
    candidates = (os.path.join(folder, name) for folder in folders)
    # Trust comes first: a look at a mount that is stuck would never return.
    return next((path for path in candidates if is_trusted(path) and shutil.which(path)), None)


def start(command: Command, **options: Any) -> Process:
    """As `subprocess.Popen`. Raises FileNotFoundError if there is no such program that can be trusted."""
    return subprocess.Popen(_resolved(command), **_guarded(options))


def run(command: Command, *, seconds: float | None, **options: Any) -> "CompletedProcess[Any]":
    """To its end, with its output captured and nothing on standard input but `input`."""
    streams = {"stdout": PIPE, "stderr": PIPE} | ({} if "input" in options else {"stdin": DEVNULL})
    return subprocess.run(_resolved(command), timeout=seconds, **_guarded(streams | options))


def start_for_caller(command: Command, **options: Any) -> Process:
    """A command that our own caller spelled out, which they could as well have started themselves."""
    return subprocess.Popen(command, **options)


def _resolved(command: Command) -> list[str]:
    name, *arguments = map(os.fsdecode, command)
    program = name if name == sys.executable else find(name)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, "no such program outside the agents' folders", name)
    return [program, *arguments]


def _guarded(options: dict[str, Any]) -> dict[str, Any]:
    given: Mapping[str, str] = options.get("env", os.environ)
    paths = {name: _trusted_part(name, given[name]) for name in _SEARCH_PATHS if name in given}
    return {"cwd": "/", **options, "env": {**given, **paths}}


def _trusted_part(name: str, search_path: str) -> str:
    trusted = os.pathsep.join(filter(is_trusted, search_path.split(os.pathsep)))
    return trusted or (os.defpath if name == "PATH" else "")


@cache
def _served_before(state: Path) -> frozenset[str]:
    # The private homes lie in the state folder.
    served = {str(state), *pincerfs_mountpoints()}
    # `doctor` must work with a damaged store. No mount starts on one.
    with suppress(sqlite3.Error, Problem), reading_store(state) as sql:
        served.update(workspaces(sql).values())
        served.update(os.fsdecode(path) for (path,) in sql.execute("SELECT path FROM added_roots"))
    return frozenset(served)


def _places_passed(path: str) -> Iterator[str]:
    """Each real folder and link that the kernel would pass, before it is looked at."""
    here, ahead, links = "/", path.split("/")[::-1], 0
    while ahead:
        here = os.path.normpath(os.path.join(here, ahead.pop()))
        yield here
        if links < _MOST_LINKS and os.path.islink(here):
            target, links = os.readlink(here), links + 1
            here = "/" if os.path.isabs(target) else os.path.dirname(here)
            ahead += target.split("/")[::-1]
