"""What the journal saves, how, and for how long."""

import os
import signal
import tempfile
from pathlib import Path

import pytest
import trio

from pincerfs.host import disk
from pincerfs.journal import format, writer
from pincerfs.journal.hooks import Unsaved
from tests.mount.undo.hooked import Hooked, entries, undo
from tests.mount.undo.trees import Plain, picture, play

MB = 1 << 20


def saved_files():
    return [path for entry in entries() for path in entry.folder.iterdir() if path.name.isdigit()]


def test_a_tasks_own_files_are_never_saved_and_an_old_one_only_once(world):
    world.write({"old": "first"})
    with Hooked(world.workspace).task() as agent:
        for _ in range(20):
            agent.apply("create", "own", b"x")
            agent.apply("chmod", "own", 0o600)
            agent.apply("append", "old", b"x")
            agent.apply("unlink", "own")
        assert agent.journal.summary() == {
            "created": [],
            "changed": [f"{world.workspace}/old"],
            "deleted": [],
            "marked": [],
            "dropped": [],
        }
    assert [path.read_text() for path in saved_files()] == ["first"]


def test_a_task_that_changes_nothing_leaves_nothing(world):
    with Hooked(world.workspace).task():
        pass
    assert entries() == []


def test_a_deleted_file_is_saved_by_a_link(world):
    world.write({"old": "first"})
    inode = (world.workspace / "old").stat().st_ino
    with Hooked(world.workspace).task() as agent, disk.opened(f"{world.workspace}/old", os.O_PATH) as held:
        agent.apply("unlink", "old")
        with pytest.raises(OSError, match="deleted"):
            trio.run(agent.journal.changing, f"{world.workspace}/old", held, True)
    assert [path.stat().st_ino for path in saved_files()] == [inode]


@pytest.mark.parametrize("other_way", ["descriptor", "name"])
def test_a_file_that_can_still_be_written_is_copied(world, other_way):
    world.write({"old": "first"})
    if other_way == "name":
        os.link(world.workspace / "old", world.root / "outside")
    with Hooked(world.workspace).task() as agent:
        if other_way == "descriptor":
            with open(world.workspace / "old", "r+") as file:
                agent.apply("unlink", "old")
                assert os.fstat(file.fileno()).st_nlink == 0
                file.write("later")
        else:
            agent.apply("unlink", "old")
            (world.root / "outside").write_text("later")
    assert undo() == {}
    assert (world.workspace / "old").read_text() == "first"


def test_a_removal_that_fails_leaves_no_link_behind(world):
    world.write({"old": "first"})
    path = f"{world.workspace}/old"
    with Hooked(world.workspace).task() as agent, disk.parent_of(path) as (folder, name):
        trio.run(agent.journal.removing, path, folder, name)
        agent.journal.failed(path)
        assert os.stat(path).st_nlink == 1
        agent.apply("overwrite", "old", b"second")
    assert undo() == {}
    assert Path(path).read_text() == "first"


def test_a_write_that_is_refused_after_all_is_no_change(world):
    world.write({"database": "first"})
    path = f"{world.workspace}/database"
    with Hooked(world.workspace).task() as agent, disk.opened(path, os.O_PATH) as fd:
        trio.run(agent.journal.changing, path, fd, True)
        Path(path).write_text("its owner's")
        agent.apply("create", "new", b"")
    assert undo(force=True) == {}
    assert Path(path).read_text() == "its owner's"


def test_a_file_that_got_there_first_is_not_the_tasks_own(world):
    world.write({"old": "first"})
    with Hooked(world.workspace).task() as agent:
        with pytest.raises(FileExistsError):
            agent.apply("create", "old", b"")
        agent.apply("overwrite", "old", b"second")
    undo()
    assert (world.workspace / "old").read_text() == "first"


def test_the_journal_may_lie_on_another_filesystem(world, monkeypatch):
    world.write({"small": "first", "big": b"x" * MB})
    before = picture(world.workspace)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        assert os.stat(elsewhere).st_dev != world.workspace.stat().st_dev
        monkeypatch.setenv("XDG_STATE_HOME", elsewhere)
        with Hooked(world.workspace).task() as agent:
            agent.apply("unlink", "small")
            agent.apply("truncate", "big", 1)
        assert undo() == {}
    assert picture(world.workspace) == before


def test_while_a_large_file_is_copied_the_loop_runs_and_other_writers_wait(world):
    world.write({"folder/big": b"x" * (8 * MB)})
    before, path, order = picture(world.workspace), f"{world.workspace}/folder/big", []

    async def write(fd):
        await agent.journal.changing(path, fd, True)
        os.pwrite(fd, b"new", 8 * MB - 3)
        agent.journal.changed(path, os.fstat(fd))
        order.append("write")

    async def together(fd):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(write, fd)
            nursery.start_soon(write, fd)
            await trio.lowlevel.checkpoint()
            await trio.lowlevel.checkpoint()
            agent.apply("rename", "folder", "moved")
            order.append("rename")

    with Hooked(world.workspace).task() as agent, disk.opened(path, os.O_RDWR) as fd:
        trio.run(together, fd)
    assert order == ["rename", "write", "write"]
    assert undo() == {}
    assert picture(world.workspace) == before


def test_a_crash_after_any_call_can_be_undone(world):
    """The process dies before its first append or rename or unlink, then before its second, and so on."""
    steps = [
        ("create", "new", b"x"),
        ("overwrite", "a", b"second"),
        ("rename", "new", "b"),
        ("unlink", "folder/c"),
        ("link", "a", "linked"),
        ("rename", "folder", "moved"),
        ("exchange", "a", "moved"),
        ("rmdir", "a"),
    ]
    world.write({"a": "first a", "b": "first b", "folder/c": "first c"})
    before = picture(world.workspace)
    for calls in range(1000):
        if not (child := os.fork()):
            die_after(calls)
            agent = Hooked(world.workspace)
            agent.journal.begin(calls)
            play(agent, steps)
            os._exit(0)
        finished = os.waitpid(child, 0)[1] == 0
        assert undo(str(calls)) == {}
        assert picture(world.workspace) == before, calls
        if finished:
            break
    assert 30 < calls < 999


def die_after(calls):
    remaining = iter(range(calls))

    def mortal(function):
        def call(*arguments, **options):
            if next(remaining, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    for owner, name in ((writer.LogWriter, "append"), (writer.LogWriter, "put_state"), (Plain, "apply")):
        setattr(owner, name, mortal(getattr(owner, name)))


def test_a_flood_cannot_push_out_what_is_saved(world):
    world.write({"earlier": "keep", "precious": "keep", **{f"big{n}": b"x" * (MB // 4) for n in range(4)}})
    before, agent = picture(world.workspace), Hooked(world.workspace, limit=MB)
    with agent.task(1):
        agent.apply("unlink", "earlier")
    with agent.task(2):
        agent.apply("unlink", "precious")
        for _ in range(20):
            agent.apply("create", "junk", b"x" * MB)
            agent.apply("overwrite", "junk", b"y" * MB)
            agent.apply("unlink", "junk")
        for number in range(3):
            agent.apply("unlink", f"big{number}")
        with pytest.raises(Unsaved, match="1 MB"):
            agent.apply("unlink", "big3")
    assert undo("2") == undo("1") == {}
    assert picture(world.workspace) == before


def test_the_oldest_task_makes_room_but_a_live_one_does_not(world):
    world.write({f"big{number}": b"x" * (MB // 3 - 4096) for number in range(4)})
    live, agent = Hooked(world.workspace, limit=MB), Hooked(world.workspace, limit=MB)
    with live.task(1):
        live.apply("unlink", "big0")
        for number in (1, 2, 3):
            with agent.task(number + 1):
                agent.apply("unlink", f"big{number}")
    assert [entry.task for entry in entries()] == ["4", "3", "1"]


def test_a_full_log_lets_nothing_be_destroyed(world, monkeypatch):
    monkeypatch.setattr(writer, "MOST_LOG_BYTES", 1000)
    world.write({"old": "first"})
    with Hooked(world.workspace).task() as agent:
        for _ in range(400):
            agent.apply("mkdir", "folder")
            agent.apply("rmdir", "folder")
        for step in (("unlink", "old"), ("overwrite", "old", b""), ("rename", "old", "new")):
            with pytest.raises(Unsaved, match="log is full"):
                agent.apply(*step)
    assert entries()[0].unrecorded
    assert (world.workspace / "old").read_text() == "first"


def test_a_long_run_of_writes_takes_one_record(world):
    with Hooked(world.workspace).task() as agent:
        agent.apply("create", "own", b"")
        for _ in range(200):
            agent.apply("append", "own", b"x")
    assert len(list(format.read_records(entries()[0].folder))) == 3


def test_a_time_beyond_64_bits_of_nanoseconds_is_recorded(world):
    world.write({"old": "first"})
    before = picture(world.workspace)
    with Hooked(world.workspace).task() as agent:
        agent.apply("touch", "old", 2**63 + 10**17)
    assert undo() == {}
    assert picture(world.workspace) == before
