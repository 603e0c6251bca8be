"""The twin's tables. Only `rules`, `fences` and `log` hold real paths; what the votes read holds tokens."""

import os
import sqlite3

from twin.store.migrations import Migrations

migrations = Migrations("twin")

_VERSION_1 = """
CREATE TABLE prf (key BLOB NOT NULL);
CREATE TABLE rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, effect TEXT NOT NULL, modes TEXT NOT NULL,
    answered INTEGER NOT NULL, made REAL NOT NULL, UNIQUE (path, effect, modes, answered));
CREATE TABLE fences (path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE workspaces (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, time REAL NOT NULL, text TEXT NOT NULL,
    decisions INTEGER NOT NULL DEFAULT 0, refusals INTEGER NOT NULL DEFAULT 0,
    questions INTEGER NOT NULL DEFAULT 0);
CREATE INDEX tasks_by_workspace ON tasks (workspace);
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, task INTEGER NOT NULL,
    mode TEXT NOT NULL, allowed INTEGER NOT NULL, decider TEXT NOT NULL, time REAL NOT NULL,
    path BLOB NOT NULL, program BLOB NOT NULL, note BLOB NOT NULL);
CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, task INTEGER NOT NULL,
    time REAL NOT NULL, prompt TEXT NOT NULL, gists TEXT NOT NULL, place TEXT NOT NULL, name INTEGER NOT NULL,
    modes TEXT NOT NULL, allowed INTEGER NOT NULL, once INTEGER NOT NULL, named INTEGER NOT NULL,
    on_file INTEGER NOT NULL, rule TEXT NOT NULL);
CREATE INDEX lessons_by_workspace ON lessons (workspace);
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, home TEXT NOT NULL,
    task INTEGER NOT NULL, time REAL NOT NULL, prompt TEXT NOT NULL, gist BLOB NOT NULL,
    words BLOB NOT NULL, writes BLOB NOT NULL);
CREATE INDEX episodes_by_home ON episodes (home)
"""


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    for statement in _VERSION_1.split(";"):
        db.execute(statement)
    db.execute("INSERT INTO prf VALUES (?)", (os.urandom(32),))
