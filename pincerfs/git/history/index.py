"""What is known of one repository's history: a SQLite file in the cache, with names and no contents."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pincerfs.git.run import SECONDS

UNNAMED = b""
"""The path of a blob that no tree or index names."""
_KEPT_SECONDS = 90 * 24 * 3600
_SCHEMA = """
CREATE TABLE IF NOT EXISTS containers (name BLOB PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS objects (oid BLOB PRIMARY KEY, size INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS trees (oid BLOB, folder BLOB, PRIMARY KEY (oid, folder)) WITHOUT ROWID;
-- Each version of each file. `objected` is NULL until the content vote has seen it.
CREATE TABLE IF NOT EXISTS versions (path BLOB, oid BLOB, objected INTEGER, UNIQUE (path, oid));
CREATE INDEX IF NOT EXISTS versions_by_oid ON versions (oid);
CREATE INDEX IF NOT EXISTS versions_objected ON versions (objected) WHERE objected IS NOT 0;
"""


@contextmanager
def open_ledger(cache: Path, git_dir: str) -> Iterator[sqlite3.Connection]:
    """One transaction. Another mount that wants the same history waits, and finds the work done."""
    file = cache / "history-1" / hashlib.sha256(os.fsencode(git_dir)).hexdigest()[:32]
    try:
        sql = _connect(file)
    except (OSError, sqlite3.Error):
        with suppress(OSError):
            file.unlink()
        sql = sqlite3.connect(":memory:", isolation_level=None)
        sql.executescript(_SCHEMA + "BEGIN")
    with closing(sql):
        try:
            yield sql
            sql.execute("COMMIT")
        except sqlite3.DatabaseError:
            file.unlink(missing_ok=True)
            raise


def _connect(file: Path) -> sqlite3.Connection:
    if not file.exists():
        file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.parent.mkdir(mode=0o700, exist_ok=True)
        for other in file.parent.iterdir():
            with suppress(FileNotFoundError):
                if other.stat().st_atime < time.time() - _KEPT_SECONDS:
                    other.unlink()
    sql = sqlite3.connect(file, timeout=3 * SECONDS, isolation_level=None)
    try:
        sql.executescript(f"PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE; {_SCHEMA}")
    except sqlite3.Error:
        sql.close()
        raise
    return sql
