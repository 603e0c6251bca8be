"""A file is the prompt's for as long as it holds what the prompt left, whoever wrote it last."""

import pytest

from pincerfs.host.xdg import state_folder
from tests.mount.undo.hooked import Hooked, undo
from tests.mount.undo.mounts import open_mount
from tests.mount.undo.trees import play
from tests.support.world import eventually

EDITS = (
    "echo more >> edited && sed -i s/first/second/ replaced && mv old moved && ln -s edited link"
    " && mkdir draft && echo new > draft/new && mv draft folder"
)
FILES = {"edited": "first\n", "replaced": "first\n", "old": "first\n"}
ROUND_TRIPS = {
    "stash": "git stash -uq && git stash pop -q",
    "switch": "git switch -qc work && git add -A && git commit -qm w && git switch -q main"
    " && git switch -q work && git reset -q main",
    "save": "for name in edited replaced moved folder/new; do cp $name t && mv t $name; done",
    "touch": "touch -h edited replaced moved link folder/new",
}


@pytest.mark.parametrize("trip", ROUND_TRIPS)
def test_files_that_were_written_again_with_the_same_bytes_are_undone(world, trip):
    world.repository(FILES)
    world.run(EDITS, check=True)
    world.sh(ROUND_TRIPS[trip], check=True)
    left = world.sh("git status --porcelain").stdout
    assert "changed since" not in world.mountctl("diff").stdout
    assert {row["result"] for row in world.rows("undo", "--yes")} == {"undone"}
    assert world.sh("git status --porcelain").stdout == ""
    world.mountctl("undo", "--yes")
    assert world.sh("git status --porcelain").stdout == left


def test_that_holds_before_the_prompt_has_ended(world):
    world.repository(FILES)
    world.sh("echo more >> edited", cwd=open_mount(world), check=True)
    eventually(lambda: list(state_folder().glob("undo/*/digests")))
    world.sh(ROUND_TRIPS["stash"], check=True)
    world.mountctl("undo", "--yes")
    assert (world.workspace / "edited").read_text() == "first\n"


def test_a_whole_task_is_undone_though_each_prompt_was_followed_by_a_stash(world):
    world.repository(FILES)
    mountpoint = open_mount(world, "--task", "edit it")
    for words in ("once more", "thanks"):
        edits = "echo more >> edited && echo more >> new && sed -i s/^/x/ replaced"
        world.sh(edits, cwd=mountpoint, check=True)
        world.mountctl("task", "--continue", words)
        world.sh(ROUND_TRIPS["stash"], check=True)
    rows = world.rows("undo", world.rows("diff")[0]["task"], "--yes")
    assert {(row["result"], row["reason"]) for row in rows} == {("undone", "")}
    assert world.sh("git status --porcelain").stdout == ""


@pytest.mark.parametrize(
    "change",
    [
        "printf users > a",
        "chmod +x a",
        "printf agent > ../mine && ln -f ../mine a",
        "python -c \"import os; os.setxattr('a', 'user.note', b'mine')\"",
    ],
)
def test_any_other_difference_is_the_users(world, change):
    world.write({"a": "first"})
    with Hooked(world.workspace).task() as agent:
        play(agent, [("overwrite", "a", b"agent")])
    world.sh(f"{change} && touch -d 2001-01-01 a", check=True)
    assert undo() == {"a": "changed since the task"}


def test_an_edit_made_before_the_digest_is_not_taken_for_the_prompts(world):
    world.write({"a": "first"})
    with Hooked(world.workspace).task() as agent:
        play(agent, [("overwrite", "a", b"agent")])
        world.sh("touch -r a ../time && printf users > a && touch -r ../time a", check=True)
    world.sh("touch -d 2001-01-01 a", check=True)
    assert undo() == {"a": "changed since the task"}
