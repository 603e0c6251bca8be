"""Reading the log of decisions. This imports little, because `status` and `log` must start quickly."""

import os
import sqlite3
from collections.abc import Iterator
from typing import Literal, NamedTuple

from twin.modes import DecidedBy, Mode
from twin.paths import child, within


class LogRow(NamedTuple):
    id: int
    time: float
    task_id: int
    task: str
    workspace: str
    path: str
    mode: Mode
    verdict: Literal["allow", "deny"]
    by: DecidedBy
    program: str
    note: str


class TaskCounts(NamedTuple):
    id: int
    time: float
    text: str
    workspace: str
    decisions: int
    refusals: int
    questions: int


class Filter(NamedTuple):
    workspace: str = "/"
    """This one, or any below it."""
    path: str | None = None
    """This one, or anything below it."""
    mode: str | None = None
    verdict: str | None = None
    by: str | None = None
    task_id: int | None = None
    since: float | None = None
    after: int = 0
    """Only rows with a higher id, for following the log."""


def entries(sql: sqlite3.Connection, wanted: Filter, newest: int | None = None) -> Iterator[LogRow]:
    """Oldest first: all that match, or the `newest` so many."""
    roots = workspaces(sql, wanted.workspace)
    if not roots:
        return
    condition, values = _condition(wanted, roots)
    query = (
        "SELECT id, time, task, workspace, path, mode, allowed, decider, program, note"
        f" FROM log WHERE {condition} ORDER BY id"
    )
    if newest is not None:
        query = f"SELECT * FROM ({query} DESC LIMIT {newest:d}) ORDER BY id"
    texts: dict[int, str] = {}
    for id, time, task, root, path, mode, allowed, by, program, note in sql.execute(query, values):
        if task not in texts:
            texts[task] = (sql.execute("SELECT text FROM tasks WHERE id = ?", (task,)).fetchone() or [""])[0]
        whole = os.fsdecode(path) if mode == Mode.CONNECT else real_path(os.fsdecode(path), roots[root])
        verdict: Literal["allow", "deny"] = "allow" if allowed else "deny"
        yield LogRow(
            id,
            time,
            task,
            texts[task],
            roots[root],
            whole,
            Mode(mode),
            verdict,
            by,
            *map(os.fsdecode, (program, note)),
        )


def recent_tasks(sql: sqlite3.Connection, workspace: str = "/", newest: int = 10) -> list[TaskCounts]:
    """Newest first."""
    roots = workspaces(sql, workspace)
    if not roots:
        return []
    rows = sql.execute(
        "SELECT id, time, text, workspace, decisions, refusals, questions FROM tasks"
        f" WHERE workspace IN ({', '.join(map(str, roots))}) ORDER BY id DESC LIMIT ?",
        (newest,),
    )
    return [TaskCounts(id, time, text, roots[root], *counts) for id, time, text, root, *counts in rows]


def workspaces(sql: sqlite3.Connection, folder: str = "/") -> dict[int, str]:
    """Those at or below the folder, by id. None in a store that no twin has used."""
    if not sql.execute("SELECT 1 FROM sqlite_master WHERE name = 'workspaces'").fetchone():
        return {}
    known = ((id, os.fsdecode(path)) for id, path in sql.execute("SELECT id, path FROM workspaces"))
    return {id: path for id, path in known if within(path, folder)}


def stored_path(path: str, workspace: str) -> bytes:
    """Without the workspace in front, which would be half of the log's size."""
    return os.fsencode(path[len(workspace) :].lstrip("/") if within(path, workspace) else path)


def real_path(stored: str, workspace: str) -> str:
    return stored if stored.startswith("/") else child(workspace, stored) if stored else workspace


def under(path: str, roots: dict[int, str]) -> tuple[str, list[object]]:
    """The condition, and its values, for rows of these workspaces at or below `path`."""
    whole = [str(id) for id, root in roots.items() if within(root, path)]
    parts, values = [f"workspace IN ({', '.join(whole)})"] if whole else [], list[object]()
    for id, root in roots.items():
        if not within(root, path):
            name = stored_path(path, root)
            parts.append(f"(path >= ? AND path < ? AND (path = ? OR path >= ?) AND workspace = {id})")
            values += [name, name + b"0", name, name + b"/"]
    return f"({' OR '.join(parts) or '0'})", values


def _condition(wanted: Filter, roots: dict[int, str]) -> tuple[str, list[object]]:
    condition, values = under(wanted.path or "/", roots)
    tests = {
        "task = ?": wanted.task_id,
        "decider = ?": wanted.by,
        "allowed = ?": None if wanted.verdict is None else wanted.verdict == "allow",
        "mode = ?": wanted.mode,
        "time >= ?": wanted.since,
        "id > ?": wanted.after,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join([*given, condition]), [*given.values(), *values]
