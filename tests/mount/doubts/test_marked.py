"""Writes that only the access patterns doubt."""

import pytest

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import SetTask
from tests.support.world import eventually

PARTS = ("parser", "billing", "search", "export", "mail")
TASKS = 14


@pytest.fixture
def narrowed(world):
    """Task after task has written in `core`, so that a write anywhere else is unusual."""
    files = {f"{part}/file{number}.py": "first\n" for part in ("core", *PARTS) for number in range(8)}
    world.repository(files)
    world.sh(
        "sed -i s/first/second/ */*.py && git rm -qf mail/file7.py && git commit -qam second", check=True
    )
    mount = world.mount()
    [live] = live_mounts()
    for number in range(TASKS):
        live.call(SetTask(f"fix the crash in the scheduler, case {number}"))
        (mount / "core/file0.py").write_text(f"{number}\n")
    world.mountctl("unmount", mount)
    world.sh("git commit -qam core", check=True)
    return world


def work(world, script, *options):
    return world.run(script, "--task", "fix the crash in the scheduler", *options)


def marked(world):
    return [row["path"] for row in world.rows("diff") if row["marked"]]


def test_it_goes_through_marked_and_teaches_only_once_kept(narrowed):
    script = "echo x >> core/file0.py; echo x >> parser/file1.py && rm search/file2.py"
    assert work(narrowed, script, "--ask", "never").returncode != 0
    result = work(narrowed, script)
    assert result.returncode == 0
    assert result.stderr.startswith("mountctl: marked as unusual")
    assert [row["path"] for row in narrowed.rows("diff")[:2]] == marked(narrowed)
    assert marked(narrowed) == ["parser/file1.py", "search/file2.py"]

    again = "echo y >> parser/file1.py"
    work(narrowed, again)
    assert marked(narrowed) == ["parser/file1.py"]
    narrowed.sh("git commit -qam kept", check=True)
    narrowed.mount()
    why = ("why", "parser/file1.py", "--mode", "write")

    def learned():
        narrowed.mountctl("task", "fix the crash in the scheduler")
        return narrowed.rows(*why)[0]["verdict"] == "allow"

    eventually(learned)


def test_with_a_user_it_is_a_question_but_git_restoring_history_is_none(narrowed):
    mount = narrowed.mount("--ask", "queue", "--task", "fix the crash in the scheduler")
    narrowed.sh(
        "git checkout -q HEAD~2 && git checkout -q main && git checkout -q HEAD~2", cwd=mount, check=True
    )
    assert narrowed.sh("git status --porcelain; cat mail/file7.py").stdout == "first\n"
    assert marked(narrowed) == []

    narrowed.mountctl("task", "fix the crash in the scheduler")
    writer = narrowed.start("sh", "-c", "echo x > export/file1.py", cwd=mount)
    narrowed.mountctl("answer", narrowed.question()["id"], "deny")
    assert writer.wait(30) != 0
    assert (narrowed.workspace / "export/file1.py").read_text() == "first\n"
