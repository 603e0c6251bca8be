"""What tools expect of a disk."""

import errno
import mmap
import os
import sqlite3
import stat
import sys

import pytest

from tests.support.world import PATIENCE, eventually

SCHEMA = "PRAGMA journal_mode=WAL; CREATE TABLE t (x)"
WAL_WRITER = """
import sqlite3
db = sqlite3.connect("data.db", timeout=60, isolation_level=None)
for number in range(200):
    db.execute("INSERT INTO t VALUES (?)", (str(number) * 200,))
"""


def test_a_file_created_read_only_can_be_written_through_its_descriptor(world, mounted):
    fd = os.open(mounted / "object", os.O_CREAT | os.O_RDWR, 0o444)
    os.write(fd, b"abcdef")
    os.ftruncate(fd, 3)
    os.close(fd)
    assert (world.workspace / "object").read_bytes() == b"abc"
    assert stat.S_IMODE((mounted / "object").stat().st_mode) == 0o444


@pytest.mark.parametrize("remove", ["rm a.txt", "echo other > b && mv b a.txt"])
def test_an_open_file_outlives_its_name(world, mounted, remove):
    with open(mounted / "a.txt", "r+b", 0) as file:
        world.sh(remove, cwd=mounted, check=True)
        assert os.fstat(file.fileno()).st_nlink == 0
        assert file.read() == b"first\n"
        file.write(b"more")
        os.fchmod(file.fileno(), 0o600)
        with open(f"/proc/self/fd/{file.fileno()}", "rb") as again:
            assert again.read() == b"first\nmore"


def test_the_callers_umask_alone_counts(world, mounted):
    world.sh("umask 0 && touch f && mkdir d && mkfifo p && umask 077 && touch g", cwd=mounted, check=True)
    modes = [stat.S_IMODE((world.workspace / name).stat().st_mode) for name in "fdpg"]
    assert modes == [0o666, 0o777, 0o666, 0o600]


def test_attributes_links_and_mappings(world, mounted):
    os.symlink("a.txt", mounted / "link")
    os.utime(mounted / "link", ns=(1, 1_000_000_002), follow_symlinks=False)
    os.utime(mounted / "a.txt", ns=(3, 4_000_000_005))
    os.setxattr(mounted / "a.txt", "user.note", b"kept")
    os.link(mounted / "a.txt", mounted / "twin")
    for root in (mounted, world.workspace):
        assert (root / "link").lstat().st_mtime_ns == 1_000_000_002
        assert ((root / "link").stat().st_mtime_ns, (root / "twin").stat().st_nlink) == (4_000_000_005, 2)
        assert (os.listxattr(root / "twin"), os.getxattr(root / "twin", "user.note")) == (
            ["user.note"],
            b"kept",
        )
    with open(mounted / "twin", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[:5] = b"FIRST"
        mapping.flush()
    assert (world.workspace / "a.txt").read_text() == "FIRST\n"
    assert (mounted / "a.txt").stat().st_ino == (world.workspace / "a.txt").stat().st_ino


def test_a_tree_deeper_than_the_longest_path(world, mounted):
    script = "import os\nfor d in ['d' * 200] * 30: os.mkdir(d); os.chdir(d)\nopen('f', 'w').write('deep')"
    world.execute(sys.executable, "-c", script, cwd=mounted, check=True)
    assert world.sh("find . -name f -execdir cat {} +", cwd=mounted).stdout == "deep"


def test_two_sqlite_writers_share_a_database(world, mounted):
    setup = f"import sqlite3; sqlite3.connect('data.db').executescript('{SCHEMA}')"
    world.execute(sys.executable, "-c", setup, cwd=mounted, check=True)
    writers = [world.start(sys.executable, "-c", WAL_WRITER, cwd=mounted) for _ in range(2)]
    assert [writer.communicate(timeout=PATIENCE)[1] for writer in writers] == ["", ""]
    db = sqlite3.connect(world.workspace / "data.db")
    assert db.execute("SELECT * FROM pragma_integrity_check, (SELECT count(*) FROM t)").fetchall() == [
        ("ok", 400)
    ]
    db.close()


def test_a_database_locked_from_outside_is_busy(world, mounted):
    db = sqlite3.connect(world.workspace / "data.db", isolation_level=None)
    db.executescript(f"{SCHEMA}; INSERT INTO t VALUES (1)")
    with pytest.raises(OSError) as refused:
        os.open(mounted / "data.db", os.O_RDWR)
    assert refused.value.errno == errno.EBUSY
    writer = WAL_WRITER.replace("timeout=60", "timeout=0")
    assert "database is locked" in world.execute(sys.executable, "-c", writer, cwd=mounted).stderr
    assert db.execute("SELECT * FROM pragma_integrity_check, t").fetchall() == [("ok", 1)]
    db.close()


def test_a_large_tree_needs_few_descriptors_and_leaks_none(world):
    world.repository({})
    for folder in range(1500):
        world.write({f"tree/{folder}/{number}": "" for number in range(4)})
    (world.root / "mnt").mkdir()
    world.sh("ulimit -n 256 && mountctl mount . ../mnt", check=True)
    descriptors = f"/proc/{world.rows('status')[0]['pid']}/fd"
    script = "find tree -type f -exec cat {} + && find tree -type f | wc -l"
    assert world.sh(script, cwd=world.root / "mnt", check=True).stdout == "6000\n"
    eventually(lambda: not any("/tree" in os.path.realpath(entry) for entry in os.scandir(descriptors)))
