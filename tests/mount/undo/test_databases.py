"""SQLite on both sides of a mount: one side is told that it is busy, and no acknowledged row is lost."""

import itertools
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest

from tests.mount.undo.hooked import undo
from tests.mount.undo.mounts import kill_mount, open_mount
from tests.support.world import eventually

ROUNDS = int(os.environ.get("PINCERFS_TEST_KILLS", 2))
MODES = ("wal", "delete")
# Obeys one line at a time, and answers each with one line.
CLIENT = """
import sqlite3, sys
for line in sys.stdin:
    order, _, text = line.strip().partition(" ")
    try:
        if order == "open":
            db = sqlite3.connect(f"file:{text}", uri=True, timeout=0.02, isolation_level=None)
        elif order == "close":
            db.close()
        print(db.execute(text).fetchall() if order == "do" else "ok", flush=True)
    except sqlite3.Error as error:
        print(error.sqlite_errorname, flush=True)
"""
# Prints each row that was acknowledged. Readers check that they see whole transactions.
WORKER = """
import random, sqlite3, sys, time
name, writes = sys.argv[1], sys.argv[2] == "writer"
for number in range(10**9):
    try:
        db = sqlite3.connect(f"file:{sys.argv[3]}?mode={'rw' if writes else 'ro'}", uri=True, timeout=0.2)
        for step in range(random.randrange(1, 6)):
            if writes:
                row = f"{name}.{number}.{step}"
                with db:
                    db.executemany("INSERT INTO t VALUES (?, zeroblob(3000))", [(row,)] * 2)
                print(row, flush=True)
            else:
                assert db.execute("SELECT count(*) FROM t").fetchone()[0] % 2 == 0
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
    finally:
        db.close()
    time.sleep(random.random() / 50)
"""


class Client:
    def __init__(self, world, cwd):
        self._process = world.start(sys.executable, "-Sc", CLIENT, cwd=cwd, stdin=subprocess.PIPE)

    def __call__(self, line):
        print(line, file=self._process.stdin, flush=True)
        return self._process.stdout.readline().strip()


def make(path, mode):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE t (name, padding)")


def names_in(path):
    with closing(sqlite3.connect(path, timeout=20)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return [name for (name,) in db.execute("SELECT name FROM t")]


def test_in_every_order_of_opening_a_side_works_or_is_busy_and_then_has_its_turn(world):
    sides = {"inside": Client(world, open_mount(world)), "outside": Client(world, world.workspace)}
    orders = itertools.product(
        MODES, itertools.permutations(sides), itertools.product(("rw", "ro"), repeat=2)
    )
    for number, (mode, order, access) in enumerate(orders):
        make(path := world.workspace / f"{number}.db", mode)
        clients, rows = [(sides[side], how) for side, how in zip(order, access, strict=True)], []

        def works(client, how, rows=rows):
            order = f"INSERT INTO t VALUES ({len(rows)}, 0)" if how == "rw" else "SELECT count(*) FROM t"
            answer = client(f"do {order}")
            assert answer in ("SQLITE_BUSY", "[]" if how == "rw" else f"[({len(rows)},)]")
            rows += [len(rows)] * (answer == "[]")
            return answer != "SQLITE_BUSY"

        for client, how in clients:
            assert client(f"open {path.name}?mode={how}") == "ok"
            works(client, how)
        assert sum(works(*each) for each in clients), (mode, order, access)
        clients[0][0]("close")
        eventually(lambda last=clients[1]: works(*last))
        clients[1][0]("close")
        assert names_in(path) == rows


def test_a_database_that_is_made_inside_is_busy_outside_at_once(world):
    inside, outside = Client(world, open_mount(world)), Client(world, world.workspace)
    for order in ("open new.db", "do PRAGMA journal_mode = wal", "do CREATE TABLE t (name, padding)"):
        assert not inside(order).startswith("SQLITE")
    outside("open new.db")
    for number in range(150):
        assert inside(f"do INSERT INTO t VALUES ({number}, 0)") == "[]"
        assert number % 50 or outside("do INSERT INTO t VALUES (-1, 0)") == "SQLITE_BUSY"
    inside("close")
    assert names_in(world.workspace / "new.db") == list(range(150))


@pytest.mark.parametrize("mode", MODES)
def test_kills_on_either_side_lose_no_acknowledged_row(world, mode):
    random, acknowledged = Random(mode), set()
    make(world.workspace / "shared.db", mode)
    for turn in range(ROUNDS):
        places = {"in": open_mount(world), "out": world.workspace}
        workers = {
            (side, job): world.start(
                sys.executable, "-Sc", WORKER, f"{side}{turn}", job, "shared.db", cwd=places[side]
            )
            for side in places
            for job in ("writer", "reader")
        }
        for _ in range(random.randrange(3, 20)):
            for side in places:
                line = workers[side, "writer"].stdout.readline()
                assert line, workers[side, "writer"].stderr.read()
                acknowledged.add(line.strip())
        assert [worker.poll() for worker in workers.values()] == [None] * 4, [
            worker.stderr.read() for worker in workers.values() if worker.poll()
        ]
        victims = [kill_mount, *(worker.kill for worker in workers.values())]
        for kill in random.sample(victims, len(victims)):
            kill()
        for worker in workers.values():
            acknowledged.update(worker.stdout.read().split("\n")[:-1])
        world.execute("fusermount3", "-uzq", places["in"])
        assert acknowledged <= set(names_in(world.workspace / "shared.db"))


def test_undo_leaves_a_database_that_is_open_or_has_later_rows_in_its_log(world):
    make(path := world.workspace / "app.db", "wal")
    inside, outside = Client(world, open_mount(world)), Client(world, world.workspace)
    for order in ("open app.db", "do INSERT INTO t VALUES ('agent', 0)", "close"):
        inside(order)
    outside("open app.db")
    eventually(lambda: outside("do INSERT INTO t VALUES ('user', 0)") == "[]")
    assert "has this database open" in undo("1", force=True)["app.db"]
    outside._process.kill()
    outside._process.wait()
    assert undo("1") == {"app.db": "the database was written since the task"}
    assert undo("1", force=True) == {}
    assert names_in(path) == []
    undo()
    assert names_in(path) == ["agent", "user"]
