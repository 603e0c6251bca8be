"""Undo of a prompt that removed a folder of packages, and had an installer fill a new one past the mount."""

import time

import pytest

from tests.mount.undo.trees import picture
from tests.support.world import write_files

# It goes by the name of an installer. Its arguments: the folder, and what to do once that is bound.
INSTALLER = """
import os, subprocess, sys
top, script = sys.argv[2:]
os.listdir(top)
assert os.stat(top).st_dev != os.stat(".").st_dev
subprocess.run(["sh", "-ec", script], check=True)
"""
OLD = {"both/index.js": "old\n", "both/lib/same.js": "same\n", "both/old.js": "old\n", "gone/a": "old\n"}
OLD |= {"late/lib/index.js": "old\n", "early": "old\n", "failed/index.js": "old\n"}
NEW = {"both/index.js": "new\n", "both/lib/same.js": "same\n", "both/new.js": "new\n", "added/a": "new\n"}
NEW |= {"late/lib/index.js": "new\n", "early": "new\n"}


@pytest.fixture(autouse=True)
def project(world):
    world.repository({".gitignore": "node_modules\n.venv\n", "npm": INSTALLER})
    world.mountctl("allow", ".")


def reinstall(world, top="node_modules", packages=NEW, then=":"):
    """As with npm, some names are made through the mount before the bind is up."""
    write_files(world.workspace / "new", packages)
    world.sh("tar cf new.tar -C new . && rm -r new", check=True)
    before = picture(world.workspace)
    early = f"mkdir -p {top}/both/lib {top}/failed && echo early > {top}/early"
    install = f"python3 npm install {top} 'rmdir {top}/failed; tar xf new.tar --no-same-owner -C {top}'"
    script = f"rm -rf {top.partition('/')[0]} && {early} && {install} && {then}"
    return before, world.run(script, check=True)


def left_by_undo(world, *words):
    return {row["path"] for row in world.rows("undo", *words, "--yes") if row["result"] != "undone"}


@pytest.mark.parametrize("top", ["node_modules", ".venv/lib/python3/site-packages"])
def test_a_reinstall_is_shown_undone_and_redone_exactly(world, top):
    write_files(world.workspace / top, OLD)
    before, done = reinstall(world, top)
    after = picture(world.workspace)
    assert {row["path"].removeprefix(f"{top}/"): row["change"] for row in world.rows("diff")} == {
        **dict.fromkeys(("both/index.js", "late/lib/index.js", "early"), "changed"),
        **dict.fromkeys(("both/new.js", "added", "added/a"), "created"),
        **dict.fromkeys(("both/old.js", "gone", "gone/a", "failed", "failed/index.js"), "deleted"),
    }
    assert "changed" in done.stderr
    for words, expected in (((), before), ((), after), (("1.1",), before)):
        assert left_by_undo(world, *words) == set()
        assert picture(world.workspace) == expected


def test_what_the_user_wrote_since_a_reinstall_stays(world):
    top = world.workspace / "node_modules"
    write_files(top, OLD)
    reinstall(world)
    time.sleep(0.02)  # File times move in ticks.
    mine = dict.fromkeys(("both/index.js", "both/lib/mine", "added/mine", "early"), "mine\n")
    write_files(top, mine)
    assert left_by_undo(world) == {f"node_modules/{name}" for name in ("both/index.js", "added", "early")}
    left = {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()}
    assert left == OLD | mine


def test_reinstalls_that_were_patched_are_undone_one_after_the_other(world):
    write_files(world.workspace / "node_modules", OLD)
    patch = "echo patched >> node_modules/both/index.js && echo patched >> node_modules/late/lib/index.js"
    first, _ = reinstall(world, then=patch)
    second, _ = reinstall(world, packages=dict.fromkeys(NEW, "newer\n"), then=patch)
    for task, expected in (("2", second), ("1", first)):
        assert left_by_undo(world, task) == set()
        assert picture(world.workspace) | {"new.tar": None} == expected | {"new.tar": None}


def test_a_large_reinstall_takes_one_line(world):
    names = [f"package{number % 9}/{number}.js" for number in range(210)]
    write_files(world.workspace / "node_modules", dict.fromkeys(names, "old\n"))
    reinstall(world, packages=dict.fromkeys(names, "new\n"))
    assert world.mountctl("diff").stdout == "# node_modules/: 213 changes; name it to see them\n"
    assert "-old\n+new\n" in world.mountctl("diff", "node_modules/package1").stdout
    assert sorted(world.mountctl("undo", "--yes").stdout.splitlines()) == [
        "remove    files in node_modules/  (3 paths)",
        "revert    files in node_modules/  (210 paths)",
    ]
