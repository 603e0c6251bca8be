"""Digests of the files that a prompt left, by which undo knows them after a stash, a switch or a save.

They are taken when the prompt's changes pause, so no write waits for one, and are kept beside its log. A file
that has none is judged by its times alone.
"""

import os
import re
import stat
import struct
import threading
import time
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

from pincerfs.host.disk import opened, read_at
from pincerfs.journal.copies import attributes_of
from pincerfs.journal.format import State, fingerprint
from twin.paths import within
from twin.text.patterns import lazy_pattern
from twin.text.vocabulary import TOOL_FOLDERS

PAUSE_SECONDS = 0.2
LARGEST_FILE = 4 << 20
# The most that is read in one pause, and so the most that the end of a prompt waits for.
MOST_FILES, MOST_BYTES = 2000, 32 << 20
_NAME = "digests"
_ROW = struct.Struct("=Qqq32s")  # Inode, size, time of modification, digest.
_must_match = attrgetter("st_mode", "st_size", "st_nlink", "st_uid", "st_gid")
_TOOL_OUTPUT = lazy_pattern(f"/(?:{'|'.join(map(re.escape, sorted(TOOL_FOLDERS)))})/")


class DigestWriter:
    """For one prompt."""

    def __init__(self, folder: Path, workspace: str) -> None:
        self._file, self._workspace = folder / _NAME, workspace
        self._waiting: dict[str, os.stat_result] = {}
        self._changes = 0
        self._watching = False
        self._taking = threading.Lock()

    def note(self, path: str, status: os.stat_result | None) -> None:
        """The prompt has just left this at `path`."""
        self._changes += 1
        if status is None:
            self._waiting.pop(path, None)
        elif path in self._waiting or self._has_room_for(path):
            self._waiting[path] = status
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._take_in_a_pause, daemon=True).start()

    def _has_room_for(self, path: str) -> bool:
        """A build or an install must not crowd out the files that a person works on."""
        return len(self._waiting) < MOST_FILES and not _TOOL_OUTPUT.search(path.removeprefix(self._workspace))

    def moved_folder(self, old: str, new: str) -> None:
        waiting = self._waiting
        for path in [path for path in waiting.copy() if within(path, old)]:
            waiting[new + path[len(old) :]] = waiting.pop(path)

    def _take_in_a_pause(self) -> None:
        seen = None
        while seen != (seen := self._changes):
            time.sleep(PAUSE_SECONDS)
        self._watching = False
        self.take()

    def take(self) -> None:
        with self._taking:
            waiting, self._waiting = self._waiting, {}
            rows, room = [], MOST_BYTES
            for path, status in sorted(waiting.copy().items(), key=lambda each: each[1].st_size):
                room -= status.st_size
                if room >= 0 and (digest := _digest(path, status)):
                    rows.append(_ROW.pack(*_key(State.of(status)), digest))
            if rows:
                with suppress(OSError), open(self._file, "ab") as file:
                    file.write(b"".join(rows))


def has_same_contents(log_folder: str, left: State, path: str, now: State) -> bool:
    """Is the file that is at `path` `now` the one that the prompt `left`, in all but its times and inode?"""
    digest = _expected(log_folder, left, now)
    return digest is not None and digest == _digest(path, now)


def had_same_contents(
    log_folder: str, left: State, found: State, blob: str, attributes: dict[str, str]
) -> bool:
    """The same, for a file that a later prompt `found` and saved."""
    with suppress(OSError):
        digest = _expected(log_folder, left, found)
        return digest is not None and digest == _digest_of(Path(blob).read_bytes(), attributes)
    return False


def _expected(log_folder: str, left: State, other: State) -> bytes | None:
    return _digests_in(log_folder).get(_key(left)) if _must_match(other) == _must_match(left) else None


def _key(state: State) -> tuple[int, ...]:
    return state.st_ino, state.st_size, state.st_mtime_ns


def _digests_in(log_folder: str) -> dict[tuple[int, ...], bytes]:
    file = f"{log_folder}/{_NAME}"
    with suppress(OSError):
        return _read(file, os.stat(file).st_size)
    return {}


@lru_cache
def _read(file: str, size: int) -> dict[tuple[int, ...], bytes]:
    rows = Path(file).read_bytes()[: size - size % _ROW.size]
    return {row[:-1]: row[-1] for row in _ROW.iter_unpack(rows)}


def _digest(path: str, status: os.stat_result | State) -> bytes | None:
    """None unless the file is still as `status` says, so that nobody else's edit is taken for the prompt's.

    A file with several names has none: undo would rewrite it under all of them.
    """
    is_link = stat.S_ISLNK(status.st_mode)
    if status.st_size > LARGEST_FILE or status.st_nlink != 1 or not (is_link or stat.S_ISREG(status.st_mode)):
        return None
    with suppress(OSError), opened(path, os.O_PATH) as fd:
        if _is_still(fd, status):
            content = os.readlink(b"", dir_fd=fd) if is_link else read_at(fd, 0, status.st_size)
            digest = _digest_of(content, attributes_of(fd))
            return digest if _is_still(fd, status) else None
    return None


def _digest_of(content: bytes, attributes: dict[str, str]) -> bytes:
    import hashlib  # Most undos compare nothing.

    return hashlib.sha256(ascii(sorted(attributes.items())).encode() + content).digest()


def _is_still(fd: int, status: os.stat_result | State) -> bool:
    now = os.fstat(fd)
    same_inode = (now.st_ino, now.st_ctime_ns) == (status.st_ino, status.st_ctime_ns)
    return same_inode and fingerprint(now) == fingerprint(status)
