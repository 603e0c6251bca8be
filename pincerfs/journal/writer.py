"""Appending to a prompt's log.

The log is a shared mapping. Appending is a memory copy, and the kernel keeps it if the process is killed.
A record's first byte is written last, so no record is ever seen half-written.
"""

import errno
import fcntl
import json
import mmap
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pincerfs.journal.clock import JournalClock
from pincerfs.journal.format import HEADER, LENGTH, LOG_NAME, MAGIC, STATE, WRITING, WRITTEN, packed

MOST_LOG_BYTES = 256 << 20
_FIRST_WINDOW, _LARGEST_WINDOW = 64 << 10, 1 << 20
_LAST, _SAVED_BYTES, _UNRECORDED, _TURN = 1, 2, 3, 4
_NO_TEXT = LENGTH.pack(0)


class LogWriter:
    """Holds a lock on the log, which keeps it from being pruned. `open` and `append` may raise OSError."""

    def __init__(self, folder: Path, label: dict[str, Any], clock: JournalClock) -> None:
        self.folder = folder
        self._clock = clock
        self._label = json.dumps(label).encode()
        self._fd = -1
        self._window: mmap.mmap | bytearray = bytearray()
        self._counters = memoryview(bytearray(40)).cast("Q")
        self._base = self._at = self._size = self._unfinished = 0
        # Where the latest state of each file stands, while only such records follow it.
        self._rewritable: dict[object, int] = {}

    def open(self) -> None:
        header = HEADER.pack(MAGIC, time.time_ns(), *self._counters[_SAVED_BYTES:], len(self._label))
        header += self._label
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._fd = os.open(self.folder / LOG_NAME, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._fd, fcntl.LOCK_SH)
            self._clock.open()
            self._map(len(header), 0)
        except OSError:
            os.close(self._fd)
            self._fd = -1
            raise
        self._window[: len(header)] = header
        self._counters = memoryview(mmap.mmap(self._fd, self._counters.nbytes)).cast("Q")

    def _map(self, end: int, needed: int) -> None:
        if end + needed > MOST_LOG_BYTES:
            raise OSError(errno.EFBIG, "this prompt's log is full")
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
        body = LENGTH.pack(len(name)) + name
        self._put(kind, body if status is None else packed(status) + body)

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
                at = self._put(kind, packed(status) + _NO_TEXT)
            except OSError:
                self.count_unrecorded()
                return
            self._rewritable[file] = at
        elif kind == WRITTEN:
            self._window[at + 1 : at + 1 + STATE.size] = packed(status)
        if self._unfinished:
            self._finish_writing()
        if kind == WRITING:
            self._window[at], self._unfinished = WRITING, at
        self._stamp()

    def _stamp(self) -> None:
        counters = self._counters
        counters[_LAST] = time.time_ns()
        if not counters[_TURN]:
            counters[_TURN] = self._clock.next_turn()

    @property
    def is_behind(self) -> bool:
        """Another entry has changed something since this one did."""
        return 0 < self._counters[_TURN] != self._clock.words[0]

    def take_turn(self) -> None:
        """This entry is now the one that changed something last. Its first record implies that."""
        if self.is_behind:
            with suppress(OSError):
                self._counters[_TURN] = self._clock.next_turn()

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
        self._stamp()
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
        return self._base + self._at <= HEADER.size + len(self._label)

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
