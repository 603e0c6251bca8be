"""What agents did to names and bytes that a later verdict must still know, across mounts and restarts.

Everything is kept by path. An inode number would be lost when an editor saves, and would pass to a
stranger when it is reused.
"""

import os
from collections.abc import Iterable

from sqlite_utils import Database, Migrations

from twin.paths import lineage, within
from twin.store import Store

migrations = Migrations("provenance")


@migrations()
def version_1(db: Database) -> None:
    # `serial` only grows, so one look at its maximum shows whether another mount added anything.
    db.execute(
        "CREATE TABLE provenance (serial INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL,"
        " origin BLOB, objection TEXT)"
    )
    db.execute("CREATE INDEX provenance_by_path ON provenance (path)")
    db.execute("CREATE TABLE made_names (path BLOB PRIMARY KEY) WITHOUT ROWID")


def _subtree(path: str) -> tuple[bytes, bytes, bytes]:
    name = os.fsencode(path)
    return name, name + b"/", name + b"0"


_IN_SUBTREE = "(path = ? OR (path >= ? AND path < ?))"


class Provenance:
    def __init__(self, store: Store) -> None:
        store.migrate(migrations)
        self._store = store
        self._serial = 0
        self._origins: dict[str, tuple[str, ...]] = {}
        self._objections: dict[str, str] = {}
        self._unflushed_names: dict[str, bool] = {}
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what other mounts have recorded."""
        rows = self._store.sql.execute(
            "SELECT serial, path, origin, objection FROM provenance WHERE serial > ?", (self._serial,)
        )
        for serial, name, origin, objection in rows.fetchall():
            self._serial, path = serial, os.fsdecode(name)
            if objection is not None:
                self._objections[path] = objection
            elif (place := os.fsdecode(origin)) not in self._origins.get(path, ()):
                self._origins[path] = (*self._origins.get(path, ()), place)

    def origins(self, path: str) -> tuple[str, ...]:
        """Every other place where this file has been, by its own moves or those of a folder above it."""
        if not self._origins:
            return ()
        places = (
            origin + path[len(moved) :] for moved in lineage(path) for origin in self._origins.get(moved, ())
        )
        return tuple(dict.fromkeys(place for place in places if place != path))

    def objection(self, path: str) -> str:
        """What the content vote saw in the file before an agent edited it."""
        return self._objections.get(path, "")

    def remember_objection(self, path: str, objection: str) -> None:
        self._add([(path, None, objection)])

    def carried(self, old: str, new: str, folder: bool) -> list[tuple[str, str | None, str | None]]:
        """What must be on record at `new` if `old` goes there, apart from the name `old` itself."""
        rows: list[tuple[str, str | None, str | None]] = [(new, place, None) for place in self.origins(old)]
        if folder:
            below = [path for path in self._origins if within(path, old) and path != old]
            rows += [(new + path[len(old) :], place, None) for path in below for place in self._origins[path]]
        marked = [path for path in self._objections if within(path, old)]
        return rows + [(new + path[len(old) :], None, self._objections[path]) for path in marked]

    def arriving(self, rows: Iterable[tuple[str, str | None, str | None]]) -> None:
        """Call before the move, so that a crash leaves too much on record and never too little."""
        self._add(rows)

    def arrived(self, vacated: Iterable[str], rows: list[tuple[str, str | None, str | None]]) -> None:
        """After the move: `rows` replace all that was known at and below the `vacated` paths."""
        with self._store.writing():
            for top in vacated:
                self._drop([path for path in (*self._origins, *self._objections) if within(path, top)])
            self._add(rows)

    def erase(self, path: str) -> None:
        """The file that was at this path is gone."""
        if path in self._origins or path in self._objections:
            self._drop([path])

    def _add(self, rows: Iterable[tuple[str, str | None, str | None]]) -> None:
        encoded = [(os.fsencode(path), origin and os.fsencode(origin), why) for path, origin, why in rows]
        with self._store.writing() as sql:
            sql.executemany("INSERT INTO provenance (path, origin, objection) VALUES (?, ?, ?)", encoded)
        self.catch_up()

    def _drop(self, paths: list[str]) -> None:
        with self._store.writing() as sql:
            sql.executemany("DELETE FROM provenance WHERE path = ?", [(os.fsencode(path),) for path in paths])
        for path in paths:
            self._origins.pop(path, None)
            self._objections.pop(path, None)

    def made(self, path: str) -> bool:
        """Did an agent choose this name, or that of a folder above it?"""
        places = list(lineage(path))
        if any(self._unflushed_names.get(place) for place in places):
            return True
        stored = [os.fsencode(place) for place in places if place not in self._unflushed_names]
        query = f"SELECT 1 FROM made_names WHERE path IN ({','.join('?' * len(stored))})"
        return self._store.sql.execute(query, stored).fetchone() is not None

    def set_made(self, path: str, made: bool) -> None:
        self._unflushed_names[path] = made

    def flush(self) -> None:
        names = self._unflushed_names
        if not names:
            return
        with self._store.writing() as sql:
            gone = [_subtree(path) for path, made in names.items() if not made]
            sql.executemany(f"DELETE FROM made_names WHERE {_IN_SUBTREE}", gone)
            fresh = [(os.fsencode(path),) for path, made in names.items() if made]
            sql.executemany("INSERT OR IGNORE INTO made_names VALUES (?)", fresh)
        names.clear()
