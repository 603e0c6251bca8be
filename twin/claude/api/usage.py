"""Reading what the model was used for today. `status` loads this, so it imports nothing heavy."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

from twin.store.reading import reading_store


class Usage(NamedTuple):
    calls: int = 0
    failures: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """Input that was read from the prompt cache, and is not in `input_tokens`."""
    output_tokens: int = 0
    last_failure: str = ""
    """Why the latest call failed. Empty if it did not."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.cached_tokens + self.output_tokens


def today() -> str:
    return time.strftime("%Y-%m-%d")


def usage_on(sql: sqlite3.Connection, day: str) -> Usage:
    row = sql.execute(f"SELECT {', '.join(Usage._fields)} FROM model_usage WHERE day = ?", [day]).fetchone()
    return Usage(*row or ())


def usage_today(state_folder: Path) -> Usage:
    """Of all mounts together. Nothing, if the model has never been called."""
    try:
        with reading_store(state_folder) as sql:
            return usage_on(sql, today())
    except sqlite3.DatabaseError:
        return Usage()
