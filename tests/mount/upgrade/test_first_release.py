"""What the first release stored opens whole: its settings, store, journal and private home."""

import json
import os
import sqlite3
import tarfile
import time
from contextlib import closing

from pincerfs.host.xdg import state_folder
from pincerfs.workspaces.identity import oldest_entries
from pincerfs.workspaces.registry import KnownFolder, stable_name
from tests.mount.upgrade.record import ARCHIVE, RECORDED_AT


def unpack(world):
    """Each test has a folder of its own, so the workspace arrives as one that was moved from another disk."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(world.root)
        for member in archive:
            times = (int(member.pax_headers["comment"]),) * 2
            os.utime(world.root / member.name, ns=times, follow_symlinks=False)
    known = {}
    for place in ("work", "work/shop"):
        old = str(RECORDED_AT / place)
        known[place] = KnownFolder(old, old, stable_name(old), oldest_entries(str(world.root / place)))
    (state_folder() / "folders.json").write_text(json.dumps(known))
    # What was learned expires, and the archive grows older.
    with closing(sqlite3.connect(state_folder() / "store.db")) as sql, sql:
        for table in ("lessons", "episodes"):
            assert sql.execute(f"UPDATE {table} SET time = ?", (time.time(),)).rowcount


def test_everything_opens_whole(world):
    unpack(world)
    shop = world.workspace / "shop"

    def run(task, script):
        command = ("run", "-w", world.workspace, "--task", task, "--", "sh", "-c", script)
        return world.mountctl(*command, cwd=shop, check=False).stdout

    assert world.mountctl("config", "ask_timeout").stdout.strip() == "300"
    assert "Never open the payroll." in world.mountctl("prefer").stdout
    assert {(row["effect"], row["path"], *row["modes"]) for row in world.rows("grants")} == {
        ("deny", "notes", "read", "write", "delete"),
        ("deny", "okafor", "read", "write", "delete"),
        ("quarantine", "issues", "read", "write", "delete"),
        ("allow", "private", "read"),
    }
    log = {(row["path"], row["verdict"], row["by"]) for row in world.rows("log", "--all")}
    assert {("notes/plan.txt", "deny", "rule"), ("delgado/brief.txt", "allow", "user")} <= log

    assert [(row["id"], row["text"]) for row in world.rows("diff", "--list")] == [
        ("u1", "undo of 6"),
        ("6", "make a scratch file"),
        ("5", "commit the app"),
        ("4", "reword the app"),
        ("3", "tidy up"),
    ]
    assert "-second\n+third\n" in world.mountctl("diff", "5").stdout
    for task, text in (("5", "second\n"), ("4", "first\n")):
        assert {row["result"] for row in world.rows("undo", task, "--yes")} == {"undone"}
        assert (shop / "app.py").read_text() == text
    state = world.sh("git fsck --no-dangling && git log --format=%s && git status -s", cwd=shop, check=True)
    assert state.stdout == "start\n?? moved.txt\n"
    world.mountctl("undo", "u1", "--yes")
    assert (shop / "scratch").read_text() == "x\n"

    everything = "cat ~/memo ../notes/plan.txt ../issues/1.md moved.txt ../private/a.txt ../delgado/brief.txt"
    assert run("prepare the monthly invoices", everything) == "kept\na\na brief\n"
    assert run("repaint the fence", "cat ../delgado/brief.txt") == ""
