"""The format of a prompt's log: a header, then records. A zero in place of a record's kind ends it."""

import json
import os
import stat
import struct
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

LOG_NAME = "log"
MAGIC = b"pincer2\n"
_LATEST_TIME = 2**63 - 1

# An intent is followed by its outcome. If a crash came between them, the disk tells how it ended.
CREATING = 1  # path
CREATED = 2  # state
REMOVING = 3  # state, path
REMOVED = 4  # path
MOVING = 5  # state, old path and new path
EXCHANGING = 6  # the same
MOVED = 7
FAILED = 8  # path
MEETING = 9  # state, path: a name of the file that is about to change
SAVED = 10  # state, JSON
WRITING = 11  # state before a change; overwritten by the next
WRITTEN = 12  # state after it
# These say more about the steps above, and may come anywhere between them.
MARKED = 13  # path and reason
HANDED_OVER = 14  # path of a new folder that is filled behind the journal's back
TAKEN_BACK = 15  # the time at which that ended, and the path
REF_MOVED = 16  # JSON
INDEX_WRITTEN = 17  # JSON
_WITH_STATE = frozenset({CREATED, REMOVING, MOVING, EXCHANGING, MEETING, SAVED, WRITING, WRITTEN})

HEADER = struct.Struct("=8sQQQQI")  # Magic, four counters, the length of the label that follows.
_HEADERS = {MAGIC: HEADER, b"pincer1\n": struct.Struct("=8sQQQI")}
_USUAL_HEADER_BYTES = 512
STATE = struct.Struct("=IqqqQQIII")
LENGTH = struct.Struct("=I")


class State(NamedTuple):
    """What is recorded of an `os.stat_result`, under the same names."""

    st_mode: int
    st_size: int
    st_mtime_ns: int
    st_ctime_ns: int
    st_dev: int
    st_ino: int
    st_nlink: int
    st_uid: int
    st_gid: int

    @classmethod
    def of(cls, status: os.stat_result) -> "State":
        mode, size, mtime, *rest = _fields_of(status)
        return cls(mode, size, max(-_LATEST_TIME, min(mtime, _LATEST_TIME)), *rest)


def fingerprint(status: os.stat_result | State) -> tuple[int, ...]:
    """Differs once somebody changes the file. Leaves out what renaming, linking and restoring disturb."""
    mode = status.st_mode
    return (mode,) if stat.S_ISDIR(mode) else (mode, status.st_size, status.st_mtime_ns)


_fields_of = attrgetter(*State._fields)


def packed(status: os.stat_result) -> bytes:
    try:
        return STATE.pack(*_fields_of(status))
    except struct.error:
        return STATE.pack(*State.of(status))


class Header(NamedTuple):
    label: dict[str, Any]
    last_ns: int
    """When the prompt last changed anything, by the wall clock."""
    saved_bytes: int
    unrecorded: int
    """How many steps found no room in the log."""
    turn: int = 0
    """See `JournalClock`."""


def read_header(fd: int) -> tuple[Header, int]:
    """Also where the records start. Raises ValueError if this is not a log of ours."""
    start = os.pread(fd, _USUAL_HEADER_BYTES, 0)
    layout = _HEADERS.get(start[: len(MAGIC)])
    if not layout or len(start) < layout.size:
        raise ValueError("not a log")
    _, *counters, length = layout.unpack_from(start)
    end = layout.size + length
    label = start[layout.size : end] if end <= len(start) else os.pread(fd, length, layout.size)
    return Header(json.loads(label.decode()), *counters), end


def read_records(folder: Path) -> Iterator[tuple[int, Any, str]]:
    """Each record's kind, its `State` if that kind has one, and its text."""
    try:
        with open(folder / LOG_NAME, "rb", buffering=0) as file:
            _, at = read_header(file.fileno())
            data = file.readall()
    except FileNotFoundError:
        return  # A mount has just dropped it.
    # A live log may have grown under the read, and a power cut may have shortened it.
    with suppress(IndexError, struct.error):
        while kind := data[at]:
            at, state = at + 1, None
            if kind in _WITH_STATE:
                at, state = at + STATE.size, State._make(STATE.unpack_from(data, at))
            start = at + LENGTH.size
            at = start + LENGTH.unpack_from(data, at)[0]
            if at > len(data):
                return
            yield kind, state, data[start:at].decode("utf-8", "surrogateescape")
