"""What agents did to names and bytes that a later verdict must still know, across mounts and restarts.

Everything is kept by path. An inode number would be lost when an editor saves, and would pass to a
stranger when it is reused.
"""

import os
import threading
from collections.abc import Sequence
from typing import NamedTuple

from sqlite_utils import Database, Migrations

from twin.paths import lineage, within
from twin.store.connection import Store
from twin.store.reading import reading_store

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


class Record(NamedTuple):
    path: str
    origin: str | None = None
    objection: str | None = None


class Provenance:
    def __init__(self, store: Store) -> None:
        store.migrate(migrations)
        self._store = store
        self._thread = threading.get_ident()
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
        self.add([Record(path, objection=objection)])

    def forget_objection(self, path: str) -> None:
        """The bytes that it was about are gone."""
        if self._objections.pop(path, None) is not None:
            with self._store.writing() as sql:
                sql.execute("DELETE FROM provenance WHERE path = ? AND origin IS NULL", (os.fsencode(path),))

    def carried(self, old: str, new: str, folder: bool) -> list[Record]:
        """What must be on record at `new` if `old` goes there, apart from the name `old` itself."""
        records = [Record(new, origin=place) for place in self.origins(old)]
        for path in self._recorded(old, folder):
            moved = new + path[len(old) :]
            if path != old:
                records += [Record(moved, origin=place) for place in self._origins.get(path, ())]
            if path in self._objections:
                records.append(Record(moved, objection=self._objections[path]))
        return records

    def add(self, records: Sequence[Record]) -> None:
        """Call before a move, so that a crash leaves too much on record and never too little."""
        if records:
            rows = [(os.fsencode(path), origin and os.fsencode(origin), why) for path, origin, why in records]
            with self._store.writing() as sql:
                sql.executemany("INSERT INTO provenance (path, origin, objection) VALUES (?, ?, ?)", rows)
            self.catch_up()

    def replace(self, vacated: Sequence[str], folder: bool, records: Sequence[Record] = ()) -> None:
        """What was at the `vacated` paths is gone, and `records` describe what came."""
        if outdated := [path for top in vacated for path in self._recorded(top, folder)]:
            with self._store.writing():
                self._drop(outdated)
                self.add(records)

    def _recorded(self, top: str, folder: bool) -> list[str]:
        if folder:
            return [path for path in {*self._origins, *self._objections} if within(path, top)]
        return [top] if top in self._origins or top in self._objections else []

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
        if threading.get_ident() == self._thread:
            return self._store.sql.execute(query, stored).fetchone() is not None
        with reading_store(self._store.folder) as sql:
            return sql.execute(query, stored).fetchone() is not None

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
