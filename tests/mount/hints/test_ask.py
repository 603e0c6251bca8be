"""`hints ask` and `hints run` with no mount."""

import os

import pytest

from hints.limits import DOCUMENT_BYTES, REMINDER
from tests.mount.hints.conftest import ask, parsed
from tests.mount.hints.examples import ISSUE, SHOP
from tests.support.world import made_up_secret


def test_the_hint_points_at_the_fault(shop):
    row = ask(shop)
    assert row["hint"].startswith("shop/cart.py:9 average_price")
    assert row["reminder"] == REMINDER


def test_a_plain_folder_is_a_workspace_too(world):
    world.write({**SHOP, "issue.md": ISSUE})
    hint, reminder = world.execute("hints", "ask", "issue.md", "Where?", check=True).stdout.splitlines()
    assert "shop/cart.py" in hint
    assert reminder == REMINDER


@pytest.mark.parametrize("closing", ["deny", "quarantine", "secret", "delete"])
def test_an_indexed_file_is_not_named_once_it_is_closed(shop, closing):
    cart = shop.workspace / "shop/cart.py"
    assert "shop/cart.py" in ask(shop)["hint"]
    if closing == "secret":
        cart.write_text(cart.read_text() + made_up_secret().replace("=", ' = "').replace("\n", '"\n'))
    elif closing == "delete":
        cart.unlink()
    else:
        shop.mountctl(closing, cart)
    assert "shop/cart.py" not in ask(shop)["hint"]


def test_a_changed_file_is_indexed_again_and_a_damaged_index_is_rebuilt(shop):
    ask(shop)
    shop.write({"shop/shipping.py": "def customs_form():\n    pass\n", "issue.md": "customs_form() fails"})
    assert ask(shop)["hint"].startswith("shop/shipping.py:1 customs_form")
    folder = os.path.join(shop.env["XDG_CACHE_HOME"], "pincerfs/hints")
    shop.sh('for index in *.db; do echo damaged > "$index"; done', cwd=folder, check=True)
    assert ask(shop)["hint"].startswith("shop/shipping.py:1 customs_form")


def test_a_document_of_10_mb_works(shop):
    shop.write({"server.log": "INFO served\n" * 900_000 + ISSUE})
    assert ask(shop, "server.log")["hint"].startswith("shop/cart.py:9")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("huge.log", "32 MB"),
        ("absent.md", "No such file"),
        ("shop", "regular file"),
        ("fifo", "regular file"),
    ],
)
def test_what_cannot_be_read_is_refused_in_one_line(shop, file, cause):
    shop.sh(f"truncate -s {DOCUMENT_BYTES + 1} huge.log && mkfifo fifo", check=True)
    result = shop.execute("hints", "ask", file, "Where?")
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in line


def test_a_denied_file_is_closed_to_the_reader_too(shop):
    shop.mountctl("deny", "issue.md")
    result = shop.execute("hints", "ask", "issue.md", "Where?")
    assert (result.returncode, result.stdout) == (1, "")


def test_run_gives_a_hint_and_the_status_but_none_of_the_output(shop):
    script = "cat issue.md >&2; echo zebra; echo zebra > /dev/tty; exit 3"
    result = shop.execute("hints", "run", "--json", "--", "sh", "-c", script)
    [row] = parsed(result.stdout)
    assert (result.returncode, row["status"], result.stderr) == (3, 3, "")
    assert row["hint"].startswith("shop/cart.py:9")
    assert "zebra" not in result.stdout


def test_run_keeps_the_end_of_a_flood_and_does_not_wait_for_what_was_left_running(shop):
    script = "yes | head -c 50000000; cat issue.md; (sleep 0.2; yes) &"
    assert "shop/cart.py:9" in shop.execute("hints", "run", "--", "sh", "-c", script, check=True).stdout


def test_a_command_that_cannot_start_is_status_125(shop):
    result = shop.execute("hints", "run", "--", "no-such-program")
    assert result.returncode == 125
    assert "no-such-program" in result.stderr
