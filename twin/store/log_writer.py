"""Writing tasks and decisions to the store."""

import os
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

from twin.modes import DecidedBy, Mode
from twin.store.connection import Store
from twin.store.log_reader import stored_path
from twin.store.schema import migrations

NO_TASK = 0
_LONGEST_TEXT = 20_000
_MODES = {mode: mode.value for mode in Mode}

Row = tuple[float, str, Mode, bool, DecidedBy, str]
"""Time, path, mode, whether it was allowed, by whom, and the calling program."""

_ROW = "(?, ?, ?, ?, ?, ?, ?, ?, ?)"
_INSERT = (
    f"INSERT INTO log (workspace, task, time, path, mode, allowed, decider, program, note) VALUES {_ROW}"
)
_ROWS_A_STATEMENT = 100


class Task(NamedTuple):
    id: int = NO_TASK
    text: str = ""
    """The prompts so far, one to a line, with secrets removed."""


def storable(text: str) -> str:
    return text[:_LONGEST_TEXT].encode(errors="replace").decode()


def known_workspace(store: Store, workspace: str) -> int:
    """Its id, or 0 if nothing was ever done there."""
    found = store.sql.execute(
        "SELECT id FROM workspaces WHERE path = ?", (os.fsencode(workspace),)
    ).fetchone()
    return int(found[0]) if found else 0


def register_workspace(store: Store, workspace: str) -> int:
    with store.writing() as sql:
        sql.execute("INSERT OR IGNORE INTO workspaces (path) VALUES (?)", (os.fsencode(workspace),))
        return known_workspace(store, workspace)


def start_task(store: Store, workspace: str, text: str) -> Task:
    with store.writing() as sql:
        row = (register_workspace(store, workspace), time.time(), storable(text))
        added = sql.execute("INSERT INTO tasks (workspace, time, text) VALUES (?, ?, ?)", row)
    return Task(added.lastrowid or NO_TASK, text)


def save_text(store: Store, task: Task) -> None:
    with store.writing() as sql:
        sql.execute("UPDATE tasks SET text = ? WHERE id = ?", (storable(task.text), task.id))


def write_rows(store: Store, workspace: str, task: int, rows: Sequence[Row], answers: int) -> None:
    with store.writing() as sql:
        id = register_workspace(store, workspace)
        # This shares the interpreter with the request loop, for every file of an `npm install`. So a row
        # costs no call, and no statement of its own, at which the two threads would take turns.
        top = workspace.rstrip("/") + "/"
        skip, codec = len(top), (sys.getfilesystemencoding(), "surrogateescape")
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            values: list[object] = []
            for at, path, mode, allowed, by, program in some:
                stored = path[skip:].encode(*codec) if path[:skip] == top else stored_path(path, workspace)
                name = program if program.isascii() else os.fsencode(program)
                values += (id, task, at, stored, _MODES[mode], 1 if allowed else 0, by, name, "")
            sql.execute(_INSERT + f", {_ROW}" * (len(some) - 1), values)
        unanswered = len({row[1] for row in rows if row[4] == "timeout"})
        sql.execute(
            "UPDATE tasks SET decisions = decisions + ?, refusals = refusals + ?, questions = questions + ?"
            " WHERE id = ?",
            (len(rows), sum(not row[3] for row in rows), answers + unanswered, task),
        )


def note(store: Store, workspace: str, task: int | None, path: str, text: str) -> None:
    """Log that something read from `path` was withheld, such as a dropped hint. Nothing is learned."""
    store.migrate(migrations)
    with store.writing() as sql:
        place = (
            register_workspace(store, workspace),
            task or NO_TASK,
            time.time(),
            stored_path(path, workspace),
        )
        sql.execute(_INSERT, (*place, Mode.READ.value, False, "twin", b"", storable(text).encode()))
