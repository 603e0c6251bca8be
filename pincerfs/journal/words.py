"""Each prompt's words. They lie in the store and not in the journal, so that `forget` erases them."""

import sqlite3

from twin.store.connection import Store
from twin.store.log_writer import storable
from twin.store.migrations import Migrations

migrations = Migrations("prompt_words")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE prompt_words (entry TEXT NOT NULL, task INTEGER NOT NULL, text TEXT NOT NULL)")
    db.execute("CREATE INDEX prompt_words_by_task ON prompt_words (task)")
    db.execute(
        "CREATE TRIGGER prompt_words_go_with_their_task AFTER DELETE ON tasks"
        " BEGIN DELETE FROM prompt_words WHERE task = old.id; END"
    )


def save_words(store: Store, entry: str, task: int, text: str) -> None:
    """`text` must have had its secrets removed."""
    store.migrate(migrations)
    with store.writing() as sql:
        sql.execute("INSERT INTO prompt_words VALUES (?, ?, ?)", (entry, task, storable(text)))
