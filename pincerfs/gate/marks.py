"""A marked write becomes evidence for the access patterns once the user has kept it, by committing it."""

import os
import sqlite3
import time
from contextlib import suppress

from pincerfs.gate.requests import Git
from pincerfs.held.version import version_at
from pincerfs.journal.recorder import Journal
from twin.errors import Problem
from twin.store.connection import Store
from twin.store.migrations import Migrations
from twin.twin import Twin

REMEMBERED_SECONDS = 14 * 24 * 3600
MOST_IN_A_TASK = 100
MOST_CHECKED_AT_ONCE = 10  # Each check walks the history.
LARGEST = 1 << 20

migrations = Migrations("marks")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    # `earlier` is the digest of the file before the write, to which `undo` would bring it back.
    db.execute(
        "CREATE TABLE marked_writes (path BLOB PRIMARY KEY, episode INTEGER, earlier TEXT, time REAL,"
        " checked REAL)"
    )


class Marks:
    def __init__(self, store: Store, twin: Twin, journal: Journal, git: Git) -> None:
        store.migrate(migrations)
        self._store = store
        self._twin = twin
        self._journal = journal
        self._git = git
        self._unsaved: dict[bytes, tuple[int, str, float]] = {}

    def mark(self, path: str, reason: str) -> None:
        """Just before the change is made."""
        self._journal.mark(path, reason)
        episode, name = self._twin.memory.episode, os.fsencode(path)
        if episode and name not in self._unsaved and len(self._unsaved) < MOST_IN_A_TASK:
            with suppress(OSError):
                self._unsaved[name] = episode, version_at(path, LARGEST).digest(), time.time()

    def end_task(self) -> None:
        if rows := [(name, *facts) for name, facts in self._unsaved.items()]:
            self._unsaved = {}
            with suppress(sqlite3.Error, Problem), self._store.writing() as sql:
                sql.execute("DELETE FROM marked_writes WHERE time < ?", (time.time() - REMEMBERED_SECONDS,))
                sql.executemany("REPLACE INTO marked_writes VALUES (?, ?, ?, ?, 0)", rows)

    async def learn_from_kept(self) -> None:
        """Behind the start of a task. If the store is busy, the next start does it."""
        with suppress(sqlite3.Error, Problem):
            await self._check_some()

    async def _check_some(self) -> None:
        home = os.fsencode(self._twin.home)
        rows = self._store.sql.execute(
            "SELECT path, episode, earlier FROM marked_writes WHERE path > ? AND path < ? AND time > ?"
            " ORDER BY checked LIMIT ?",
            (home + b"/", home + b"0", time.time() - REMEMBERED_SECONDS, MOST_CHECKED_AT_ONCE),
        ).fetchall()
        for name, episode, earlier in rows:
            kept = await self._is_kept(os.fsdecode(name), earlier)
            with self._store.writing() as sql:
                if kept:
                    self._twin.note_kept_write(os.fsdecode(name), episode)
                    sql.execute("DELETE FROM marked_writes WHERE path = ?", (name,))
                else:
                    sql.execute("UPDATE marked_writes SET checked = ? WHERE path = ?", (time.time(), name))

    async def _is_kept(self, path: str, earlier: str) -> bool:
        with suppress(OSError):
            now = version_at(path, LARGEST)
            changed = now.is_file and now.digest() != earlier
            return changed and await self._git.branches_hold(path, now.content, now.mode)
        return False
