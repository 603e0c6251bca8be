"""The order and the age of the journal's entries. The wall clock may jump, so it decides neither alone.

An entry takes the next *turn* whenever it changes something after another entry did. git's bookkeeping is no
such change. The latest turn lies in a small file that every mount maps, so an entry that still holds it pays
one comparison for each step.
"""

import fcntl
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NS_A_DAY = 86_400 * 10**9
_TURN, _BELIEVED_NS, _LEAP_NS = 0, 1, 2
_BYTES = 24


class JournalClock:
    def __init__(self, file: Path) -> None:
        self._file = file
        self.words = memoryview(bytearray(_BYTES)).cast("Q")
        """The latest turn comes first."""

    def open(self) -> None:
        with self._locked() as fd:
            os.posix_fallocate(fd, 0, _BYTES)
        # A mapping keeps its descriptor open, and with it any lock.
        with open(self._file, "r+b") as file:
            self.words = memoryview(mmap.mmap(file.fileno(), _BYTES)).cast("Q")

    def next_turn(self) -> int:
        with self._locked():
            self.words[_TURN] = turn = self.words[_TURN] + 1
        return turn

    def catch_up(self, turn: int) -> None:
        """A power cut may have kept a later turn in a log than in this file."""
        with self._locked():
            self.words[_TURN] = max(turn, self.words[_TURN])

    def believed_ns(self, now_ns: int, first_ns: int) -> int:
        """The time by which entries expire. A leap of days is believed only once it has held for a day."""
        with self._locked():
            believed_ns, leap_ns = self.words[_BELIEVED_NS] or first_ns, self.words[_LEAP_NS]
            if leap_ns and now_ns >= leap_ns + NS_A_DAY:
                believed_ns, leap_ns = leap_ns, 0
            if now_ns <= believed_ns + 2 * NS_A_DAY:
                believed_ns, leap_ns = max(believed_ns, now_ns), 0
            else:
                leap_ns = min(leap_ns or now_ns, now_ns)
            self.words[_BELIEVED_NS], self.words[_LEAP_NS] = believed_ns, leap_ns
        return min(believed_ns, now_ns)

    @contextmanager
    def _locked(self) -> Iterator[int]:
        fd = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(fd, fcntl.LOCK_EX)
            yield fd
        finally:
            os.close(fd)
