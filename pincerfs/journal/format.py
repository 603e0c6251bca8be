"""The format of a task's log, and appending to it.

The log is a shared mapping. Appending is a memory copy, and the kernel keeps it if the process is killed.
A record's first byte is written last, and zero ends the log, so no record is ever seen half-written.
"""

import errno
import fcntl
import json
import mmap
import os
import stat
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

LOG_NAME = "log"
MAGIC = b"pincer1\n"
MOST_LOG_BYTES = 256 << 20
_FIRST_WINDOW, _LARGEST_WINDOW = 64 << 10, 1 << 20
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
_WITH_STATE = frozenset({CREATED, REMOVING, MOVING, EXCHANGING, MEETING, SAVED, WRITING, WRITTEN})

_HEADER = struct.Struct("=8sQQQI")  # Magic, three counters, the length of the label that follows.
_LAST, _SAVED_BYTES, _UNRECORDED = 1, 2, 3
_STATE = struct.Struct("=IqqqQQIII")
_LENGTH = struct.Struct("=I")
_NO_TEXT = _LENGTH.pack(0)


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


def _packed(status: os.stat_result) -> bytes:
    try:
        return _STATE.pack(*_fields_of(status))
    except struct.error:
        return _STATE.pack(*State.of(status))


class Header(NamedTuple):
    last_ns: int
    """When the task last changed anything."""
    saved_bytes: int
    unrecorded: int
    """How many steps found no room in the log."""
    label: dict[str, Any]


def read_header(fd: int) -> tuple[Header, int]:
    """Also where the records start. Raises ValueError if this is not a log of ours."""
    start = os.pread(fd, _HEADER.size, 0).ljust(_HEADER.size, b"\0")
    magic, last_ns, saved_bytes, unrecorded, length = _HEADER.unpack(start)
    if magic != MAGIC:
        raise ValueError("not a log")
    label = json.loads(os.pread(fd, length, _HEADER.size))
    return Header(last_ns, saved_bytes, unrecorded, label), _HEADER.size + length


def read_records(folder: Path) -> Iterator[tuple[int, Any, str]]:
    """Each record's kind, its `State` if that kind has one, and its text."""
    with open(folder / LOG_NAME, "rb", buffering=0) as file:
        _, at = read_header(file.fileno())
        data = file.readall()
    # A live log may have grown under the read, and a power cut may have shortened it.
    with suppress(IndexError, struct.error):
        while kind := data[at]:
            at, state = at + 1, None
            if kind in _WITH_STATE:
                at, state = at + _STATE.size, State._make(_STATE.unpack_from(data, at))
            start = at + _LENGTH.size
            at = start + _LENGTH.unpack_from(data, at)[0]
            if at > len(data):
                return
            yield kind, state, data[start:at].decode("utf-8", "surrogateescape")


class LogWriter:
    """Holds a lock on the log, which keeps it from being pruned. `open` and `append` may raise OSError."""

    def __init__(self, folder: Path, label: dict[str, Any]) -> None:
        self.folder = folder
        self._label = json.dumps(label).encode()
        self._fd = -1
        self._window: mmap.mmap | bytearray = bytearray()
        self._counters = memoryview(bytearray(32)).cast("Q")
        self._base = self._at = self._size = self._unfinished = 0
        # Where the latest state of each file stands, while only such records follow it.
        self._rewritable: dict[object, int] = {}

    def open(self) -> None:
        header = _HEADER.pack(MAGIC, time.time_ns(), *self._counters[_SAVED_BYTES:], len(self._label))
        header += self._label
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._fd = os.open(self.folder / LOG_NAME, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._fd, fcntl.LOCK_SH)
            self._map(len(header), 0)
        except OSError:
            os.close(self._fd)
            self._fd = -1
            raise
        self._window[: len(header)] = header
        self._counters = memoryview(mmap.mmap(self._fd, self._counters.nbytes)).cast("Q")

    def _map(self, end: int, needed: int) -> None:
        if end + needed > MOST_LOG_BYTES:
            raise OSError(errno.EFBIG, "this task's log is full")
        # No record starts a window, so that 0 can stand for none.
        base = (end - 1) - (end - 1) % mmap.ALLOCATIONGRANULARITY
        size = end - base + needed + max(_FIRST_WINDOW, min(end, _LARGEST_WINDOW))
        # Space is taken now, because a mapping meets a full disk with SIGBUS.
        os.posix_fallocate(self._fd, base, size)
        self._window = mmap.mmap(self._fd, size, offset=base)
        self._base, self._at, self._size = base, end - base, size

    def append(self, kind: int, status: os.stat_result | None, text: str = "") -> None:
        if self._rewritable:
            self._rewritable = {}
        name = text.encode("utf-8", "surrogateescape")
        body = _LENGTH.pack(len(name)) + name
        self._put(kind, body if status is None else _packed(status) + body)

    def note(self, kind: int, status: os.stat_result | None, text: str = "") -> None:
        """Append a step that destroys nothing, and so may go ahead unrecorded if there is no room."""
        try:
            self.append(kind, status, text)
        except OSError:
            self.count_unrecorded()

    def put_state(self, kind: int, status: os.stat_result, file: object) -> None:
        """Note WRITING or WRITTEN. A run of writes to a file takes one record, however long it is."""
        at = self._rewritable.get(file)
        if at is None:
            try:
                at = self._put(kind, _packed(status) + _NO_TEXT)
            except OSError:
                self.count_unrecorded()
                return
            self._rewritable[file] = at
        elif kind == WRITTEN:
            self._window[at + 1 : at + 1 + _STATE.size] = _packed(status)
        if self._unfinished:
            self._finish_writing()
        if kind == WRITING:
            self._window[at], self._unfinished = WRITING, at
        self._counters[_LAST] = time.time_ns()

    def _finish_writing(self) -> None:
        """Also for a change that was refused after all: the record then holds the state from before it."""
        self._window[self._unfinished], self._unfinished = WRITTEN, 0

    def _put(self, kind: int, body: bytes) -> int:
        if self._unfinished:
            self._finish_writing()
        if self._at + len(body) + 1 >= self._size:
            self._rewritable = {}
            if self._fd < 0:
                self.open()
            self._map(self._base + self._at, len(body) + 1)
        at = self._at
        self._at = end = at + 1 + len(body)
        self._window[at + 1 : end] = body
        self._window[at] = kind
        self._counters[_LAST] = time.time_ns()
        return at

    def count_saved(self, size: int) -> None:
        self._counters[_SAVED_BYTES] += size

    def count_unrecorded(self) -> None:
        self._counters[_UNRECORDED] += 1

    @property
    def last_ns(self) -> int:
        return self._counters[_LAST]

    @property
    def empty(self) -> bool:
        return self._base + self._at <= _HEADER.size + len(self._label)

    def close(self) -> None:
        """Gives back the unused space. A log with no record goes altogether."""
        if self._unfinished:
            self._finish_writing()
        self._window, self._size, self._rewritable = bytearray(), 0, {}
        self._counters = memoryview(bytearray(self._counters)).cast("Q")
        with suppress(OSError):
            if self.empty:
                (self.folder / LOG_NAME).unlink()
                self.folder.rmdir()
            else:
                os.ftruncate(self._fd, self._base + self._at)
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1
