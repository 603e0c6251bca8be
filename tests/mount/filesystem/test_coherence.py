"""Changes made outside the mount. Opens and listings are fresh at once; a bare `stat` follows."""

import os
import signal
import sys
from pathlib import Path

import pytest

from pincerfs.fuse.coherence import OutsideChanges
from pincerfs.inodes.table import NodeTable
from tests.support.world import eventually


def replace(path, content):
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").rename(path)


@pytest.mark.parametrize("change", [Path.write_bytes, replace])
def test_an_open_sees_the_new_bytes_at_once(world, mounted, change):
    for round, size in enumerate([10, 100_000, 5, 5, 5, 70_000, 0, 4096, 4096] * 10):
        content = bytes([65 + round % 26]) * size
        change(world.workspace / "a.txt", content)
        assert (mounted / "a.txt").read_bytes() == content


def test_a_file_comes_and_goes_at_once(world, mounted):
    for round in range(50):
        assert not (mounted / f"b{round}").exists()
        (world.workspace / f"b{round}").write_text(str(round))
        assert (mounted / f"b{round}").read_text() == str(round)
        assert f"b{round}" in os.listdir(mounted)
        (world.workspace / f"b{round}").unlink()
        assert f"b{round}" not in os.listdir(mounted)
        with pytest.raises(FileNotFoundError):
            (mounted / f"b{round}").read_text()


def test_a_file_replaced_in_a_tight_loop_always_opens(world, mounted):
    script = (
        "import os\nwhile True:\n  for c in 'xy': open('t', 'w').write(c * 999); os.replace('t', 'a.txt')"
    )
    world.start(sys.executable, "-c", script)
    eventually(lambda: (world.workspace / "a.txt").read_text() != "first\n")
    for _ in range(2000):
        fd = os.open(mounted / "a.txt", os.O_RDONLY)
        assert os.read(fd, 2000) in (b"x" * 999, b"y" * 999)
        os.close(fd)


def test_stat_follows_an_outside_change(world, mounted):
    assert (mounted / "src/main.c").stat().st_size > 3
    (world.workspace / "src/main.c").write_text("abc")
    eventually(lambda: (mounted / "src/main.c").stat().st_size == 3)
    (world.workspace / "src").rename(world.root / "away")
    eventually(lambda: not (mounted / "src/main.c").exists())


def test_a_shell_keeps_its_folder_when_that_is_moved_from_outside(world, mounted):
    folder = os.open(mounted / "src", os.O_RDONLY)
    (world.workspace / "src").rename(world.workspace / "lib")
    eventually(lambda: not (mounted / "src").exists())
    eventually(lambda: os.access("main.c", os.R_OK, dir_fd=folder))
    os.close(folder)


def test_what_is_reached_by_no_name_opens_while_folders_move_outside(world, mounted):
    with open(mounted / "a.txt") as file:
        for round in range(20):
            (world.workspace / f"old{round}").mkdir()
            os.listdir(mounted / f"old{round}")
            (world.workspace / f"old{round}").rename(world.workspace / f"new{round}")
            assert not os.access(mounted / f"new{round}/none", os.F_OK)
            assert "a.txt" in os.listdir(mounted)
            assert "a.txt" in os.listdir(mounted / "src/..")
            assert Path(f"/proc/self/fd/{file.fileno()}").read_text() == "first\n"


def test_a_new_folder_is_not_taken_for_the_removed_one_whose_number_it_gets(tmp_path):
    # No mount, since neither the reuse of a number nor a late event can be had on demand.
    table = NodeTable(bytes(tmp_path), lambda status: 42, OutsideChanges(lambda path: False))

    def look_up(name):
        return table.learn(table.root, name.encode(), (tmp_path / name).stat())

    (tmp_path / "old").mkdir()
    old = look_up("old")
    (tmp_path / "old").rename(tmp_path / "moved")
    assert look_up("moved") is old
    (tmp_path / "moved").rmdir()
    (tmp_path / "new").mkdir()
    assert look_up("new").generation > old.generation


def test_stat_catches_up_after_the_event_queue_overflows(world, mounted):
    assert (mounted / "src/main.c").stat().st_size > 3
    pid = world.rows("status")[0]["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 10):
            os.utime(world.workspace / ("a.txt", "src")[number % 2])
        (world.workspace / "src/main.c").write_text("abc")
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: (mounted / "src/main.c").stat().st_size == 3)


def test_stat_catches_up_with_no_watches_left(world):
    """The limit is lowered only inside a user namespace of the test's own."""
    world.repository({"src/a.txt": "first"})
    (world.root / "mnt").mkdir()
    script = """
        set -e
        echo 0 > /proc/sys/user/max_inotify_watches
        mountctl mount . ../mnt
        trap 'mountctl unmount ../mnt' EXIT
        stat -c %s ../mnt/src/a.txt
        printf abc > src/a.txt
        timeout 20 sh -c 'until [ $(stat -c %s ../mnt/src/a.txt) = 3 ]; do sleep 0.02; done'
        printf longer > src/a.txt
        cat ../mnt/src/a.txt
    """
    assert world.execute("unshare", "-Urm", "sh", "-c", script, check=True).stdout == "5\nlonger"


def test_git_carries_on_when_its_lock_is_removed_from_outside(world, mounted):
    world.sh("touch .git/index.lock && echo more >> a.txt && ! git add a.txt", cwd=mounted, check=True)
    (world.workspace / ".git/index.lock").unlink()
    world.sh("git add a.txt", cwd=mounted, check=True)


def test_git_status_is_the_same_inside_and_reopens_no_file(world, mounted):
    world.sh("touch -d '1 hour ago' a.txt src/main.c && git status && echo new > b.txt", check=True)
    outside = world.sh("git status --porcelain").stdout
    assert world.sh("git status --porcelain", cwd=mounted).stdout == outside == "?? b.txt\n"
    assert not {"a.txt", "src/main.c"} & {row["path"] for row in world.rows("log")}


def test_appends_from_both_sides_lose_nothing(world, mounted):
    with open(mounted / "a.txt", "ab", 0) as inside, open(world.workspace / "a.txt", "ab", 0) as outside:
        for _ in range(20):
            inside.write(b"in\n")
            outside.write(b"out\n")
    assert (mounted / "a.txt").read_text() == "first\n" + "in\nout\n" * 20


def test_a_folder_swapped_for_a_link_leads_nowhere_on_the_real_side(world, mounted):
    (world.root / "elsewhere").mkdir()
    (world.root / "elsewhere/main.c").write_text("outside the workspace")
    folder = os.open(mounted / "src", os.O_RDONLY)
    (world.workspace / "src").rename(world.root / "away")
    (world.workspace / "src").symlink_to(world.root / "elsewhere")
    for name, flags in (("main.c", os.O_RDONLY), ("planted", os.O_CREAT | os.O_WRONLY)):
        with pytest.raises(OSError):
            os.open(name, flags, dir_fd=folder)
    os.close(folder)
    assert os.listdir(world.root / "elsewhere") == ["main.c"]


def test_an_ignore_file_made_outside_counts_at_once(world, mounted):
    for round in range(20):
        world.write({f"{round}/junk": ""})
        assert not (mounted / f"{round}/.gitignore").exists()
        world.write({f"{round}/.gitignore": "junk"})
        if round % 2:
            os.close(os.open(mounted / str(round), os.O_RDONLY))
        else:
            eventually((mounted / f"{round}/.gitignore").exists)
        assert (mounted / f"{round}/.gitignore").read_text() == "junk"
