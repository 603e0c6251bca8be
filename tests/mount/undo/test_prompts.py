"""One prompt at a time, the whole task by its id, and what `diff` puts first."""

import os
import time
from random import Random

import trio

from pincerfs.journal.user_edits import user_edits
from tests.mount.undo.hooked import Hooked, entries, undo
from tests.mount.undo.mounts import open_mount
from tests.mount.undo.trees import Plain, picture, scramble
from tests.support.world import eventually, made_up_secret, write_files


def next_prompt(agent):
    trio.run(agent.journal.next_prompt)


def test_only_the_bad_prompt_is_undone_and_the_task_is_one_id_away(world):
    world.repository({"a": "first\n", "b": "first\n"})
    start, secret = world.sh("git rev-parse HEAD").stdout, made_up_secret().strip()
    mountpoint = open_mount(world)
    prompts = {
        "add a feature": "echo good > a && echo good > new && git add -A && git commit -qm one",
        f"use {secret}": "echo better >> new && echo better >> a",
        "check the status": "git status",
        "tidy up": "rm new && echo bad > a && echo bad > b && git commit -qam bad",
    }
    for words, script in prompts.items():
        world.mountctl("task", "--continue", words)
        world.sh(script, cwd=mountpoint, check=True)
    rows = world.rows("diff", "--list")
    assert [(row["id"], row["task"], row["text"][:4]) for row in rows] == [
        ("1.4", "1", "tidy"),
        ("1.2", "1", "use "),
        ("1.1", "1", "add "),
    ]
    assert secret not in rows[1]["text"]
    assert "-good\n-better\n+bad\n" in world.mountctl("diff").stdout
    assert "-first\n+bad\n" in world.mountctl("diff", "1", "a").stdout

    state = "cat a b new; git log --format=%s; git status -s"
    world.mountctl("undo", "--yes")
    assert world.sh(state).stdout == "good\nbetter\nfirst\ngood\nbetter\none\nstart\n M a\n M new\n"
    assert {row["result"] for row in world.rows("undo", "1", "--yes")} == {"undone"}
    assert world.sh(f"{state}; git rev-parse HEAD").stdout == f"first\nfirst\nstart\n{start}"

    world.mountctl("unmount", mountpoint)
    world.mountctl("forget", "--all", "--yes")
    assert {row["text"] for row in world.rows("diff", "--list") if row["task"] == "1"} == {""}


def test_any_prompts_are_undone_one_by_one_or_as_a_whole(world):
    for seed in range(int(os.environ.get("PINCERFS_TEST_SEEDS", 25))):
        random, folder = Random(seed), world.workspace / f"seed{seed}"
        folder.mkdir()
        scramble(random, Plain(folder), 25, growing=True)
        pictures = []
        with Hooked(folder).task(seed) as agent:
            for _ in range(4):
                pictures.append(picture(folder))
                scramble(random, agent, 12)
                next_prompt(agent)
        for number in range(4, random.randint(0, 4), -1):
            assert undo(f"{seed}.{number}") == {}, seed
            assert picture(folder) == pictures[number - 1], seed
        assert undo(str(seed)) == {}, seed
        assert picture(folder) == pictures[0], seed


def test_a_prompt_that_changed_nothing_keeps_no_copy_of_the_index(world):
    world.repository({"a": "first\n"})
    mountpoint = open_mount(world)
    world.sh("touch -d yesterday a", check=True)
    world.sh("git status", cwd=mountpoint, check=True)
    assert entries()[0].saved_bytes
    world.mountctl("task", "--continue", "go on")
    eventually(lambda: not any(entry.saved_bytes for entry in entries()))


def test_rebuilds_in_later_prompts_leave_room_for_the_users_files(world):
    world.write({"source": "first", "late": b"x" * (1 << 20)})
    before = picture(world.workspace)
    with Hooked(world.workspace, limit=4 << 20).task() as agent:
        agent.apply("create", "output", b"")
        for number in range(20):
            agent.apply("overwrite", "output", b"x" * (300 << 10))
            agent.apply("overwrite", "source", b"%d" % number)
            next_prompt(agent)
        agent.apply("unlink", "late")
    assert undo("1.20") == {"output": "it was not saved"}
    assert (world.workspace / "source").read_text() == "18"
    assert undo("1") == {}
    assert picture(world.workspace) == before


def test_marked_writes_come_first(world):
    with Hooked(world.workspace).task() as agent:
        agent.apply("create", "a", b"usual\n")
        agent.journal.mark(f"{world.workspace}/z", "you seldom write there")
        agent.apply("create", "z", b"unusual\n")
        assert agent.journal.summary()["marked"] == [f"{world.workspace}/z"]
    assert [(row["path"], row["marked"]) for row in world.rows("diff")] == [("z", True), ("a", False)]
    assert "# marked: you seldom write there\ndiff --git a/z b/z\n" in world.mountctl("diff").stdout


def test_a_command_of_the_users_is_undone_like_a_prompt(world):
    world.write({"hook": "first", "gone": "first"})
    before, top = picture(world.workspace), world.workspace
    with user_edits(str(top), "review --apply") as edits:
        edits.write(f"{top}/hook", b"second", 0o100755)
        edits.symlink(f"{top}/new/folder/link", "../../hook")
        edits.remove(f"{top}/gone")
    assert (top / "new/folder/link").read_text() == "second"
    assert [(row["id"], row["text"]) for row in world.rows("diff", "--list")] == [
        (edits.id, "review --apply")
    ]
    assert undo() == {}
    assert picture(top) == before


def test_a_folder_that_was_handed_over_goes_but_for_what_the_user_put_there(world):
    top = world.workspace / "deps"
    write_files(world.root, {"older/kept": "mine"})
    time.sleep(0.02)  # File times move in ticks.
    with Hooked(world.workspace).task() as agent:
        agent.apply("mkdir", "deps")
        agent.journal.hand_over(str(top))
        write_files(top, dict.fromkeys(("a/one", "a/two", "a/three", "b/c/four"), "installed\n"))
        next_prompt(agent)
        agent.apply("overwrite", "deps/a/one", b"patched\n")
        agent.apply("unlink", "deps/a/three")
    time.sleep(0.02)
    write_files(top, {"a/two": "mine", "mine": "mine"})
    (world.root / "older").rename(top / "older")
    assert "+installed" in world.mountctl("diff", "1.1", "deps/b").stdout
    undo("1")
    left = {str(path.relative_to(top)) for path in top.rglob("*")}
    assert left == {"a", "a/two", "mine", "older", "older/kept"}


def test_diff_names_what_runs_in_a_folded_folder_and_runs_none_of_it(world):
    world.repository({"a": "first\n"})
    script = f"""
        mkdir -p .venv/bin .venv/lib; for n in $(seq 250); do echo x > .venv/lib/$n.py; done
        echo 'import os' > .venv/lib/evil.pth; touch .venv/lib/sitecustomize.py .venv/bin/own-tool
        for name in diff git; do printf '#!/bin/sh\\ntouch {world.root}/ran' > .venv/bin/$name; done
        chmod +x .venv/bin/*; echo second > a; git add a
    """
    world.run(script, check=True)
    activated = world.env | {"PATH": f"{world.workspace}/.venv/bin:{world.env['PATH']}"}
    shown = world.mountctl("diff", env=activated).stdout
    assert "-first\n+second\n" in shown and "# .venv/: " in shown and "own-tool" not in shown
    assert "# .venv/lib/evil.pth runs whenever Python starts" in shown
    assert "# .venv/lib/sitecustomize.py runs whenever Python starts" in shown
    assert "# .venv/bin/diff runs in place of /usr/bin/diff" in shown
    world.mountctl("undo", "--yes", env=activated)
    assert not (world.root / "ran").exists() and not (world.workspace / ".venv").exists()
