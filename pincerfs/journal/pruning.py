"""Keeping the journal within its days and its size, a whole task at a time, and saying what had to go."""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pincerfs.host.atomic import write_atomically
from pincerfs.journal.clock import NS_A_DAY
from pincerfs.journal.storage import ALONE, JournalEntry, JournalStore
from pincerfs.journal.writer import MOST_LOG_BYTES

# Logs have a budget apart from saved files, or making and deleting empty files would push those out.
MOST_BYTES_OF_ALL_LOGS = 4 * MOST_LOG_BYTES
# A task may always save this share of the limit, however much the latest work of other workspaces holds.
SURE_SHARE = 16
_DROPPED = "notices.json"
_MOST_NOTICES = 200


class DroppedTask(NamedTuple):
    task: str
    workspace: str
    why: str


class _Task(list[JournalEntry]):
    """Its entries, the latest first."""

    @property
    def saved_bytes(self) -> int:
        return sum(entry.saved_bytes for entry in self)

    @property
    def log_bytes(self) -> int:
        return sum(entry.log_bytes for entry in self)

    def in_use(self) -> bool:
        return any(entry.in_use() for entry in self)


class Pruner:
    """For one workspace's mount. Its methods may block, and so run in threads."""

    def __init__(self, store: JournalStore, workspace: str, days: float, limit: int) -> None:
        self._store, self._workspace, self._days, self.limit = store, workspace, days, limit
        self._believed_ns, self._believed_at = 0, 0.0
        self.dropped: list[DroppedTask] = []

    def tidy(self, running: str) -> None:
        """Drop what has expired, and what exceeds the limit."""
        with suppress(OSError):
            self._expire()
            self.make_room(running, 0)

    def make_room(self, running: str, wanted: int) -> int:
        """Drop the oldest until `wanted` more bytes fit for the `running` task. Returns the room there is.

        A task in use stays, as does another workspace's latest. Nothing goes for bytes that would not fit.
        """
        tasks = self._tasks()
        sure = self.limit // SURE_SHARE - tasks.get(running, _Task()).saved_bytes
        room = self.limit - sum(task.saved_bytes for task in tasks.values())
        logs = sum(task.log_bytes for task in tasks.values())
        if room >= wanted and logs <= MOST_BYTES_OF_ALL_LOGS:
            return room
        kept = {running, *_latest_work(tasks.values(), but=self._workspace if wanted else "")}
        idle = [task for group, task in tasks.items() if group not in kept and not task.in_use()]
        if wanted and room + sum(task.saved_bytes for task in idle) < wanted:
            return max(room, sure)
        # One that is too large by itself goes first: no number of others would make room for it.
        for task in sorted(idle, key=lambda task: (task.saved_bytes <= self.limit, task[0].order)):
            helps = (room < wanted and task.saved_bytes) or logs > MOST_BYTES_OF_ALL_LOGS
            if helps and self._drop(task, f"to stay within undo_limit_mb ({self.limit / 2**20:,g})"):
                room, logs = room + task.saved_bytes, logs - task.log_bytes
        return max(room, sure)

    def drop_if_pointless(self, name: str) -> None:
        """A prompt in which git only refreshed its index has saved a large file, and changed nothing."""
        if (entry := self._store.entry(name)) and not _matters(entry):
            self._remove(entry)

    def _tasks(self) -> dict[str, _Task]:
        tasks: dict[str, _Task] = {}
        for entry in self._store.entries():
            tasks.setdefault(entry.group, _Task()).append(entry)
        return tasks

    def _expire(self) -> None:
        tasks, now_ns = list(self._tasks().values()), time.time_ns()
        worked = [task for task in tasks if not task[0].is_empty]
        self._store.clock.catch_up(max((task[0].turn for task in tasks), default=0))
        if not self._believed_ns or time.monotonic() - self._believed_at > NS_A_DAY / 10**9:
            first_ns = worked[0][0].last_ns if worked else now_ns
            self._believed_ns = self._store.clock.believed_ns(now_ns, first_ns)
            self._believed_at = time.monotonic()
        ran_ns = (time.monotonic() - self._believed_at) * 10**9
        expiry = min(now_ns, self._believed_ns + ran_ns) - self._days * NS_A_DAY
        # No further than the first that is young: a later one is younger still, whatever its date.
        for task in reversed(worked):
            if task[0].last_ns >= expiry:
                break
            if not task.in_use():
                self._drop(task, f"as older than undo_days ({self._days:g})")
        self._sweep(expiry, {entry.name for task in worked for entry in task})

    def _drop(self, task: _Task, why: str) -> bool:
        # The latest goes first, so that an interrupted removal leaves the start of the task.
        if not all(map(self._remove, task)):
            return False
        self.dropped.append(notice := DroppedTask(task[0].task, task[0].workspace, why))
        with suppress(OSError):
            notices = [*dropped_tasks(self._store), notice][-_MOST_NOTICES:]
            write_atomically(self._store.folder / _DROPPED, json.dumps(notices).encode(), durable=False)
        return True

    def _remove(self, entry: JournalEntry) -> bool:
        # Renamed first, so that an interrupted removal leaves no entry with half of its files.
        doomed = self._store.folder / f"dropped.{entry.name.replace('-', '.')}"
        with suppress(OSError), entry.locked(ALONE):
            entry.folder.rename(doomed)
        shutil.rmtree(doomed, ignore_errors=True)
        return not entry.folder.exists()

    def _sweep(self, expiry: float, kept: set[str]) -> None:
        """Remove what a crash left: half-dropped entries, and old folders with no record."""
        for name in set(self._store.names()) - kept:
            folder = self._store.folder / name
            with suppress(OSError):
                entry = self._store.entry(name)
                abandoned = folder.stat().st_mtime_ns < expiry and not (entry and entry.in_use())
                if name.startswith("dropped.") or abandoned:
                    shutil.rmtree(folder)


def dropped_tasks(store: JournalStore) -> list[DroppedTask]:
    with suppress(OSError, ValueError):
        return list(map(DroppedTask._make, json.loads((store.folder / _DROPPED).read_bytes())))
    return []


def sentences(dropped: Iterable[DroppedTask]) -> list[str]:
    """One for each workspace and reason."""
    ids: dict[tuple[str, str], list[str]] = {}
    for task, workspace, why in dropped:
        ids.setdefault((workspace, why), []).append(task)
    return [
        f"{f'task {tasks[0]}' if len(tasks) == 1 else f'{len(tasks):,} tasks'} of {workspace}"
        f" can no longer be undone: dropped {why}"
        for (workspace, why), tasks in ids.items()
    ]


def _latest_work(tasks: Iterable[_Task], but: str) -> Iterator[str]:
    """Of each workspace: the last task that changed anything, and the undos since."""
    settled = {but}
    for task in tasks:
        latest = task[0]
        if latest.workspace not in settled:
            yield latest.group
            if not latest.undoes and any(map(_matters, task)):
                settled.add(latest.workspace)


def _matters(entry: JournalEntry) -> bool:
    from pincerfs.journal.undo.changes import matters
    from pincerfs.journal.undo.replay import replay

    try:
        return matters(replay([entry], look_inside=False))
    except OSError:
        return True
