"""Which outside paths each workspace has been served, and which of them come back in every run.

Rules hold wherever their path is served, so a rule alone must not show its path: one project's
`allow .env` would then appear in all others.
"""

import os
import sqlite3

from twin.store.connection import Store
from twin.store.migrations import Migrations

migrations = Migrations("outside")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE added_roots (workspace BLOB, path BLOB, lasting INTEGER NOT NULL,"
        " PRIMARY KEY (workspace, path)) WITHOUT ROWID"
    )


class AddedRoots:
    """What is noted for the workspace "" holds for all."""

    def __init__(self, store: Store, workspace: str) -> None:
        store.migrate(migrations)
        self._store = store
        self._workspace = os.fsencode(workspace)

    def note(self, path: str, *, lasting: bool) -> None:
        with self._store.writing() as sql:
            sql.execute(
                "INSERT INTO added_roots VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET lasting = max(lasting, excluded.lasting)",
                (self._workspace, os.fsencode(path), lasting),
            )

    def lasting(self) -> list[str]:
        """As the user spelled them. Each is shown only while a rule allows what it leads to."""
        query = "SELECT path FROM added_roots WHERE workspace IN (?, x'') AND lasting ORDER BY path"
        return [os.fsdecode(path) for (path,) in self._store.sql.execute(query, (self._workspace,))]
