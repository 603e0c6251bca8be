"""The mount outlives bad luck, and the next start cleans up when it does not."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.world import PATIENCE, eventually

FAULTY_MOUNT = """
import sys
from twin.twin import Twin
from mountctl.cli import main

decide = Twin.decide
async def faulty(self, request):
    if request.path.endswith("/a.txt"):
        raise ZeroDivisionError
    return await decide(self, request)
Twin.decide = faulty
main()
"""

MOUNT_ON_A_SLOW_DISK = """
import time
from twin.store.connection import Store
from mountctl.cli import main

close = Store.close
Store.close = lambda self: time.sleep(0.5) or close(self)
main()
"""


def one_line(result):
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def fold_in_the_log(store):
    """SQLite does this only for a database that nobody else has open."""
    with closing(sqlite3.connect(store, timeout=0)) as sql:
        assert sql.execute("PRAGMA journal_mode = DELETE").fetchone() == ("delete",)


def test_an_exception_fails_one_call_and_grants_nothing(world):
    world.repository({"a.txt": "first", "b.txt": "second"})
    mount = world.root / "mnt"
    mount.mkdir()
    world.expected_errors.append("ZeroDivisionError")
    world.execute(sys.executable, "-c", FAULTY_MOUNT, "mount", ".", mount, check=True)
    result = world.sh("cat a.txt b.txt", cwd=mount)
    assert result.stdout == "second"
    assert "Input/output error" in result.stderr
    assert "ZeroDivisionError" in (world.home / ".local/state/pincerfs/errors.log").read_text()


def test_a_full_disk_is_an_errno(world):
    (world.root / "mnt").mkdir()
    script = """
        mount -t tmpfs -o size=1m none "$PWD" && cd "$PWD" && mountctl mount . ../mnt || exit
        head -c 2000000 /dev/zero > ../mnt/big
        rm ../mnt/big && echo alive > ../mnt/small && cat ../mnt/small
        mountctl unmount ../mnt
    """
    result = world.execute("unshare", "-Urm", "sh", "-c", script)
    assert "No space left on device" in result.stderr
    assert result.stdout == "alive\n"


def test_rules_can_change_in_the_middle_of_deletes(world):
    world.repository({f"tree/{number}": "x" for number in range(1500)} | {"a.txt": "first"})
    mount = world.mount()
    remover = world.start("rm", "-r", "tree", cwd=mount)
    while remover.poll() is None:
        world.mountctl("deny", "tree", "--for", "task")
        remover.communicate(timeout=PATIENCE)
    assert world.sh("cat a.txt", cwd=mount).stdout == "first"


def test_callers_killed_in_mid_request_do_not_freeze_the_mount(world, mounted):
    script = "while :; do cat a.txt missing; done"
    for _ in range(60):
        caller = world.start(
            "sh", "-c", script, cwd=mounted, stderr=subprocess.DEVNULL, start_new_session=True
        )
        caller.stdout.readline()
        os.killpg(caller.pid, signal.SIGKILL)
        caller.communicate(timeout=PATIENCE)
    assert world.rows("pending") == []


def test_the_next_start_cleans_up_after_a_kill(world, mounted):
    world.sh("echo kept > new.txt", cwd=mounted, check=True)
    os.kill(world.rows("status")[0]["pid"], signal.SIGKILL)
    eventually(lambda: world.rows("status") == [])
    assert world.sh(f"cat {mounted}/a.txt").stdout == ""
    world.mountctl("mount", world.workspace, mounted)
    assert (mounted / "new.txt").read_text() == "kept\n"
    assert len(list((world.root / "run/pincerfs").glob("*/control"))) == 1


def test_a_mountpoint_inside_the_workspace_is_refused(world):
    (world.workspace / "mnt").mkdir()
    assert "inside the workspace" in one_line(world.mountctl("mount", ".", "mnt", check=False))


def test_a_missing_fuse_device_is_named(world):
    (world.root / "mnt").mkdir()
    script = "mount -t tmpfs none /dev && : > /dev/null && mountctl mount . ../mnt"
    assert "/dev/fuse is missing" in one_line(world.execute("unshare", "-Urm", "sh", "-c", script))


def test_the_store_is_let_go_once_unmount_returns(world):
    mount = world.root / "mnt"
    mount.mkdir()
    world.execute(sys.executable, "-c", MOUNT_ON_A_SLOW_DISK, "mount", ".", mount, check=True)
    world.mountctl("unmount", mount)
    fold_in_the_log(world.home / ".local/state/pincerfs/store.db")


@pytest.mark.parametrize("damage", [b"not a database" * 100, None])
def test_a_damaged_store_stops_the_mount(world, mounted, damage):
    world.mountctl("unmount", mounted)
    store = world.home / ".local/state/pincerfs/store.db"
    fold_in_the_log(store)
    whole = store.read_bytes()
    store.write_bytes(damage or whole[:100] + b"\xff" * (len(whole) - 100))
    assert "damaged" in one_line(world.mountctl("mount", ".", mounted, check=False))
    assert os.listdir(mounted) == []
