"""A SQLite file, table by table, as rows of cells between tabs under their columns' names."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import IO

from twin.votes.content.extract.parts import Parts, Text, encoded, whole
from twin.votes.content.secrets.tables.columns import is_telling_heading

# The file's own bytes are scanned as well, so these rows only have to show what each column is.
_ROWS = 2000
_LONGEST_CELL = 2000


def read_sqlite(file: IO[bytes]) -> Parts:
    with closing(_connected(file)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA trusted_schema = OFF")
        # While a transaction or a checkpoint is written, the header counts pages that are not there yet.
        database.execute("PRAGMA writable_schema = ON")
        # A view or a virtual table would run whatever the file says.
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        for (table,) in database.execute(tables).fetchall():
            names = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            try:
                yield from (Text(encoded(text)) for text in _excerpts(database, table, names))
            except sqlite3.DatabaseError:
                # Tables are torn while they are written. That hides something only under a telling heading.
                if any(map(is_telling_heading, names)):
                    raise


def _connected(file: IO[bytes]) -> sqlite3.Connection:
    if not isinstance(file, io.BytesIO):
        return sqlite3.connect(f"file:/proc/self/fd/{file.fileno()}?immutable=1", uri=True)
    content = bytearray(whole(file))
    content[18:20] = b"\1\1"  # A copy in memory has no write-ahead log.
    database = sqlite3.connect(":memory:")
    database.deserialize(content)
    return database


def _excerpts(database: sqlite3.Connection, table: str, names: list[str]) -> Iterator[str]:
    cells = ", ".join(
        f"iif(typeof({name}) = 'blob', '', substr({name}, 1, {_LONGEST_CELL}))"
        for name in map(_quoted, names)
    )
    filled = [f"length({_quoted(name)})" for name in names if is_telling_heading(name)]
    for condition in ("1", *filled):
        rows = database.execute(
            f"SELECT {cells} FROM {_quoted(table)} NOT INDEXED WHERE {condition} LIMIT {_ROWS}"
        )
        yield "\n".join("\t".join(" ".join((cell or "").split()) for cell in row) for row in (names, *rows))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
