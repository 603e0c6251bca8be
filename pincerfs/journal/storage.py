"""The journal on disk: one folder for each task, holding its log and its saved files. Pruning."""

import fcntl
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pincerfs.journal.format import LOG_NAME, MOST_LOG_BYTES, LogWriter, read_header

# Logs have a budget apart from saved files, or making and deleting empty files would push those out.
MOST_BYTES_OF_ALL_LOGS = 4 * MOST_LOG_BYTES
RESERVE_BYTES = 512 << 10
_REMADE = "remade.json"
_ALONE = fcntl.LOCK_EX | fcntl.LOCK_NB
_NS_A_DAY = 86_400 * 10**9


class TaskJournal(NamedTuple):
    folder: Path
    id: str
    """A task's number, or `u` and a number for an undo."""
    workspace: str
    undoes: str
    last_ns: int
    saved_bytes: int
    log_bytes: int
    unrecorded: int

    @contextmanager
    def locked(self, how: int = fcntl.LOCK_SH) -> Iterator[None]:
        """Whoever writes or reads an entry shares its lock. Pruning needs it alone."""
        with open(self.folder / LOG_NAME, "rb") as log:
            fcntl.flock(log, how)
            yield

    def remade(self) -> list[list[int]]:
        """For an undo: the old and the new inode number of each file that it made anew."""
        with suppress(OSError, ValueError):
            return list(json.loads((self.folder / _REMADE).read_bytes()))
        return []

    def note_remade(self, pairs: list[tuple[int, int]]) -> None:
        with suppress(OSError):
            (self.folder / _REMADE).write_text(json.dumps(pairs))

    def in_use(self) -> bool:
        with suppress(BlockingIOError), suppress(FileNotFoundError), self.locked(_ALONE):
            return False
        return self.folder.exists()


class JournalStore:
    def __init__(self, state: Path) -> None:
        self.folder = state / "undo"
        self._reserve = self.folder / "reserve"

    def new_log(self, entry_id: str, workspace: str, undoes: str) -> LogWriter:
        folder = self.folder / f"{time.time_ns()}-{os.urandom(4).hex()}"
        return LogWriter(folder, {"id": entry_id, "workspace": workspace, "undoes": undoes})

    def entries(self) -> list[TaskJournal]:
        """The one that changed something last comes first."""
        entries = filter(None, map(_read_entry, self.folder.glob("*-*")))
        return sorted(entries, key=lambda entry: entry.last_ns, reverse=True)

    def hold_reserve(self) -> None:
        """Space for an undo to keep its own log in, on a disk that has filled up since."""
        with suppress(OSError), open(self._reserve, "ab") as file:
            os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)

    def release_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)

    def prune(self, days: float, limit: int, wanted: int = 0) -> int:
        """Drop what has expired, then the oldest until `wanted` more bytes fit. Returns the room there is.

        An entry in use is never dropped, and nothing is dropped for bytes that still would not fit.
        """
        expiry = time.time_ns() - days * _NS_A_DAY
        kept = [entry for entry in self.entries() if entry.last_ns >= expiry or not self._drop(entry)]
        self._sweep(expiry, {entry.folder for entry in kept})
        room = limit - sum(entry.saved_bytes for entry in kept)
        logs = sum(entry.log_bytes for entry in kept)
        if room >= wanted and logs <= MOST_BYTES_OF_ALL_LOGS:
            return room
        idle = [entry for entry in kept if not entry.in_use()]
        if wanted and room + sum(entry.saved_bytes for entry in idle) < wanted:
            return room
        # One that is too large by itself goes first: no number of others would make room for it.
        for entry in sorted(idle, key=lambda entry: (entry.saved_bytes <= limit, entry.last_ns)):
            helps = (room < wanted and entry.saved_bytes) or logs > MOST_BYTES_OF_ALL_LOGS
            if helps and self._drop(entry):
                room, logs = room + entry.saved_bytes, logs - entry.log_bytes
        return room

    def _drop(self, entry: TaskJournal) -> bool:
        # Renamed first, so that an interrupted removal leaves no entry with half of its files.
        doomed = self.folder / f"dropped.{entry.folder.name.replace('-', '.')}"
        with suppress(OSError), entry.locked(_ALONE):
            entry.folder.rename(doomed)
        shutil.rmtree(doomed, ignore_errors=True)
        return not entry.folder.exists()

    def _sweep(self, expiry: float, kept: set[Path]) -> None:
        """Remove what a crash left: half-dropped entries, and old folders with no readable log."""
        for folder in set(self.folder.glob("*")) - kept - {self._reserve}:
            with suppress(OSError):
                if folder.name.startswith("dropped.") or folder.stat().st_mtime_ns < expiry:
                    shutil.rmtree(folder)


def _read_entry(folder: Path) -> TaskJournal | None:
    try:
        with open(folder / LOG_NAME, "rb", buffering=0) as log:
            header, _ = read_header(log.fileno())
            log_bytes = os.fstat(log.fileno()).st_size
    except (OSError, ValueError):
        return None
    label = header.label
    return TaskJournal(
        folder,
        label["id"],
        label["workspace"],
        label["undoes"],
        header.last_ns,
        header.saved_bytes,
        log_bytes,
        header.unrecorded,
    )
