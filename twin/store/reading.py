"""Reading the store without sqlite-utils, which takes longer to load than `status` may run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

BUSY_SECONDS = 30


def store_file(folder: Path) -> Path:
    return folder / "store.db"


@contextmanager
def reading_store(folder: Path) -> Iterator[sqlite3.Connection]:
    """A store that does not exist yet reads as an empty one."""
    file = store_file(folder)
    with closing(sqlite3.connect(file if file.exists() else ":memory:", timeout=BUSY_SECONDS)) as sql:
        yield sql
