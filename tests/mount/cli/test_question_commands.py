"""pending, answer and watch."""

import json

import pytest

from tests.mount.cli.screen import Screen
from tests.support.world import PATIENCE, eventually, made_up_secret

PROMPT = "skip > "


def test_no_mount_means_no_question(world):
    assert world.rows("pending") == []


@pytest.mark.parametrize(("word", "status"), [("allow", 0), ("deny", 1)])
def test_a_question_is_listed_then_answered_from_anywhere(shop, word, status):
    reader = shop.start("cat", shop.mount("--ask", "queue") / ".env")
    question = shop.question()
    assert (question["mode"], question["path"], question["scope"]) == ("read", ".env", ".env")
    assert question["reason"] in shop.mountctl("pending").stdout
    assert "1 other" in shop.mountctl("pending", cwd=shop.home).stderr
    assert shop.rows("pending", "-w", shop.home) == []
    assert shop.rows("pending", "-w", shop.home, "--all")[0]["id"] == question["id"]
    shop.mountctl("answer", question["id"], word, cwd=shop.home)
    assert reader.wait(PATIENCE) == status
    assert [row["lifetime"] for row in shop.rows("grants") if row["path"] == ".env"] == ["task"]


def test_watch_prints_waiting_questions_then_later_ones(shop):
    shop.write({"deploy/.env": made_up_secret()})
    mounted = shop.mount("--ask", "queue")
    shop.start("cat", mounted / ".env")
    waiting = shop.question()
    watch = shop.start("mountctl", "watch", "--json", "--mount", waiting["mount"])
    assert json.loads(watch.stdout.readline()) == waiting
    shop.mountctl("answer", waiting["id"], "deny", "--for", "once")
    shop.start("cat", mounted / "deploy/.env")
    assert json.loads(watch.stdout.readline())["path"] == "deploy/.env"
    shop.mountctl("unmount", mounted)
    assert watch.wait(PATIENCE) == 0


def test_watch_picks_up_a_later_mount_and_makes_it_ask(shop):
    watch = shop.start("mountctl", "watch")
    assert "Watching" in watch.stderr.readline()
    secret = shop.mount() / ".env"
    eventually(lambda: shop.start("cat", secret) and shop.rows("pending"))
    assert "wants to read .env" in watch.stdout.readline()


@pytest.mark.parametrize(
    ("keys", "status", "rules"),
    [
        ("y\n", 0, [("allow", "task")]),
        ("Always\n", 0, [("allow", "always")]),
        ("o\n", 0, []),
        ("what?\nn\n", 1, [("deny", "task")]),
    ],
)
def test_watch_takes_answers_on_a_terminal(shop, keys, status, rules):
    reader = shop.start("cat", shop.mount("--ask", "queue") / ".env")
    screen = Screen(shop, "watch")
    screen.wait_for(PROMPT)
    screen.type(keys)
    assert reader.wait(PATIENCE) == status
    assert [(row["effect"], row["lifetime"]) for row in shop.rows("grants") if row["path"] == ".env"] == rules
    screen.type("\x04")
    screen.finish()


def test_a_letter_typed_for_one_question_does_not_answer_the_next(shop):
    shop.write({"deploy/.env": made_up_secret()})
    mounted = shop.mount("--ask", "queue")
    screen = Screen(shop, "watch")
    shop.start("cat", mounted / ".env")
    screen.wait_for(PROMPT)
    screen.type("a")
    shop.mountctl("answer", shop.question()["id"], "deny", "--for", "once")
    shop.start("cat", mounted / "deploy/.env")
    screen.wait_for(PROMPT, times=2)
    screen.type("\n")
    screen.wait_for(PROMPT, times=3)
    assert shop.question()["path"] == "deploy/.env"
    screen.type("\x04")
    screen.finish()


def test_a_question_that_holds_the_current_folder_can_be_answered_from_it(world):
    """A waiting create holds its folder's lock in the kernel, so any look-up there would wait too."""
    world.write({"notes.txt": "Mine.\n", "other/notes.txt": "Theirs.\n"})
    mounted = world.mount("--ask", "queue")
    writer = world.start("touch", mounted / "other/new.txt")
    question = world.question()
    world.mountctl("answer", question["id"], "allow", cwd=mounted / "other")
    assert writer.wait(PATIENCE) == 0
