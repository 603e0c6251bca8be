"""Erasing what was learned: on the user's word, or because it is old. Rules are left alone."""

import json
import os
import time

from twin.learning.answers import DAY, LESSON_DAYS, MOST_LESSONS
from twin.learning.writes import EPISODE_DAYS, MOST_EPISODES, pack_writes, unpack_writes
from twin.paths import within
from twin.sanitize.prf import Prf, TokenPath, covers
from twin.store import log_reader
from twin.store.connection import Store
from twin.store.log_writer import known_workspace

MOST_LOG_ROWS = 1_000_000
MOST_TASKS = 10_000


def forget(store: Store, path: str = "/") -> int:
    """Erase the answers, patterns and log of everything at or below `path`, and the tasks of whole
    workspaces there. Returns how many records went."""
    place = Prf.of(store).path(path)
    with store.writing() as sql:
        before = sql.total_changes
        roots = log_reader.workspaces(sql)
        condition, values = log_reader.under(path, roots)
        sql.execute(f"DELETE FROM log WHERE {condition}", values)
        whole = [(id,) for id, root in roots.items() if within(root, path)]
        tables = {name for (name,) in sql.execute("SELECT name FROM sqlite_master")}
        for table in tables & {"tasks", "lessons", "episodes", "host_answers"}:
            sql.executemany(f"DELETE FROM {table} WHERE workspace = ?", whole)
        lessons = sql.execute("SELECT id, place FROM lessons").fetchall()
        about = [(id,) for id, at in lessons if covers(place, tuple(json.loads(at)))]
        sql.executemany("DELETE FROM lessons WHERE id = ?", about)
        fences = [row for row in sql.execute("SELECT path FROM fences") if within(os.fsdecode(row[0]), path)]
        sql.executemany("DELETE FROM fences WHERE path = ?", fences)
        _forget_writes(store, place)
        erased = sql.total_changes - before
    store.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return erased


def _forget_writes(store: Store, place: TokenPath) -> None:
    for id, home, stored in store.sql.execute("SELECT id, home, writes FROM episodes").fetchall():
        root, writes = json.loads(home), unpack_writes(stored)
        kept = {path: breadth for path, breadth in writes.items() if not covers(place, (*root, *path))}
        if covers(place, tuple(root)) or (writes and not kept):
            store.sql.execute("DELETE FROM episodes WHERE id = ?", (id,))
        elif kept != writes:
            store.sql.execute("UPDATE episodes SET writes = ? WHERE id = ?", (pack_writes(kept), id))


def trim_log(store: Store, added: int) -> None:
    """A step no larger than twice the rows just `added`, so that no mount waits long for the store."""
    with store.writing() as sql:
        sql.execute(
            "DELETE FROM log WHERE id <= min((SELECT max(id) FROM log) - ?, (SELECT min(id) FROM log) + ?)",
            (MOST_LOG_ROWS, 2 * added),
        )


def compact(store: Store, workspace: str, home: TokenPath) -> None:
    """Drop what no vote will read again."""
    now = time.time()
    windows = (
        ("lessons", "workspace", known_workspace(store, workspace), MOST_LESSONS, LESSON_DAYS),
        ("episodes", "home", json.dumps(home), MOST_EPISODES, EPISODE_DAYS),
    )
    with store.writing() as sql:
        sql.execute("DELETE FROM tasks WHERE id <= (SELECT max(id) FROM tasks) - ?", (MOST_TASKS,))
        for table, column, value, most, days in windows:
            newest = f"SELECT id FROM {table} WHERE {column} = ?1 ORDER BY id DESC LIMIT 1 OFFSET {most}"
            sql.execute(f"DELETE FROM {table} WHERE {column} = ?1 AND id <= ({newest})", (value,))
            oldest = f"SELECT id FROM {table} ORDER BY id LIMIT 100"
            sql.execute(f"DELETE FROM {table} WHERE id IN ({oldest}) AND time < ?", (now - days * DAY,))
