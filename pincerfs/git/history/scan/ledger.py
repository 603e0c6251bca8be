"""What is known of one repository's history: a SQLite file in the cache, with names and no contents."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNNAMED = b""
"""The path of a blob that no tree or index named when it was first met."""
ANY_EDITION = -1
"""For a symbolic link, which the content vote does not judge."""
_BUSY_SECONDS = 120
_KEPT_SECONDS = 90 * 24 * 3600
_SCHEMA = """
CREATE TABLE IF NOT EXISTS containers (name BLOB PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS objects (oid BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS trees (oid BLOB, folder BLOB, PRIMARY KEY (oid, folder)) WITHOUT ROWID;
-- Each path that each blob has had, and what the content vote of that edition said.
CREATE TABLE IF NOT EXISTS versions (
    oid BLOB, path BLOB, objection TEXT, edition INTEGER, PRIMARY KEY (oid, path)) WITHOUT ROWID;
-- `edition` is set once all of a pack has been checked.
CREATE TABLE IF NOT EXISTS packs (id INTEGER PRIMARY KEY, edition INTEGER);
-- The parts of a pack that have been unpacked, and the blobs found there. Damaged bytes have an empty oid.
CREATE TABLE IF NOT EXISTS stretches (pack INTEGER, number INTEGER, PRIMARY KEY (pack, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS blobs (
    pack INTEGER, start INTEGER, stop INTEGER, oid BLOB, base INTEGER, PRIMARY KEY (pack, start)
) WITHOUT ROWID;
"""


def ledger_file(cache: Path, git_dir: str) -> Path:
    return cache / "history-2" / hashlib.sha256(os.fsencode(git_dir)).hexdigest()[:32]


def open_ledger(file: Path) -> sqlite3.Connection:
    """A damaged one is made again. Where none can be kept, it lasts as long as the connection."""
    for _attempt in range(2):
        try:
            if not file.exists():
                _create(file)
            return _connect(file)
        except (OSError, sqlite3.Error):
            discard(file)
    return _connect(":memory:")


def discard(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            os.unlink(f"{file}{suffix}")


@contextmanager
def writing(sql: sqlite3.Connection) -> Iterator[None]:
    sql.execute("BEGIN IMMEDIATE")
    with sql:
        yield


def _create(file: Path) -> None:
    """Whole or not at all: SQLite does not wait for the lock that a change of journal needs."""
    file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    for other in file.parent.parent.glob("history-*/*"):
        with suppress(FileNotFoundError):
            if other.stat().st_atime < time.time() - _KEPT_SECONDS:
                other.unlink()
    draft = file.with_name(os.urandom(8).hex())
    sql = _connect(draft)
    sql.execute("PRAGMA journal_mode = WAL")
    sql.close()
    with suppress(FileExistsError):
        os.link(draft, file)
    draft.unlink()


def _connect(file: Path | str) -> sqlite3.Connection:
    sql = sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        sql.executescript(f"PRAGMA synchronous = NORMAL; BEGIN; {_SCHEMA} COMMIT;")
    except sqlite3.Error:
        sql.close()
        raise
    return sql
