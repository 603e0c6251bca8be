"""What git writes for its own needs: it is nobody's latest change, and its locks never come back."""

import pytest

from tests.mount.undo.hooked import entries, undo
from tests.mount.undo.mounts import open_mount

COMMIT = "echo agent >> a && git commit -qam agent"
LEFTOVERS = "find . -name '*.lock' -o -name 'tmp_*' | sort"


@pytest.mark.parametrize(
    ("hashing", "layout"),
    [("sha1", "--index-version 2"), ("sha1", "--index-version 4"), ("sha256", "--skip-worktree deep/one")],
)
def test_a_refresh_of_the_index_is_not_the_latest_change_and_staging_is(world, hashing, layout):
    world.write(dict.fromkeys(("a", "b", "deep/one", f"deep/{'long' * 50}", "deep/two"), "first\n"))
    start = f"git init -q --object-format={hashing} && git add . && git commit -qm start"
    world.sh(f"{start} && git update-index {layout}", check=True)
    mountpoint = open_mount(world)
    for name in "ab":
        world.mountctl("task", "--continue", f"edit {name}")
        world.sh(f"echo agent >> {name}", cwd=mountpoint, check=True)
    world.mountctl("undo", "1.1", "--yes")

    world.sh("touch -d yesterday deep/two", check=True)
    index = (world.workspace / ".git/index").read_bytes()
    world.sh("git status", cwd=mountpoint, check=True)
    assert (world.workspace / ".git/index").read_bytes() != index
    world.mountctl("undo", "--yes")
    assert world.sh("cat a b").stdout == "first\nagent\n" * 2

    # The first writes nothing but the index.
    for script in ("git update-index --chmod=+x deep/two", "echo more >> b"):
        world.mountctl("undo", "--yes")
        assert entries()[0].undoes
        world.sh(script, cwd=mountpoint, check=True)
        assert entries()[0].id == "1.2", script
        world.mountctl("undo", "1.1", "--yes")


@pytest.mark.parametrize(
    "killed", [":", "touch .git/index.lock .git/refs/heads/main.lock .git/objects/pack/tmp_pack_new"]
)
def test_stale_locks_do_not_come_back_and_those_of_a_killed_git_go(world, killed):
    world.repository({"a": "a\n"})
    stale = ".git/index.lock .git/refs/heads/main.lock .git/objects/pack/tmp_pack_old"
    world.sh(f"touch {stale}", check=True)
    world.sh(f"rm {stale} && {COMMIT} && {killed}", cwd=open_mount(world), check=True)
    state = f"git log --format=%s; git status -s; {LEFTOVERS}"
    for expected in ("start\n", "agent\nstart\n"):
        assert undo() == {}
        assert world.sh(state, check=True).stdout == expected


def test_a_projects_lock_file_comes_back_wherever_it_lies(world):
    world.sh("git init -q --bare bare.git", check=True)
    world.write(dict.fromkeys(("bare.git/main/Cargo.lock", "clone.git/Cargo.lock", "yarn.lock"), "pins"))
    projects = world.sh(LEFTOVERS).stdout
    world.write({"bare.git/config.lock": ""})
    world.sh(f"rm $({LEFTOVERS})", cwd=open_mount(world), check=True)
    assert undo() == {}
    assert world.sh(LEFTOVERS).stdout == projects
