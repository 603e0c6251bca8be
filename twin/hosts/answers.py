"""The user's answers about hosts, kept as tokens with the kind of task that they were given in."""

import json
import sqlite3
import time
from collections.abc import Sequence
from typing import NamedTuple

from twin.learning.answers import DAY, LESSON_DAYS, MOST_LESSONS
from twin.prompt.terms import TermVector
from twin.sanitize.prf import TokenPath
from twin.store.connection import Store
from twin.store.log_writer import known_workspace, register_workspace
from twin.store.migrations import Migrations

migrations = Migrations("hosts")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE host_answers (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL,"
        " task INTEGER NOT NULL, time REAL NOT NULL, prompt TEXT NOT NULL, gists TEXT NOT NULL,"
        " place TEXT NOT NULL, allowed INTEGER NOT NULL)"
    )
    db.execute("CREATE INDEX host_answers_by_workspace ON host_answers (workspace)")


class HostAnswer(NamedTuple):
    task: int
    time: float
    prompt: str
    gists: Sequence[TermVector]
    place: TokenPath
    allowed: bool


class HostAnswers:
    """Those of one workspace."""

    def __init__(self, store: Store, workspace: str) -> None:
        store.migrate(migrations)
        self._store, self._workspace = store, workspace

    def add(self, answer: HostAnswer) -> None:
        gists = json.dumps([list(gist.items()) for gist in answer.gists])
        row = (answer.task, answer.time, answer.prompt, gists, json.dumps(answer.place), answer.allowed)
        with self._store.writing() as sql:
            sql.execute("DELETE FROM host_answers WHERE time < ?", (answer.time - LESSON_DAYS * DAY,))
            sql.execute(
                f"INSERT INTO host_answers (workspace, {', '.join(answer._fields)})"
                f" VALUES (?{', ?' * len(row)})",
                (register_workspace(self._store, self._workspace), *row),
            )

    def erase(self, place: TokenPath) -> None:
        with self._store.writing() as sql:
            workspace = known_workspace(self._store, self._workspace)
            sql.execute(
                "DELETE FROM host_answers WHERE workspace = ? AND place = ?", (workspace, json.dumps(place))
            )

    def recent(self) -> list[HostAnswer]:
        """Newest first."""
        rows = self._store.sql.execute(
            f"SELECT {', '.join(HostAnswer._fields)} FROM host_answers WHERE workspace = ? AND time > ?"
            " ORDER BY id DESC LIMIT ?",
            (known_workspace(self._store, self._workspace), time.time() - LESSON_DAYS * DAY, MOST_LESSONS),
        )
        return [
            HostAnswer(
                task, at, prompt, [*map(dict, json.loads(gists))], tuple(json.loads(place)), bool(allowed)
            )
            for task, at, prompt, gists, place, allowed in rows
        ]
