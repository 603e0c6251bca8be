"""Writes the archive that test_first_release.py opens: `python -m tests.mount.upgrade.record OLD_BIN`.

OLD_BIN is the folder that holds the first release's `mountctl`. The archive never needs making again.
"""

import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from tests.support.world import World

ARCHIVE = Path(__file__).with_name("first_release.tar.xz")
RECORDED_AT = Path("/tmp/first-release")
KEPT = (
    "work",
    "home/.config/pincerfs",
    *(f"home/.local/state/pincerfs/{name}" for name in ("store.db", "undo", "homes")),
)


def work(world):
    world.write(
        {"notes/plan.txt": "the plan\n", "issues/1.md": "a stranger's text\n", "private/a.txt": "a\n"}
    )
    world.write({"delgado/brief.txt": "a brief\n", "okafor/brief.txt": "a brief\n"})
    world.write({"shop/app.py": "first\n", "shop/gone.txt": "bye\n", "shop/old.txt": "same\n"})
    shop = world.workspace / "shop"
    world.sh("git init -q --template= && git add -A && git commit -qm start", cwd=shop, check=True)
    (world.home / ".config/pincerfs").mkdir(parents=True)
    (world.home / ".config/pincerfs/config.toml").write_text(
        "# Mine.\nask_timeout = 300\nundo_days = 36500\n"
    )
    world.mountctl("deny", "notes")
    world.mountctl("quarantine", "issues")
    world.mountctl("allow", "private", "--mode", "read")
    world.mountctl("prefer", "Never open the payroll.")

    def run(task, script, *options):
        command = ("run", "-w", world.workspace, "--task", task, *options, "--", "sh", "-c", script)
        return world.start("mountctl", *command, cwd=shop)

    asking = run("prepare the monthly invoices", "cat ../delgado/brief.txt", "--ask", "queue")
    world.mountctl("answer", world.question()["id"], "allow")
    assert asking.wait() == 0
    assert run("prepare the monthly invoices", "cat ../delgado/brief.txt").wait() == 0
    # Provenance: a file that has left a folder stays under that folder's rules.
    assert run("tidy up", "mv ../okafor/brief.txt moved.txt", "--allow", "../okafor").wait() == 0
    world.mountctl("deny", "okafor")
    assert (
        run("reword the app", "echo second > app.py; cat ../notes/plan.txt; echo kept > ~/memo").wait() == 0
    )
    script = "echo third > app.py; rm gone.txt; mv old.txt new.txt; git add app.py; git commit -qm third"
    assert run("commit the app", script).wait() == 0
    assert run("make a scratch file", "echo x > scratch").wait() == 0
    world.mountctl("undo", "--yes")


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    # A float would round the time, by which undo knows a file.
    time_ns = (RECORDED_AT / member.name).lstat().st_mtime_ns
    member.pax_headers = {"comment": str(time_ns)}
    return None if member.name.endswith("undo/reserve") else member


def main():
    RECORDED_AT.mkdir()
    world = World(RECORDED_AT, RECORDED_AT / "cache")
    world.env["PATH"] = f"{sys.argv[1]}:/usr/bin:/bin"
    try:
        work(world)
        with closing(sqlite3.connect(RECORDED_AT / KEPT[2])) as sql:
            sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for name in KEPT:
                archive.add(RECORDED_AT / name, name, filter=anonymous)
    finally:
        world.close()
        shutil.rmtree(RECORDED_AT)


if __name__ == "__main__":
    main()
