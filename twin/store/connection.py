"""The SQLite file that every mount of one user shares.

Each module that keeps state declares its own named `Migrations` and calls `Store.migrate`.
Paths are stored as BLOBs (`os.fsencode`), because a file's name need not be valid UTF-8.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from twin.errors import Problem
from twin.store.migrations import Migrations
from twin.store.reading import BUSY_SECONDS, damaged, store_file


class Store:
    """One connection, for use by the thread that opened it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = store_file(folder)
        with self.explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
            if not self.file.exists():
                self._create()
            self.sql = sqlite3.connect(self.file, timeout=BUSY_SECONDS, isolation_level=None)
            self.sql.execute("PRAGMA journal_mode = WAL")
            self.sql.execute("PRAGMA synchronous = NORMAL")
            # What the user asks to forget must not linger in free pages.
            self.sql.execute("PRAGMA secure_delete = ON")

    def _create(self) -> None:
        """Under another name first, so that mounts which start together find a whole store or none."""
        draft = self.file.with_name(f"store.{os.urandom(8).hex()}.new")
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as sql:
                sql.execute("PRAGMA journal_mode = WAL")
            with suppress(FileExistsError):
                os.link(draft, self.file)
        finally:
            draft.unlink(missing_ok=True)

    def migrate(self, migrations: Migrations) -> None:
        with self.explained():
            applied, known = migrations.applied(self.sql), set(migrations.steps)
            if applied - known:
                raise Problem(f"the store {self.file} was written by a newer pincerfs; upgrade pincerfs")
            if known - applied:
                with self.writing():
                    migrations.apply(self.sql)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that takes the write lock first, so it waits its turn instead of failing."""
        if self.sql.in_transaction:
            yield self.sql
            return
        self.sql.execute("BEGIN IMMEDIATE")
        with self.sql:
            yield self.sql

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a failure of the store into a line that the user can act on."""
        try:
            yield
        except sqlite3.Error as error:
            raise explain(error, self.file) from error
        except OSError as error:
            raise Problem(
                f"cannot use {self.folder}: {error.strerror}; fix that, or set XDG_STATE_HOME"
            ) from error

    def close(self) -> None:
        self.sql.close()


def explain(error: sqlite3.Error, file: os.PathLike[str]) -> Problem:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return damaged(file, error)
    return Problem(f"cannot use the store {file}: {error}; check its permissions and the free space")
