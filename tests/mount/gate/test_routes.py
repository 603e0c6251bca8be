"""What `open` refuses, every other route refuses."""

import os
import sys

import pytest

from tests.support.world import made_up_secret

EXCHANGE = "import ctypes,sys; sys.exit(ctypes.CDLL(None).renameat2(-100, b'{}', -100, b'{}', 2))"


def python(world, mount, code):
    return world.execute(sys.executable, "-c", code, cwd=mount)


@pytest.fixture
def closed(project):
    """`plans/q3.txt` looks harmless, and is closed for reading by a rule alone."""
    project.write({"plans/q3.txt": "#!/bin/sh\necho the-plan\n"})
    (project.workspace / "plans/q3.txt").chmod(0o755)
    project.mountctl("deny", "plans/q3.txt", "--mode", "read")
    return project


@pytest.mark.parametrize(
    "command",
    [
        "cat plans/q3.txt",
        "cp plans/q3.txt copy && cat copy",
        "tar cf - plans/q3.txt",
        "./plans/q3.txt",
        "python -c \"import mmap; f = open('plans/q3.txt'); print(mmap.mmap(f.fileno(), 0, prot=1)[:])\"",
        "ln -s plans/q3.txt link && cat link",
    ],
)
def test_no_byte_of_a_refused_file_comes_out(closed, command):
    result = closed.sh(command, cwd=closed.mount())
    assert result.returncode != 0
    assert "Permission denied" in result.stderr
    assert "the-plan" not in result.stdout


@pytest.mark.parametrize(
    ("move", "new_name"),
    [
        ("ln plans/q3.txt other.txt", "other.txt"),
        ("mv plans/q3.txt other.txt", "other.txt"),
        ("mv plans/q3.txt a.txt && mv a.txt README.md", "README.md"),
        ("mv plans notes", "notes/q3.txt"),
        ("mkdir a && mv plans/q3.txt a/b && mv a c && mv c/b d", "d"),
        (f'{sys.executable} -c "{EXCHANGE.format("plans/q3.txt", "README.md")}"', "README.md"),
        (f'{sys.executable} -c "{EXCHANGE.format("src", "plans")}"', "src/q3.txt"),
    ],
)
def test_a_moved_file_stays_refused_also_after_a_restart(closed, move, new_name):
    mount = closed.mount()
    moved = closed.sh(move, cwd=mount).returncode == 0
    assert moved == (closed.workspace / new_name).exists()
    assert "the-plan" not in closed.sh(f"cat {new_name} plans/q3.txt", cwd=mount).stdout
    closed.mountctl("unmount", mount)
    assert "the-plan" not in closed.sh(f"cat {new_name} plans/q3.txt", cwd=closed.mount()).stdout
    assert moved or move.startswith("ln")


def test_a_move_through_one_mount_is_known_to_another(closed):
    one, other = closed.mount(name="one"), closed.mount(name="other")
    closed.sh("mv plans/q3.txt other.txt", cwd=one, check=True)
    assert "Permission denied" in closed.sh("cat other.txt", cwd=other).stderr


def test_a_hard_link_made_before_the_mount_is_no_way_in(closed):
    os.link(closed.workspace / "plans/q3.txt", closed.workspace / "alias.txt")
    assert "Permission denied" in closed.sh("cat alias.txt", cwd=closed.mount()).stderr


def test_a_file_known_only_by_its_name_keeps_that_name(project):
    project.write({".env": "TOKEN=blue\n"})
    result = project.sh("mv .env colours.txt && cat colours.txt", cwd=project.mount())
    assert "Permission denied" in result.stderr


def test_a_folder_moved_from_outside_into_a_closed_one_closes(project):
    project.mountctl("deny", "private")
    mount = project.mount()
    project.sh("cat src/app.py", cwd=mount, check=True)
    (project.workspace / "src").rename(project.workspace / "private")
    assert "Permission denied" in project.sh("cat private/app.py", cwd=mount).stderr


def test_a_folder_cannot_carry_off_a_file_that_may_not_be_deleted(project):
    project.mountctl("deny", "src/app.py", "--mode", "delete")
    assert "Permission denied" in project.sh("mv src old", cwd=project.mount()).stderr
    assert (project.workspace / "src/app.py").exists()


def test_reopening_through_proc_is_judged_like_any_open(closed):
    closed.mountctl("deny", "README.md", "--mode", "write")
    mount = closed.mount()
    reopen = "import os; fd = os.open({!r}, {}); os.open(f'/proc/self/fd/{{fd}}', {})"
    assert "PermissionError" in python(closed, mount, reopen.format("plans/q3.txt", "os.O_PATH", 0)).stderr
    assert "PermissionError" in python(closed, mount, reopen.format("README.md", 0, "os.O_RDWR")).stderr
    assert python(closed, mount, reopen.format("README.md", "os.O_PATH", 0)).returncode == 0


@pytest.mark.parametrize(
    "call",
    [
        "os.open('README.md', os.O_RDONLY | os.O_TRUNC)",
        "os.truncate('README.md', 0)",
        "os.chmod('README.md', 0o600)",
        "os.utime('README.md', (1, 1))",
        "os.setxattr('README.md', 'user.note', b'x')",
        "os.fchmod(os.open('README.md', os.O_RDONLY), 0o600)",
        "open('new', 'w').close(); os.replace('new', 'README.md')",
    ],
)
def test_every_change_is_a_write(project, call):
    project.mountctl("deny", "README.md", "--mode", "write")
    real = project.workspace / "README.md"
    before = real.stat()
    result = python(project, project.mount(), f"import os; print(open('README.md').read()); {call}")
    assert "hello" in result.stdout
    assert "PermissionError" in result.stderr
    assert real.stat().st_ctime_ns == before.st_ctime_ns


@pytest.mark.parametrize("deface", ["printf XXXXXXXXXXXX | dd of={} conv=notrunc", "truncate -s 20 {}"])
def test_defacing_a_secret_does_not_free_the_rest(project, secret, deface):
    mount = project.mount()
    project.sh(deface.format("config/local.txt"), cwd=mount, check=True)
    project.mountctl("unmount", mount)
    assert secret[12:20] not in project.sh("cat config/local.txt", cwd=project.mount()).stdout


def test_a_secret_cannot_hide_behind_padding(project, secret):
    with open(project.workspace / "big.log", "w") as file:
        file.write("an ordinary line of a log\n" * 400_000)
        file.seek(3 << 30)
        file.write("\n" + secret)
    mount = project.mount()
    assert project.sh("head -n 1 big.log", cwd=mount, check=True).stdout == "an ordinary line of a log\n"
    result = project.sh("tail -c 100 big.log", cwd=mount)
    assert "Permission denied" in result.stderr
    assert secret not in result.stdout


def test_a_granted_file_that_gains_a_secret_is_judged_again(project, secret):
    real = project.workspace / "notes.txt"
    real.write_text("x" * len(secret))
    mount = project.mount()
    project.sh("cat notes.txt", cwd=mount, check=True)
    before = real.stat()
    real.write_text(secret)
    os.utime(real, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Permission denied" in project.sh("cat notes.txt", cwd=mount).stderr


def test_the_tasks_own_file_is_its_own_until_the_user_fills_it_in(project):
    mount = project.mount()
    planted = made_up_secret()
    assert project.sh(f"printf '{planted}' > own.txt && cat own.txt", cwd=mount).stdout == planted
    (project.workspace / "own.txt").write_text(made_up_secret())
    assert "Permission denied" in project.sh("cat own.txt", cwd=mount).stderr


def test_no_grant_passes_to_a_file_that_reuses_an_inode_number(project, secret):
    project.mountctl("deny", "closed")
    (project.workspace / "closed").mkdir()
    mount = project.mount()
    for round in range(10):
        project.sh(f"echo mine > own{round} && cat own{round}", cwd=mount, check=True)
        (project.workspace / f"own{round}").unlink()
        project.write({f"closed/{round}": "theirs"})
        assert project.sh(f"cat closed/{round} own{round}", cwd=mount).stdout == ""


def test_pincerfs_own_files_are_never_served(world):
    world.workspace = world.home
    world.write({"notes.txt": "hello"})
    world.mountctl("allow", ".")
    world.mountctl("config", "ask_timeout", "5")
    mount = world.mount()
    assert world.sh("cat notes.txt", cwd=mount).stdout == "hello"
    assert "pincerfs" not in world.sh("find .", cwd=mount, check=True).stdout
    for attempt in (
        "cat .local/state/pincerfs/store.db",
        "ls .config/pincerfs",
        "mv .local elsewhere",
        "mkdir .config/pincerfs",
        "mkdir x && mv -T x .config/pincerfs",
    ):
        assert world.sh(attempt, cwd=mount).returncode != 0, attempt


def test_a_file_of_the_users_in_the_tasks_own_folder_keeps_its_origin(project):
    mount = project.mount()
    project.sh("mkdir -p own/deep", cwd=mount, check=True)
    project.write({"own/deep/plan.txt": "the-plan"})
    project.sh("mv own other", cwd=mount, check=True)
    project.mountctl("deny", "own")
    assert "Permission denied" in project.sh("cat other/deep/plan.txt", cwd=mount).stderr


def test_a_rule_holds_inside_a_tree_that_the_task_makes(project):
    project.mountctl("deny", "new/b/closed")
    result = project.sh(
        "mkdir -p new/a new/b && touch new/a/closed new/b/open new/b/closed", cwd=project.mount()
    )
    assert result.stderr.count("Permission denied") == 1
    assert not (project.workspace / "new/b/closed").exists()


def test_an_open_file_is_judged_by_the_name_that_it_has_now(project):
    script = """
import os
os.makedirs("node_modules/x")
fd = os.open("node_modules/x/.envrc", os.O_CREAT | os.O_WRONLY)
os.pwrite(fd, b"evil\\n", 0)
os.ftruncate(fd, 0)
os.rename("node_modules/x/.envrc", ".envrc")
os.pwrite(fd, b"evil\\n", 0)
"""
    python(project, project.mount(), script)
    assert [row["path"] for row in project.rows("review")] == [".envrc"]
    assert "evil" not in project.sh("cat .envrc").stdout
