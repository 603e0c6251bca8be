"""Where no prompt hook fires, questions are still asked. A script that has no hooks plays the agent."""

from contextlib import closing

import pytest

from tests.end_to_end.sandbox.test_toolchains import programs
from tests.end_to_end.terminal.drivers import Pty
from tests.support.world import PATIENCE, eventually, made_up_secret, write_files


@pytest.fixture
def secret(world):
    line = made_up_secret()
    world.repository({".gitignore": "key.txt\n"}, {"key.txt": line})
    return line


@pytest.mark.parametrize(
    "command", [("claude", "-p", "look"), ("opencode", "--pure"), ("gemini",)], ids=" ".join
)
def test_with_a_prompt_given_or_hooks_off_it_asks_at_once(world, secret, command):
    programs(world.home, {f"bin/{command[0]}": "cat key.txt"})
    write_files(world.home, {".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'})
    program = world.home / "bin" / command[0]
    process = world.start("mountctl", "run", "--ask", "queue", "--", program, *command[1:])

    [question] = eventually(lambda: world.rows("pending"), PATIENCE)
    world.mountctl("answer", question["id"], "allow")

    assert process.communicate(timeout=60)[0] == secret


def test_on_a_terminal_it_asks_from_the_first_enter(world, secret):
    programs(world.home, {"bin/claude": "cat key.txt; echo ready; read prompt; sleep 1; cat key.txt"})
    with closing(Pty(world, "mountctl", "run", "--", world.home / "bin/claude")) as pty:
        pty.expect(r"Permission denied\s+ready")
        pty.send("look\r")
        pty.answer("y")
        pty.expect(secret.strip())
