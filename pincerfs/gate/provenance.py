"""What agents did to names and bytes that a later verdict must still know, across mounts and restarts.

Everything is kept by path. An inode number would be lost when an editor saves, and would pass to a
stranger when it is reused.
"""

import os
import sqlite3
import threading
from collections import ChainMap, deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twin.paths import lineage, within
from twin.store.connection import Store
from twin.store.migrations import Migrations
from twin.store.reading import reading_store
from twin.store.waiting import WaitingRows
from twin.store.writer import Job, is_locked

migrations = Migrations("provenance")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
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
_PATIENCE_MS = 10


class Record(NamedTuple):
    path: str
    origin: str | None = None
    objection: str | None = None


class _Unwritten(NamedTuple):
    """What may reach the store a moment later. Records that are dropped late only err towards caution."""

    names: dict[str, bool]
    drops: list[tuple[str, int, Sequence[Record]]]
    """A path, the last serial that is outdated there, and the records that stay."""


class Provenance:
    def __init__(self, store: Store) -> None:
        store.migrate(migrations)
        self._store = store
        self._thread = threading.get_ident()
        self._waiting = WaitingRows(store.folder / "provenance-waiting")
        self._seen_waiting: set[Path] = set()
        self._serial = 0
        self._origins: dict[str, tuple[str, ...]] = {}
        self._objections: dict[str, str] = {}
        self._fresh = _Unwritten({}, [])
        self._unwritten: deque[_Unwritten] = deque()
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what other mounts have recorded."""
        if self._waiting.any():  # Before the table, since rows go from here to there.
            for file, batch in self._waiting.batches():
                if file not in self._seen_waiting:
                    self._seen_waiting.add(file)
                    for row in batch:
                        self._note(Record(*row))
        rows = self._store.sql.execute(
            "SELECT serial, path, origin, objection FROM provenance WHERE serial > ?", (self._serial,)
        )
        for serial, name, origin, objection in rows.fetchall():
            self._serial = serial
            self._note(Record(os.fsdecode(name), origin and os.fsdecode(origin), objection))

    def _note(self, record: Record) -> None:
        path, origin, objection = record
        if objection is not None:
            self._objections[path] = objection
        elif origin and origin not in self._origins.get(path, ()):
            self._origins[path] = (*self._origins.get(path, ()), origin)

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
            kept = [Record(path, origin) for origin in self._origins.get(path, ())]
            self._fresh.drops.append((path, self._serial, kept))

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
        if not records:
            return
        # A rename that waited for the store would hold up every call in its folder.
        if is_locked(self._store, _PATIENCE_MS):
            self._waiting.add(records)
        else:
            _insert(self._store, records)
        self.catch_up()

    def replace(self, vacated: Sequence[str], folder: bool, records: Sequence[Record] = ()) -> None:
        """What was at the `vacated` paths is gone. `records`, which were added, describe what came."""
        if outdated := {path for top in vacated for path in self._recorded(top, folder)}:
            kept: dict[str, list[Record]] = {path: [] for path in outdated}
            for path in outdated:
                self._origins.pop(path, None)
                self._objections.pop(path, None)
            for record in records:
                self._note(record)
                kept.get(record.path, []).append(record)
            self._fresh.drops.extend((path, self._serial, staying) for path, staying in kept.items())

    def _recorded(self, top: str, folder: bool) -> list[str]:
        if folder:
            return [path for path in {*self._origins, *self._objections} if within(path, top)]
        return [top] if top in self._origins or top in self._objections else []

    def made(self, path: str) -> bool:
        """Did an agent choose this name, or that of a folder above it?"""
        places = list(lineage(path))
        recent = ChainMap(self._fresh.names, *(batch.names for batch in reversed(self._unwritten.copy())))
        if any(recent.get(place) for place in places):
            return True
        stored = [os.fsencode(place) for place in places if place not in recent]
        query = f"SELECT 1 FROM made_names WHERE path IN ({','.join('?' * len(stored))})"
        if threading.get_ident() == self._thread:
            return self._store.sql.execute(query, stored).fetchone() is not None
        with reading_store(self._store.folder) as sql:
            return sql.execute(query, stored).fetchone() is not None

    def set_made(self, path: str, made: bool) -> None:
        self._fresh.names[path] = made

    def unwritten(self) -> Job | None:
        """Hands over the writing of what has happened since the last time."""
        if any(self._fresh):
            self._unwritten.append(self._fresh)
            self._fresh = _Unwritten({}, [])
        return self._write if self._unwritten or self._waiting.any() else None

    def _write(self, store: Store) -> None:
        """A batch is let go only once it is in the store."""
        for file, batch in self._waiting.batches():
            _insert(store, [Record(*row) for row in batch])
            self._waiting.remove(file)
        while self._unwritten:
            names, drops = self._unwritten[0]
            with store.writing() as sql:
                gone = [_subtree(path) for path, made in names.items() if not made]
                sql.executemany(f"DELETE FROM made_names WHERE {_IN_SUBTREE}", gone)
                fresh = [(os.fsencode(path),) for path, made in names.items() if made]
                sql.executemany("INSERT OR IGNORE INTO made_names VALUES (?)", fresh)
                for drop in drops:
                    _drop(sql, *drop)
            self._unwritten.popleft()


def _insert(store: Store, records: Sequence[Record]) -> None:
    rows = [(os.fsencode(path), origin and os.fsencode(origin), why) for path, origin, why in records]
    with store.writing() as sql:
        sql.executemany("INSERT INTO provenance (path, origin, objection) VALUES (?, ?, ?)", rows)


def _drop(sql: sqlite3.Connection, path: str, last: int, kept: Sequence[Record]) -> None:
    query = "SELECT serial, origin, objection FROM provenance WHERE path = ? AND serial <= ?"
    staying = set(kept)
    for serial, origin, objection in sql.execute(query, (os.fsencode(path), last)).fetchall():
        if (record := Record(path, origin and os.fsdecode(origin), objection)) in staying:
            staying.remove(record)
        else:
            sql.execute("DELETE FROM provenance WHERE serial = ?", (serial,))
