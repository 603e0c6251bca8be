"""What is stored outlasts a jumping clock, another workspace's work, and a move."""

import os
import shlex
import tempfile
import time

import pytest

from pincerfs.host.xdg import state_folder
from pincerfs.journal.hooks import Unsaved
from pincerfs.journal.pruning import Pruner
from pincerfs.journal.storage import JournalStore
from pincerfs.workspaces.registry import stable_name
from tests.mount.undo.hooked import Hooked, entries, undo
from tests.support.world import write_files

MB, DAY = 1 << 20, 86_400
SHIFTED_CLOCK = """
import os, time
shift, seconds, nanoseconds = int(os.environ["SHIFT"]), time.time, time.time_ns
time.time, time.time_ns = lambda: seconds() + shift, lambda: nanoseconds() + shift * 10**9
"""


def test_a_clock_that_jumps_neither_reorders_nor_erases(world):
    write_files(world.root, {"clock/sitecustomize.py": SHIFTED_CLOCK})
    for name, shift in (("one", 0), ("two", -3600), ("three", 15 * DAY), ("four", 0)):
        shifted = world.env | {"PYTHONPATH": str(world.root / "clock"), "SHIFT": str(shift)}
        world.mountctl("run", "--task", name, "--", "touch", name, env=shifted)
        assert [row["path"] for row in world.rows("diff")] == [name]
    rows = world.rows("diff", "--list")
    assert [row["text"] for row in rows] == ["four", "three", "two", "one"]
    assert rows[1]["time"] > rows[0]["time"] + 14 * DAY and rows[2]["time"] < rows[3]["time"]


def test_a_task_expires_once_the_later_date_has_held(world, monkeypatch):
    now = time.time_ns()

    def start_on(day, task=None):
        monkeypatch.setattr(time, "time_ns", lambda: now + day * DAY * 10**9)
        if task:
            with Hooked(world.workspace).task(task) as agent:
                agent.apply("create", f"file{task}", b"")
        Pruner(JournalStore(state_folder()), str(world.workspace), 14, MB).tidy("")
        return [entry.task for entry in entries()]

    start_on(0, task=1)
    assert start_on(-400, task=2) == start_on(1) == start_on(20) == ["2", "1"]
    assert start_on(21, task=3) == ["3"]
    assert "dropped as older than undo_days" in world.mountctl("undo", "1", check=False).stderr


def test_holes_cost_nothing_and_stay_holes(world):
    other = world.root / "other"
    other.mkdir()
    world.sh(
        "truncate -s 1500M disk.img && printf old | dd of=disk.img bs=1M seek=700 conv=notrunc", check=True
    )
    world.sh("truncate -s 2G sparse", cwd=other, check=True)
    world.run("printf n | dd of=disk.img bs=1M seek=700 conv=notrunc", check=True)
    world.mountctl("run", "--", "rm", "sparse", cwd=other)
    world.mountctl("undo", "--yes")
    world.mountctl("undo", "--yes", cwd=other)
    for path, size in ((world.workspace / "disk.img", 1500 * MB), (other / "sparse", 2048 * MB)):
        assert (path.stat().st_size, path.stat().st_blocks < 100) == (size, True)
    assert world.sh("dd if=disk.img bs=1M skip=700 count=1 | head -c3").stdout == "old"


def test_another_workspaces_latest_work_is_never_pushed_out(world):
    other = world.root / "other"
    write_files(other, {"older": b"x" * (MB // 4), "latest": b"x" * (MB // 2), "more": b"x" * (MB // 4)})
    world.write({"fits": b"x" * (MB // 3), "too big": b"x" * (MB // 3), "small": "x"})
    there, here = Hooked(other, limit=MB), Hooked(world.workspace, limit=MB)
    for number, name in ((1, "older"), (2, "latest")):
        with there.task(number):
            there.apply("unlink", name)
    with here.task(3):
        here.apply("unlink", "fits")
        assert here.journal.summary()["dropped"] == [
            f"task 1 of {other} can no longer be undone: dropped to stay within undo_limit_mb (1)"
        ]
        with pytest.raises(Unsaved):
            here.apply("unlink", "too big")
    assert "task 1 of" in world.mountctl("diff", "--list", cwd=other).stderr
    # However much the others hold, small edits go on.
    with Hooked(world.workspace, limit=MB // 2).task(4) as agent:
        agent.apply("unlink", "small")
    assert undo("2") == {} and (other / "latest").exists()


def test_the_advice_for_a_file_too_large_to_save_settles_it(world):
    world.write({"big.bin": b"x" * (2 * MB), "earlier.bin": b"x" * (2 * MB // 3)})
    world.mountctl("config", "undo_limit_mb", "1")
    world.run("rm earlier.bin", check=True)
    refused = world.run("echo new > big.bin")
    assert refused.returncode and (world.workspace / "big.bin").stat().st_size == 2 * MB
    advice = refused.stderr[refused.stderr.index("mountctl allow") :].splitlines()[0].strip("`")
    world.execute(*shlex.split(advice), check=True)
    world.run("echo new > big.bin", check=True)
    world.write({"later.bin": b"x" * (2 * MB // 3)})
    assert "task 1 of" in world.run("rm later.bin", check=True).stderr


def test_an_empty_store_is_a_clear_failure(world):
    world.write({"notes/a": "mine"})
    world.mountctl("deny", "notes")
    os.truncate(state_folder() / "store.db", 0)
    for command in (("run", "--", "cat", "notes/a"), ("grants",), ("log",), ("deny", "other")):
        result = world.mountctl(*command, check=False)
        assert result.returncode and not result.stdout
        assert "is damaged" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("how", ["renamed", "to another disk"])
def test_rules_the_journal_and_the_private_home_follow_a_workspace(world, how):
    world.repository({"notes/a": "mine", "a": "first\n", "b": "first\n"})
    world.mountctl("deny", "notes")
    world.run(
        "echo second > a && git commit -qm second a && echo kept > ~/memo", "--task", "reword", check=True
    )
    with tempfile.TemporaryDirectory(dir=world.root if how == "renamed" else "/dev/shm") as elsewhere:
        world.execute("mv", world.workspace, f"{elsewhere}/moved", cwd="/", check=True)
        world.workspace = type(world.root)(elsewhere) / "moved"
        assert world.run("cat notes/a ~/memo").stdout == "kept\n"
        assert {"a", "notes/a"} <= {row["path"] for row in world.rows("log", "--all")}
        assert "-first\n+second\n" in world.mountctl("diff").stdout
        assert {row["result"] for row in world.rows("undo", "--yes")} == {"undone"}
        assert world.sh("cat a; git log --format=%s; git status -s").stdout == "first\nstart\n"


def test_a_new_folder_at_the_old_path_keeps_the_refusals_and_nothing_else(world):
    def rules(folder):
        return {(row["effect"], row["path"]) for row in world.rows("grants", "-w", folder)}

    project = world.workspace / "clients/project"
    write_files(project, {"notes/a": "mine", "open/a": "x"})
    world.mountctl("deny", "clients/project/notes")
    world.mountctl("allow", "clients/project/open")
    name = stable_name(str(project))
    with Hooked(project).task() as agent:
        agent.apply("unlink", "open/a")
    project.rename(old := project.with_name("project.old"))
    project.mkdir()
    assert rules(project) == {("deny", "notes")} and not world.rows("diff", "-w", project)
    assert stable_name(str(project)) != name
    project.parent.rename(world.root / "elsewhere")
    old = world.root / "elsewhere" / old.name
    assert rules(old) == {("deny", "notes"), ("allow", "open")} and stable_name(str(old)) == name
    world.mountctl("undo", "--yes", cwd=old)
    assert (old / "open/a").exists()
