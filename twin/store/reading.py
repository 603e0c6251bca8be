"""Reading the store without sqlite-utils, which takes longer to load than `status` may run."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from twin.errors import Problem

BUSY_SECONDS = 30


def store_file(folder: Path) -> Path:
    """A store is never empty, not even while it is made. SQLite would take an empty file for a new one."""
    file = folder / "store.db"
    with suppress(OSError):
        if not file.stat().st_size:
            raise damaged(file, "it is empty, and so holds none of your rules")
    return file


def damaged(file: os.PathLike[str], how: object) -> Problem:
    return Problem(f"the store {file} is damaged ({how}); restore it, or move it aside to start afresh")


@contextmanager
def reading_store(folder: Path) -> Iterator[sqlite3.Connection]:
    """A store that does not exist yet reads as an empty one."""
    file = store_file(folder)
    with closing(sqlite3.connect(file if file.exists() else ":memory:", timeout=BUSY_SECONDS)) as sql:
        yield sql
