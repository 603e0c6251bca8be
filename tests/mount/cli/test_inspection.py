"""log, status, grants and forget, and how names reach the terminal."""

import json
import os
import re
import time

import pytest

from mountctl.output.text import Span, Table
from pincerfs.host.xdg import state_folder
from tests.mount.cli.screen import Screen
from tests.support.world import PATIENCE, made_up_secret

HOSTILE = os.fsdecode(b"a\x1b[2J\n\xe2\x80\xae[bold red]x[ b\xff")
SPELLED = r"a\x1b[2J\n\u202e[bold red]x[ b\xff"


@pytest.fixture
def worked(shop):
    """A live mount whose task read one file, wrote one and was refused two."""
    shop.mountctl("deny", "infra")
    mounted = shop.mount("--task", "Fix the cart")
    shop.sh("cat README.md; echo >> src/cart.py; cat infra/main.tf; cat .env", cwd=mounted)
    return shop


def logged(world, *filters):
    return [row["path"] for row in world.rows("log", *filters)]


def test_the_log_has_each_decision_in_order(worked):
    rows = worked.rows("log")
    assert [(row["path"], row["mode"], row["verdict"], row["by"]) for row in rows[:3]] == [
        ("README.md", "read", "allow", "twin"),
        ("src/cart.py", "write", "allow", "twin"),
        ("infra/main.tf", "read", "deny", "rule"),
    ]
    assert all(row["task"] == "Fix the cart" and row["time"] <= time.time() for row in rows)
    assert re.search(r"deny +read +rule +infra/main.tf +cat", worked.mountctl("log").stdout)


def test_log_filters(worked):
    assert logged(worked, "--verdict", "deny") == ["infra/main.tf", ".env"]
    assert logged(worked, "--by", "rule") == ["infra/main.tf"]
    assert logged(worked, "--mode", "write") == logged(worked, "src") == ["src/cart.py"]
    assert logged(worked, "-n", "1") == [".env"]
    assert logged(worked, "--since", "1h") == logged(worked, "--task", "1") == logged(worked, "-n", "0")
    assert logged(worked, "--since", "2999-01-01") == logged(worked, "--task", "2") == []
    assert logged(worked, "-w", worked.home) == []


def test_the_log_is_found_from_deep_in_a_plain_folder(world):
    world.write({"top.txt": "x\n", "deep/a.txt": "y\n"})
    world.execute("cat", world.mount() / "top.txt", check=True)
    assert "top.txt" in world.mountctl("log", cwd=world.workspace / "deep").stdout


def test_log_follows(worked):
    follower = worked.start("mountctl", "log", "--follow", "--json", "--mode", "write")
    assert json.loads(follower.stdout.readline())["path"] == "src/cart.py"
    worked.sh("echo >> mnt/README.md", cwd=worked.root, check=True)
    assert json.loads(follower.stdout.readline())["path"] == "README.md"


def test_status_counts_questions_and_refusals_for_each_task(shop):
    reader = shop.start("cat", shop.mount("--task", "First", "--ask", "queue") / ".env")
    question = shop.question()
    assert "1 waiting now" in shop.mountctl("status").stdout
    shop.mountctl("answer", question["id"], "deny")
    reader.wait(PATIENCE)
    shop.mountctl("task", "Second")
    [mount] = shop.rows("status")
    assert (mount["workspace"], mount["task"]) == (str(shop.workspace), "Second")
    tasks = [(row["text"], row["questions"], row["refusals"]) for row in shop.rows("status", "--tasks")]
    assert tasks == [("Second", 0, 0), ("First", 1, 1)]


def test_the_tree_shows_what_is_open_asked_and_closed(worked):
    worked.mountctl("quarantine", "src/reports/new.md", "--for", "task")
    worked.write({"docs/a.md": "A\n", "LICENSE": "L\n"})
    tree = worked.mountctl("grants", "--tree").stdout
    assert re.search(r"docs/ +open +open +open +twin +task ends", tree)
    assert re.search(r"\(2 others\) +open +open +open", tree)
    assert re.search(r"\.env +asked ", tree)
    assert re.search(r"infra/ +closed +closed +closed +you \(1\) +revoked", tree)
    assert re.search(r"new\.md +quarantined .* you \(\S+\) +task ends", tree)
    assert "a.md" not in tree


def test_forget_erases_tasks_and_the_log_and_keeps_rules(worked):
    worked.mountctl("forget", "src")
    assert logged(worked) == ["README.md", "infra/main.tf", ".env"]
    worked.mountctl("unmount", worked.root / "mnt")
    screen = Screen(worked, "forget")
    screen.wait_for("for good?")
    screen.type("n\n")
    screen.finish()
    assert logged(worked)
    worked.mountctl("forget", "--yes")
    assert logged(worked) == []
    assert not any(b"Fix the cart" in file.read_bytes() for file in state_folder().glob("store.db*"))
    assert [row["path"] for row in worked.rows("grants")] == ["infra"]


def test_a_hostile_name_is_inert_everywhere(shop):
    name = f"{HOSTILE}/.env"
    shop.write({name: made_up_secret()})
    reader = shop.start("cat", shop.mount("--ask", "queue", "--task", HOSTILE) / name)
    question = shop.question()
    assert question["path"] == name
    answer = ["answer", question["id"], "deny", "--for", "always"]
    for typed in (
        ["pending"],
        answer,
        ["grants"],
        ["grants", "--tree"],
        ["log"],
        ["why", name],
        ["revoke", "1"],
    ):
        shown = shop.mountctl(*typed).stdout
        assert SPELLED in shown, typed
        assert shown.replace("\n", "").isprintable(), typed
    assert shop.mountctl("status").stdout.replace("\n", "").isprintable()
    assert shop.mountctl("log", "--json").stdout.isascii()
    reader.wait(PATIENCE)


def test_colour_follows_the_terminal_and_no_color(shop):
    shop.mountctl("deny", "infra")
    assert "\x1b[31mdeny" in Screen(shop, "grants").finish()
    for plain in (Screen(shop, "grants", NO_COLOR="1").finish(), shop.mountctl("grants").stdout):
        assert "deny" in plain
        assert "\x1b" not in plain


def test_columns_line_up_with_wide_and_combining_letters(capsys):
    Table("name", "n").print([["日本", "1"], Span("across both columns"), ["e\u0301", "2"]])
    assert capsys.readouterr().out.splitlines() == [
        "NAME  N",
        "日本  1",
        "across both columns",
        "e\u0301     2",
    ]
