"""The two commands, as a user types them."""

import os
import pty

import pytest

from tests.mount.undo.hooked import Hooked, undo
from tests.mount.undo.mounts import open_mount
from tests.mount.undo.trees import picture, play


def did(world, *steps, number=1):
    with Hooked(world.workspace).task(number) as agent:
        for step in steps:
            agent.apply(*step)


def test_the_patch_applies_in_reverse(world):
    world.repository({"edit.py": "one\n\ttwo\nthree\n", "gone.txt": "bye", "run.sh": "x\n", "from": "same\n"})
    did(
        world,
        ("overwrite", "edit.py", b"one\n\t2\nthree\n"),
        ("unlink", "gone.txt"),
        ("chmod", "run.sh", 0o755),
        ("rename", "from", "to"),
        ("create", "new.txt", b"hello\n"),
        ("symlink", "link", "edit.py"),
    )
    patch = world.mountctl("diff").stdout
    assert "-\ttwo\n+\t2\n" in patch
    world.execute("git", "apply", "--reverse", input=patch, check=True)
    assert world.sh("git status --porcelain").stdout == ""


def test_the_patch_is_coloured_and_inert(world):
    did(world, ("create", "a\x1b]0;x\x07\n\udcff", "\x1b[2J\r\u202eevil\n".encode()))
    leader, follower = pty.openpty()
    world.start("mountctl", "diff", stdout=follower).communicate()
    os.close(follower)
    with open(leader, "rb", buffering=0) as terminal:
        shown = terminal.read(1 << 16).decode()
    assert "\x1b[32m+\\x1b[2J\\r\\u202eevil" in shown
    assert r'"b/a\033]0;x\007\012\377"' in shown
    assert "+\\x1b[2J\\r\\u202eevil" in (piped := world.mountctl("diff").stdout) and "\x1b" not in piped


def test_a_patch_on_a_pipe_applies_and_leaves_to_comments_what_git_cannot_apply(world):
    odd = 'a "b"\\\t\n\udcff'
    files = {"dos.txt": b"one\r\ntwo\r\n", "accents.txt": "café\n", odd: "x\n", "kind": "file\n"}
    world.repository(files | {"old/gone": "x\n", "with space": "x\n"})
    with Hooked(world.workspace).task() as agent:
        steps = [
            ("overwrite", "dos.txt", b"one\r\n\tthree\r\n"),
            ("append", "accents.txt", "à\n".encode()),
            ("append", "with space", b"y\n"),
            ("rename", odd, f"{odd}2"),
            ("mkdir", "empty\n"),
            ("mkdir", "new"),
            ("create", "new/file", b"x\n"),
            ("create", "image", b"\0\1"),
            ("unlink", "old/gone"),
            ("rmdir", "old"),
            ("unlink", "kind"),
            ("symlink", "kind", "dos.txt"),
        ]
        play(agent, steps)
        agent.journal.mark(f"{world.workspace}/dos.txt", "you seldom write there")
    world.sh("mountctl diff > ../patch && mountctl diff | git apply -R", check=True)
    assert world.sh("git status --porcelain").stdout == "?? image\n"
    patch = (world.root / "patch").read_bytes()
    assert b"\n# empty\\n/: created\n" in patch and b"\n# image: created; not shown" in patch


def test_tasks_are_listed_and_the_last_that_changed_anything_is_the_default(world):
    world.repository({"a.txt": "first\n"})
    mountpoint = open_mount(world, "--task", "reword a.txt")
    world.sh("sed -i s/first/second/ a.txt", cwd=mountpoint, check=True)
    world.mountctl("task", "check the status")
    world.sh("git status && cat a.txt && touch scratch && rm scratch", cwd=mountpoint, check=True)
    [task] = world.rows("diff", "--list")
    assert (task["text"], task["changes"]) == ("reword a.txt", 1)
    assert world.rows("diff") == world.rows("diff", task["task"], "a.txt")
    [row] = world.rows("diff")
    assert (row["path"], row["change"]) == ("a.txt", "changed")
    assert "-first\n+second\n" in row["patch"]


def test_gits_files_and_huge_folders_take_a_line_but_a_hook_is_shown(world):
    world.repository({})
    steps = [("create", f"deps/{number}", b"x\n") for number in range(250)]
    did(
        world,
        ("mkdir", "deps"),
        *steps,
        ("create", ".git/note", b"x\n"),
        ("create", ".git/hooks/post", b"run\n"),
    )
    patch = world.mountctl("diff").stdout
    assert "+run" in patch and "+x" not in patch
    assert "# deps/: 251 changes" in patch and "# .git/: 1 change" in patch
    assert world.mountctl("diff", "deps").stdout.count("\n+x\n") == 250


def test_undo_asks_first(world):
    did(world, ("create", "new", b""))
    for answer in (None, "n\n"):
        result = world.mountctl("undo", input=answer, check=False)
        assert result.returncode == 1 and "remove    new" in result.stderr and "--yes" in result.stderr
        assert (world.workspace / "new").exists()
    assert "mountctl undo u1" in world.mountctl("undo", input="y\n").stderr
    assert not (world.workspace / "new").exists()
    world.mountctl("undo", "u1", "--yes")
    assert (world.workspace / "new").exists()


def test_some_paths_are_undone_from_a_subfolder(world):
    world.repository({"src/a": "first", "src/b": "first"})
    did(world, ("unlink", "src/a"), ("overwrite", "src/b", b"second"))
    world.mountctl("undo", "a", "--yes", cwd=world.workspace / "src")
    assert [(world.workspace / "src" / name).read_text() for name in "ab"] == ["first", "second"]


@pytest.mark.parametrize(
    "words", [["undo", "--yes", "7"], ["diff", "7"], ["undo", "1", "other"], ["diff", "other"]]
)
def test_an_unknown_task_or_path_is_one_line(world, words):
    did(world, ("create", "new", b""))
    result = world.mountctl(*words, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)


def test_a_file_changed_since_is_skipped_and_listed_until_forced(world):
    world.write({"a": "first", "b": "first"})
    did(world, ("overwrite", "a", b"agent"), ("overwrite", "b", b"agent"))
    (world.workspace / "a").write_text("the user's")
    assert "skip      a  (changed since the task)" in world.mountctl("undo", "--yes").stdout
    assert [(world.workspace / name).read_text() for name in "ab"] == ["the user's", "first"]
    assert [row["result"] for row in world.rows("undo", "1", "a", "--force", "--yes")] == ["undone"]
    assert (world.workspace / "a").read_text() == "first"
    undo()
    assert (world.workspace / "a").read_text() == "the user's"


def test_an_edit_that_keeps_size_and_time_is_noticed(world):
    world.write({"a": "first"})
    did(world, ("overwrite", "a", b"agent"))
    world.sh("touch -r a ../time && printf users > a && touch -r ../time a", check=True)
    assert undo() == {"a": "changed since the task"}


@pytest.mark.parametrize(
    "edit", [[("overwrite", "a", b"agent")], [("create", "t", b"agent"), ("rename", "t", "a")]]
)
def test_the_users_version_from_during_the_task_comes_back_first(world, edit):
    world.write({"a": "first"})
    with Hooked(world.workspace).task() as agent:
        play(agent, edit)
        (world.workspace / "a").write_text("the user's")
        play(agent, edit)
    assert "--force" in undo()["a"]
    assert (world.workspace / "a").read_text() == "the user's"
    undo("1", force=True)
    assert (world.workspace / "a").read_text() == "first"


def test_a_file_that_the_user_put_in_the_tasks_folder_comes_back(world):
    with Hooked(world.workspace).task() as agent:
        agent.apply("mkdir", "out")
        world.write({"out/mine": "keep"})
        play(agent, [("unlink", "out/mine"), ("rmdir", "out")])
    assert undo() == {}
    assert (world.workspace / "out/mine").read_text() == "keep"


@pytest.mark.parametrize("force", [False, True])
def test_a_planted_link_is_never_followed(world, force):
    outside = world.root / "outside"
    outside.mkdir()
    (outside / "a").write_text("private")
    world.write({"folder/a": "first", "file": "first"})
    untouched = picture(outside)
    did(
        world,
        ("overwrite", "folder/a", b"agent"),
        ("create", "folder/b", b""),
        ("overwrite", "file", b"agent"),
    )
    planting = [("rename", "folder", "away"), ("symlink", "folder", str(outside)), ("unlink", "file")]
    did(world, *planting, ("symlink", "file", str(outside / "a")), number=2)
    assert "private" not in world.mountctl("diff", "1").stdout + world.mountctl("diff", "2").stdout
    undo("1", force=force)
    assert picture(outside) == untouched


def test_modes_that_shut_out_the_owner_do_not_stop_undo(world):
    world.write({"folder/a": "first", "folder/b": "first", "kept/c": "first"})
    (world.workspace / "kept").chmod(0o555)
    before = picture(world.workspace)
    did(
        world,
        ("chmod", "kept", 0o755),
        ("unlink", "kept/c"),
        ("rmdir", "kept"),
        ("chmod", "folder/a", 0),
        ("unlink", "folder/a"),
        ("mkdir", "folder/new"),
        ("create", "folder/new/d", b"x"),
        ("chmod", "folder/new/d", 0),
        ("chmod", "folder/new", 0o500),
        ("chmod", "folder", 0),
    )
    for _ in range(3):
        assert undo() == {}
    assert picture(world.workspace) == before
    (world.workspace / "kept").chmod(0o755)


def test_a_file_that_gets_its_old_bytes_back_is_not_shown_as_changed(world):
    world.repository({"same.txt": "one\n", "edited.txt": "one\n"})
    world.sh("git switch -qc topic && echo two > same.txt && git commit -qam two", check=True)

    done = world.run("git switch -q main && git switch -q topic && echo six > edited.txt", check=True)

    assert "changed edited.txt (" in done.stderr
    shown = world.mountctl("diff").stdout
    assert "+six" in shown and "same.txt" not in shown
    assert "written again with the same contents" in shown
