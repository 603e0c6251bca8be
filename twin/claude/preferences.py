"""Standing preferences: sentences in the user's own words, which every task's policy must honour."""

import sqlite3
from typing import NamedTuple

from twin.errors import Problem
from twin.store.connection import Store
from twin.store.migrations import Migrations

MOST_LETTERS = 500
MOST_PREFERENCES = 50

migrations = Migrations("preferences")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE preferences (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL UNIQUE)")


class Preference(NamedTuple):
    id: int
    text: str


def tidy(text: str) -> str:
    """A preference as one line, or a `Problem` that says why it cannot be one."""
    line = " ".join(text.encode(errors="replace").decode().split())
    if not line:
        raise Problem("the preference is empty; say it in a sentence")
    if len(line) > MOST_LETTERS:
        raise Problem(
            f"the preference has {len(line)} characters; split it into ones of {MOST_LETTERS} at most"
        )
    return line


class Preferences:
    def __init__(self, store: Store) -> None:
        store.migrate(migrations)
        self._store = store

    def all(self) -> list[Preference]:
        return [Preference(*row) for row in self._store.sql.execute("SELECT * FROM preferences ORDER BY id")]

    def texts(self) -> list[str]:
        return [preference.text for preference in self.all()]

    def add(self, text: str) -> Preference:
        """Keep a tidy text that has had its secrets removed. Saying it twice keeps it once."""
        with self._store.writing() as sql:
            kept = {preference.text: preference for preference in self.all()}
            if text in kept:
                return kept[text]
            if len(kept) >= MOST_PREFERENCES:
                raise Problem(f"{MOST_PREFERENCES} preferences is the limit; remove one first")
            [row] = sql.execute("INSERT INTO preferences (text) VALUES (?) RETURNING *", [text])
            return Preference(*row)

    def remove(self, id: int) -> Preference:
        with self._store.writing() as sql:
            for preference in self.all():
                if preference.id == id:
                    sql.execute("DELETE FROM preferences WHERE id = ?", [id])
                    return preference
        raise Problem(f"there is no preference {id}; `mountctl prefer` lists them")
