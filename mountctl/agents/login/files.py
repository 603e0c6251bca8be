"""The user's own login, read and saved as JSON whether the agent keeps it in a file or in a database.

opencode 2 keeps logins in `opencode.db`, beside every project's conversations. Only that table goes in, as
a JSON file which our plugin keeps in step with the private database. The host never opens that database.
"""

import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from pincerfs.host.atomic import write_atomically

BUSY_SECONDS = 5


def name_inside(name: str) -> str:
    return f"{name}.json" if name.endswith(".db") else name


def read(source: str) -> bytes:
    if not source.endswith(".db"):
        return Path(source).read_bytes()
    rows = {}
    # opencode 1 has a database of the same name, which may lack the table.
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as sql:
        sql.row_factory = sqlite3.Row
        rows = {
            row["id"]: {**row, "value": json.loads(row["value"])}
            for row in sql.execute("SELECT * FROM credential")
        }
    return json.dumps(rows).encode()


def save(source: str, content: bytes) -> None:
    if not source.endswith(".db"):
        return write_atomically(source, content)
    values = [(json.dumps(row["value"]), id) for id, row in json.loads(content).items()]
    try:
        with closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as sql, sql:
            sql.executemany("UPDATE credential SET value = ? WHERE id = ?", values)
    except sqlite3.Error as error:
        raise OSError(f"{source}: {error}") from None


def stamp(path: str) -> tuple[object, ...]:
    """Differs after any change. It opens nothing."""
    found = []
    for each in (path, f"{path}-wal"):
        with suppress(OSError):
            status = os.lstat(each)
            found.append((status.st_ino, status.st_size, status.st_ctime_ns))
    return tuple(found)
