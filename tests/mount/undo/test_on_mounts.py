"""Undo after real work through a real mount: finished, killed midway, or short of space."""

import os
import signal
import threading
from random import Random

import pytest

from mountctl.client.connection import live_mounts
from tests.mount.undo.hooked import undo
from tests.mount.undo.mounts import kill_mount, open_mount, saying_yes
from tests.mount.undo.trees import Plain, picture, play, scramble
from tests.support.world import eventually, write_files

KILLS = range(int(os.environ.get("PINCERFS_TEST_KILLS", 3)))


def test_any_sequence_of_operations_is_undone_and_redone(world):
    mountpoint = open_mount(world)
    for seed in range(int(os.environ.get("PINCERFS_TEST_SEEDS", 12))):
        random, folder = Random(seed), world.workspace / f"seed{seed}"
        folder.mkdir()
        scramble(random, Plain(folder), 30, growing=True)
        before = picture(folder)
        world.mountctl("task", "tidy up")
        scramble(random, Plain(mountpoint / folder.name), 60, seen=folder)
        after = picture(folder)
        assert after != before
        for expected in (before, after):
            assert undo() == {}, seed
            assert picture(folder) == expected, seed


@pytest.mark.parametrize("seed", KILLS)
def test_a_mount_that_is_killed_midway_is_undone(world, seed):
    random = Random(seed)
    scramble(random, Plain(world.workspace), 60, growing=True)
    before, agent = picture(world.workspace), Plain(open_mount(world))
    # The steps are chosen in advance, so that the mount is busy when the signal comes.
    rehearsal = world.root / "rehearsal"
    world.execute("cp", "-a", world.workspace, rehearsal, check=True)
    steps = scramble(random, Plain(rehearsal), 300)
    [mount], moment = live_mounts(), random.randrange(20, 200)
    killer = threading.Timer(random.random() / 500, os.kill, (mount.pid, signal.SIGKILL))
    play(agent, steps[:moment])
    killer.start()
    play(agent, steps[moment:])
    killer.join()
    eventually(lambda: not live_mounts())
    assert picture(world.workspace) != before
    rows = world.rows("undo", "--yes")
    assert {row["result"] for row in rows} == {"undone"}, rows
    assert picture(world.workspace) == before


def test_a_file_that_was_being_written_when_the_mount_died_comes_back(world):
    world.write({"big.bin": Random(0).randbytes(3 << 20)})
    before = picture(world.workspace)
    writer = world.start(
        "sh", "-c", "while cat /dev/zero | head -c 4000000 1<> big.bin; do :; done", cwd=open_mount(world)
    )
    eventually(lambda: (world.workspace / "big.bin").stat().st_size == 4_000_000)
    kill_mount()
    writer.communicate()
    world.mountctl("undo", "--yes")
    assert picture(world.workspace) == before


def test_a_whole_repository_is_recovered(world):
    tracked = {f"src/part{number}/file{number}.py": f"value = {number}\n" for number in range(40)}
    untracked = {f"notes/{number}.txt": f"note {number}\n" for number in range(70)}
    world.repository({**tracked, ".gitignore": "build/\n"}, {**untracked, "build/out.o": b"\0\1"})
    world.sh(
        "ln -s src/part1 shortcut && mkdir empty && chmod 750 notes && ln notes/1.txt twin.txt", check=True
    )
    before = picture(world.workspace)
    mountpoint = world.mount("--ask", "queue")
    with saying_yes() as asked:
        world.sh("rm -rf -- * .git .gitignore", cwd=mountpoint, check=True)
    assert asked
    assert os.listdir(world.workspace) == []
    world.mountctl("unmount", mountpoint)
    world.mountctl("undo", "--yes")
    assert picture(world.workspace) == before
    world.sh("git fsck --full && git diff --quiet HEAD", check=True)


def test_the_mount_serves_what_undo_brought_back_and_the_task_goes_on(world):
    world.write({"a.txt": "first\n"})
    mountpoint = open_mount(world)
    for attempt in ("second\n", "third\n"):
        (mountpoint / "a.txt").write_text(attempt)
        assert undo("1") == {}
        assert (mountpoint / "a.txt").read_text() == "first\n"


def test_an_edit_that_follows_the_agents_at_once_is_the_users(world):
    names = [f"{number}.txt" for number in range(50)]
    world.write(dict.fromkeys(names, "first"))
    mountpoint = open_mount(world)
    for name in names:
        (mountpoint / name).write_text("the agent's")
        (world.workspace / name).write_text("mine")
    assert undo() == dict.fromkeys(names, "changed since the task")


def test_a_file_that_cannot_be_saved_is_changed_only_with_consent(world):
    world.write({"big.bin": b"x" * (2 << 20)})
    world.mountctl("config", "undo_limit_mb", "1")
    mountpoint = open_mount(world, "--ask", "queue")
    writer = world.start("sh", "-c", "echo gone > big.bin", cwd=mountpoint)
    question = world.question()
    assert "undo" in question["reason"]
    world.mountctl("answer", question["id"], "deny", "--for", "once")
    assert writer.wait() != 0
    assert (world.workspace / "big.bin").stat().st_size == 2 << 20
    with saying_yes() as asked:
        world.sh("echo one > big.bin && echo two >> big.bin", cwd=mountpoint, check=True)
    assert len(asked) == 1
    assert undo() == {"big.bin": "it was not saved"}
    assert (world.workspace / "big.bin").read_text() == "one\ntwo\n"


@pytest.mark.parametrize("full", ["work state", "work", "state"])
def test_a_full_disk_loses_nothing(world, full):
    """The small disk holds the workspace, the journal, or both. It fills up in the middle of the task."""
    for name in ("small", "mnt", "state"):
        (world.root / name).mkdir()
    script = f"""
        set -eu; cd {world.root}
        mount -t tmpfs -o size=6m none small
        work=$PWD/work state=$PWD/state mnt=$PWD/mnt
        for name in {full}; do mkdir small/$name; eval $name=$PWD/small/$name; done
        export XDG_STATE_HOME=$state; cd $work
        picture() {{ find . -printf '%p %M %l\\n' | sort; find . -type f -exec cksum {{}} + | sort; }}
        mkdir folder; for n in 1 2 3 4 5 6; do seq $n 40000 > folder/$n; done
        before=$(picture)
        mountctl allow . >&2; mountctl mount . $mnt --ask never >&2
        (cd $mnt; echo new > folder/1; rm folder/2; mv folder/3 moved; chmod 600 folder/4; seq 9 > made)
        cat /dev/zero > {world.root}/small/filler || echo filled
        (cd $mnt; echo new > folder/4; rm folder/5; echo new >> folder/6; mv folder other; mkdir late) || :
        mountctl unmount $mnt >&2
        cat /dev/zero >> {world.root}/small/filler || echo filled
        test "$before" != "$(picture)"
        if [ "{full}" = work ]; then
            mountctl undo --yes | grep -q 'free 1 MB on the disk'
            truncate -s -1M ../filler; mountctl undo 1 --yes >&2
        else mountctl undo --yes >&2; fi
        test "$before" = "$(picture)" && echo restored
    """
    result = world.execute("unshare", "-Urm", "sh", "-c", script)
    assert result.stdout.split() == ["filled", "filled", "restored"], result.stderr


@pytest.mark.parametrize(
    ("moved", "sibling"), [("projects", "new/sibling"), ("projects/app", "projects/sibling")]
)
def test_undo_finds_a_siblings_file_after_a_move(world, moved, sibling):
    write_files(world.root, {"projects/app/a": "first\n", "projects/sibling/b": "first\n"})
    app = world.root / "projects/app"
    world.mountctl("allow", ".", cwd=app)
    world.mountctl("allow", "../sibling", cwd=app)
    world.mountctl("run", "--", "sh", "-c", "echo agent | tee a > ../sibling/b", cwd=app)
    assert (world.root / "projects/sibling/b").read_text() == "agent\n"
    (world.root / moved).rename(world.root / "new")
    app = world.root / "projects/app".replace(moved, "new")
    world.mountctl("undo", "--yes", cwd=app)
    assert (app / "a").read_text() == (world.root / sibling / "b").read_text() == "first\n"
