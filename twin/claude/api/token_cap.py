"""The daily token cap, which all mounts share through the store.

A call reserves the most that it could use before it is sent, and settles afterwards. So calls in flight
cannot overshoot the cap together, and a mount that crashes leaves its call counted.
"""

import sqlite3
from typing import NamedTuple

from twin.claude.api.errors import ModelFailure
from twin.claude.api.usage import Usage, today, usage_on
from twin.store.connection import Store
from twin.store.migrations import Migrations
from twin.store.writer import writable

migrations = Migrations("model_usage")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE model_usage (
            day TEXT PRIMARY KEY,
            calls INTEGER NOT NULL DEFAULT 0,
            failures INTEGER NOT NULL DEFAULT 0,
            input_tokens INTEGER NOT NULL DEFAULT 0,
            cached_tokens INTEGER NOT NULL DEFAULT 0,
            output_tokens INTEGER NOT NULL DEFAULT 0,
            last_failure TEXT NOT NULL DEFAULT ''
        )"""
    )


class Reservation(NamedTuple):
    day: str
    input_tokens: int
    output_tokens: int


class DailyTokenCap:
    def __init__(self, store: Store, daily_tokens: int) -> None:
        store.migrate(migrations)
        self._store = store
        self._daily_tokens = daily_tokens

    async def writable(self) -> None:
        await writable(self._store)

    def reserve(self, input_tokens: int, output_tokens: int) -> Reservation:
        day = today()
        with self._store.explained(), self._store.writing() as sql:
            if usage_on(sql, day).tokens + input_tokens + output_tokens > self._daily_tokens:
                raise ModelFailure(
                    f"today's cap of {self._daily_tokens:,} tokens is reached; raise claude_daily_tokens"
                )
            self._add(day, Usage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens))
        return Reservation(day, input_tokens, output_tokens)

    def settle(self, reserved: Reservation, used: Usage) -> None:
        difference = used._replace(
            input_tokens=used.input_tokens - reserved.input_tokens,
            output_tokens=used.output_tokens - reserved.output_tokens,
        )
        self._add(reserved.day, difference)

    def note_failure(self, cause: str) -> None:
        self._add(today(), Usage(failures=1, last_failure=cause))

    def _add(self, day: str, usage: Usage) -> None:
        with self._store.explained(), self._store.writing() as sql:
            sql.execute("INSERT OR IGNORE INTO model_usage (day) VALUES (?)", [day])
            sql.execute(
                """UPDATE model_usage SET calls = calls + ?, failures = failures + ?,
                    input_tokens = input_tokens + ?, cached_tokens = cached_tokens + ?,
                    output_tokens = output_tokens + ?, last_failure = ? WHERE day = ?""",
                [*usage, day],
            )
