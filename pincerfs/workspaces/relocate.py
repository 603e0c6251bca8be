"""Rewriting the store for a folder that has moved. Doing it twice changes nothing more."""

import json
import os
import sqlite3
from contextlib import closing

from pincerfs.gate.provenance import Provenance
from pincerfs.held.store import HeldStore
from pincerfs.host.xdg import state_folder
from twin.sanitize.prf import Prf, covers
from twin.store.connection import Store

# In any table, a column with one of these names follows the move if it holds an absolute path as a BLOB.
_PATH_COLUMNS = ("path", "origin", "git_dir", "workspace")
_TOKEN_COLUMNS = (("lessons", "place"), ("episodes", "home"))


def relocate(old: str, new: str, whole: bool) -> None:
    """Not `whole` if another folder now uses what is stored. Refusals hold at both places in any case."""
    with closing(Store(state_folder())) as store, store.explained():
        prf, provenance = Prf.of(store), Provenance(store)
        # A permission must not travel to a place that an agent chose.
        by_agent = provenance.origins(new) or (provenance.made(new) and not provenance.made(old))
        if whole:
            HeldStore(store.folder).relocate(old, new)
        with store.writing() as sql:
            paths = {"old": os.fsencode(old), "new": os.fsencode(new)}
            if whole and not by_agent:
                refusals = sql.execute(f"SELECT {_RULE} FROM rules WHERE {_REFUSALS}", paths).fetchall()
                _merge_workspaces(sql, paths)
                _move_paths(sql, paths)
                _move_tokens(sql, prf, old, new)
                sql.executemany(f"INSERT OR IGNORE INTO rules ({_RULE}) VALUES (?, ?, ?, ?, ?)", refusals)
            else:
                copies = _RULE.replace("path", _moved("path"))
                sql.execute(
                    f"INSERT OR IGNORE INTO rules ({_RULE}) SELECT {copies} FROM rules WHERE {_REFUSALS}",
                    paths,
                )
                sql.execute(
                    "INSERT INTO provenance (path, origin, objection)"
                    f" SELECT {_moved('path')}, origin, objection FROM provenance WHERE {_below('path')}",
                    paths,
                )


def _below(column: str) -> str:
    start = f"substr({column}, 1, length(:old) + 1)"
    return f"typeof({column}) = 'blob' AND ({column} = :old OR {start} = CAST(:old || '/' AS BLOB))"


def _moved(column: str) -> str:
    return f"CAST(:new || substr({column}, length(:old) + 1) AS BLOB)"


_RULE = "path, effect, modes, answered, made"
_REFUSALS = f"effect != 'allow' AND {_below('path')}"


def _columns(sql: sqlite3.Connection) -> list[tuple[str, str]]:
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    return [(table, column) for table, column in sql.execute(query) if column in _PATH_COLUMNS]


def _merge_workspaces(sql: sqlite3.Connection, paths: dict[str, bytes]) -> None:
    """The new path may have been a workspace before."""
    pairs = sql.execute(
        f"SELECT moving.id, met.id FROM (SELECT id, {_moved('path')} AS path FROM workspaces"
        f" WHERE {_below('path')}) moving JOIN workspaces met USING (path)",
        paths,
    ).fetchall()
    for table, column in _columns(sql):
        if column == "workspace":
            sql.executemany(f'UPDATE OR REPLACE "{table}" SET workspace = ? WHERE workspace = ?', pairs)


def _move_paths(sql: sqlite3.Connection, paths: dict[str, bytes]) -> None:
    for table, column in _columns(sql):
        sql.execute(
            f'UPDATE OR REPLACE "{table}" SET {column} = {_moved(column)} WHERE {_below(column)}', paths
        )


def _move_tokens(sql: sqlite3.Connection, prf: Prf, old: str, new: str) -> None:
    before, after = prf.path(old), prf.path(new)
    for table, column in _TOKEN_COLUMNS:
        for (stored,) in sql.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall():
            if covers(before, place := tuple(json.loads(stored))):
                moved = json.dumps(after + place[len(before) :])
                sql.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (moved, stored))
