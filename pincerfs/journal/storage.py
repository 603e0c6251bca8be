"""The journal on disk: one folder for each prompt or undo, holding its log and its saved files."""

import fcntl
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pincerfs.journal.clock import JournalClock
from pincerfs.journal.format import LOG_NAME, read_header
from pincerfs.journal.writer import LogWriter
from pincerfs.workspaces.identity import identity_of
from pincerfs.workspaces.registry import KnownFolder, known_folders
from twin.paths import lineage

RESERVE_BYTES = 512 << 10
ALONE = fcntl.LOCK_EX | fcntl.LOCK_NB
_REMADE = "remade.json"


class JournalEntry(NamedTuple):
    journal: Path
    name: str
    id: str
    """`12.3` for the third prompt of task 12, `u7` for an undo or another command of the user's."""
    group: str
    """The same for all prompts of one task. Numbers start again if the store does."""
    workspace: str
    """Where it is now."""
    moves: tuple[tuple[str, str], ...]
    """If it or a folder above it has moved: where each of them was and is, innermost first."""
    copied_ns: int
    undoes: str
    command: str
    """The user's command that made these changes, if it was not a prompt or an undo."""
    turn: int
    last_ns: int
    saved_bytes: int
    log_bytes: int
    unrecorded: int

    @property
    def folder(self) -> Path:
        return self.journal / self.name

    @property
    def task(self) -> str:
        return self.id.partition(".")[0]

    @property
    def is_empty(self) -> bool:
        """A prompt that is under way, or was killed, and has changed nothing."""
        return not self.turn and self.id != self.task

    @property
    def order(self) -> tuple[int, int]:
        """Logs of the first format have no turn."""
        return self.turn, self.last_ns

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

    def in_use(self) -> bool:
        with suppress(BlockingIOError), suppress(FileNotFoundError), self.locked(ALONE):
            return False
        return self.folder.exists()


def note_remade(folder: Path, pairs: list[tuple[int, int]]) -> None:
    with suppress(OSError):
        (folder / _REMADE).write_text(json.dumps(pairs))


def new_name() -> str:
    return f"{time.time_ns()}-{os.urandom(4).hex()}"


def next_users_id(entries: Sequence[JournalEntry]) -> str:
    return f"u{max((int(entry.id[1:]) for entry in entries if entry.id[0] == 'u'), default=0) + 1}"


class JournalStore:
    def __init__(self, state: Path) -> None:
        self.folder = state / "undo"
        self.clock = JournalClock(self.folder / "clock")
        self._reserve = self.folder / "reserve"

    def new_log(self, workspace: str, **label: str) -> LogWriter:
        identity, *above = map(identity_of, lineage(workspace))
        place = {"workspace": workspace, "identity": identity, "above": above}
        return LogWriter(self.folder / new_name(), label | place, self.clock)

    def entries(self, names: list[str] | None = None) -> list[JournalEntry]:
        """All, or those named. The one that changed something last comes first."""
        places, names = _Places(), self.names() if names is None else names
        entries = filter(None, (self._read(name, places) for name in names if "-" in name))
        return sorted(entries, key=lambda entry: entry.order, reverse=True)

    def entry(self, name: str) -> JournalEntry | None:
        return self._read(name, _Places())

    def names(self) -> list[str]:
        with suppress(FileNotFoundError):
            return os.listdir(self.folder)
        return []

    def hold_reserve(self) -> None:
        """Space for an undo to keep its own log in, on a disk that has filled up since."""
        with suppress(OSError), open(self._reserve, "ab") as file:
            os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)

    def release_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)

    def _read(self, name: str, places: "_Places") -> JournalEntry | None:
        try:
            fd = os.open(f"{self.folder}/{name}/{LOG_NAME}", os.O_RDONLY)
            try:
                (label, last_ns, saved_bytes, unrecorded, turn), _ = read_header(fd)
                log_bytes = os.lseek(fd, 0, os.SEEK_END)
            finally:
                os.close(fd)
        except (OSError, ValueError):
            return None
        place = places.of(label)
        return JournalEntry(
            self.folder,
            name,
            label["id"],
            label.get("group", name),
            place.path if place else label["workspace"],
            places.moves(label),
            place.copied_ns if place else 0,
            label.get("undoes", ""),
            label.get("command", ""),
            turn,
            last_ns,
            saved_bytes,
            log_bytes,
            unrecorded,
        )


class _Places:
    """Where the workspace of a log is now."""

    def __init__(self) -> None:
        self._by_identity = known_folders()
        self._by_first_path = {each.first_path: each for each in reversed(self._by_identity.values())}

    def of(self, label: dict[str, Any]) -> KnownFolder | None:
        if "identity" in label:
            return self._by_identity.get(label["identity"])
        return self._by_first_path.get(label["workspace"])

    def moves(self, label: dict[str, Any]) -> tuple[tuple[str, str], ...]:
        """A path that was brought in from beside the workspace moves with the folder that holds both."""
        known = (self.of(label), *map(self._by_identity.get, label.get("above", ())))
        pairs = zip(lineage(label["workspace"]), known, strict=False)
        places = tuple((old, now.path) for old, now in pairs if now)
        return places if any(old != new for old, new in places) else ()
