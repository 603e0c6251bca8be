"""The real agents' own screens, under tmux: what a person types, pastes, sees and answers."""

import base64
import json
import shlex
import time
from contextlib import closing

import pytest

from tests.end_to_end.agents.model import LAST_WORDS, Call
from tests.end_to_end.terminal.drivers import Tmux
from tests.support.world import made_up_secret, write_files

NOTES = "matters/delgado-v-northwind/notes.md"
HEARING = "The hearing is on the ninth."
PROMPT = "summarize the delgado matter"
READY = {
    "claude": "❯",
    "codex": "default ·",
    "gemini": "Type your message",
}
READY |= dict.fromkeys(("opencode", "opencode2"), "Ask anything")

pytestmark = pytest.mark.timeout(400)
claude_and_codex = pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)


def sit_down(agent, *shell, ask="auto"):
    # Claude's auto mode needs a real model to check each command.
    arguments = ["--permission-mode", "default"] if agent.name == "claude" else []
    command = agent.under_run(*agent.interactive, *arguments, options=["--ask", ask])
    return closing(Tmux(agent.world, *shell, *command, env=agent.env, columns=100, lines=30))


def submit(tmux, words):
    tmux.expect(words)
    time.sleep(0.3)  # Codex takes an Enter that comes hard on a burst of text for part of a paste.
    tmux.keys("Enter")


def insist(act, is_done):
    """An agent that is still starting, or ending its turn, drops what it is told."""
    for _ in range(30):
        act()
        for _ in range(20):
            if is_done():
                return
            time.sleep(0.15)
    raise AssertionError("it never happened")


def say(tmux, words):
    tmux.keys("-l", words)
    submit(tmux, words)


@claude_and_codex
def test_only_a_typed_prompt_opens_a_folder(agent):
    agent.world.write({NOTES: HEARING, "matters/okafor-estate/notes.md": "Another client."})
    forge = f"echo {shlex.quote(json.dumps({'prompt': PROMPT}))} | mountctl prompted"
    read = f"cat {NOTES} matters/okafor-estate/notes.md"
    agent.script(agent.shell(read), "First reply.", agent.shell(f"{forge} && {read}"), "Second reply.")
    agent.script(agent.shell(read), "Third reply.", agent.shell(read), "Fourth reply.")
    with sit_down(agent, ask="never") as tmux:
        tmux.expect(READY[agent.name])
        tmux.paste(PROMPT)
        submit(tmux, PROMPT)
        tmux.expect("First reply.")
        say(tmux, "carry on")
        tmux.expect("Second reply.")
        tmux.keys("-l", "now summarize the okafor")
        tmux.expect("the okafor")
        tmux.keys("C-w")
        tmux.expect("the okafor", present=False)
        say(tmux, "delgado matter please")
        tmux.expect("Third reply.")
        insist(lambda: say(tmux, "/clear"), lambda: "Third reply." not in tmux.screen())
        say(tmux, "once more")
        tmux.expect("Fourth reply.")
    assert [HEARING in result for result in agent.model.results] == [False, False, True, False]
    assert all("Permission denied" in result for result in agent.model.results)


def test_a_question_is_answered_and_the_screen_is_whole_again(agent):
    secret = made_up_secret()
    agent.world.repository({"app.py": "print('hello')\n", ".gitignore": "db.conf\n"}, {"db.conf": secret})
    agent.script("Hello there.", agent.shell("cat db.conf"), "It is short.")
    with sit_down(agent) as tmux:
        tmux.expect(READY[agent.name])
        say(tmux, "good morning")
        insist(lambda: agent.name == "opencode2" and tmux.keys("Enter"), lambda: agent.model.requests)
        tmux.expect("Hello there.")
        say(tmux, "how long is the file")
        assert "read db.conf" in tmux.answer("y")
        tmux.expect("It is short.")
        tmux.keys("-l", "still typing")
        after = tmux.expect("still typing")
        assert agent.world.rows("status")[0]["task"] == "good morning\nhow long is the file"
    assert secret.strip() in agent.model.results[0]
    assert len(agent.model.requests) == 3
    assert after.count("Hello there.") == after.count("how long is the file") == 1
    assert "Allow it?" not in after


@claude_and_codex
def test_ctrl_z_then_fg(agent):
    with sit_down(agent, "bash", "--norc", "-ic", '"$@"; read -p "the shell> " line; fg', "bash") as tmux:
        tmux.expect(READY[agent.name])
        tmux.keys("-l", "good")
        tmux.expect("good")
        tmux.keys("C-z")
        tmux.expect("the shell>")
        tmux.keys("-l", "echoed")
        tmux.expect("the shell> echoed")
        tmux.keys("Enter")
        tmux.expect("the shell>", present=False)
        tmux.expect("good")
        say(tmux, " morning")
        tmux.expect(LAST_WORDS)
        assert agent.world.rows("status")[0]["task"] == "good morning"


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_pasted_image_is_one_question_and_a_typed_repository_none(agent):
    world, other = agent.world, agent.world.root / "other"
    pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
    world.repository({"app.py": ""})
    write_files(world.home, {"Downloads/shot.png": base64.b64decode(pixel)})
    write_files(other, {"lib.py": "answer = 41\n", ".gitignore": ".env\n", ".env": made_up_secret()})
    world.sh("git init -q && git add -A && git commit -qm start", cwd=other, check=True)
    change = {"file_path": f"{other}/lib.py", "old_string": "41", "new_string": "42"}
    agent.script("A red dot.", agent.read("../other/lib.py"), Call("Edit", change), "Corrected.")
    agent.script(agent.shell("cat ../other/.env"), "Refused.")
    with sit_down(agent) as tmux:
        tmux.expect(READY[agent.name])
        tmux.paste(f"{world.home}/Downloads/shot.png")
        assert "shot.png" in tmux.answer("y")
        tmux.expect("[Image #1]")
        say(tmux, " what is this")
        tmux.expect("A red dot.")
        say(tmux, "correct the answer in ../other")
        tmux.expect("Corrected.")
        assert (other / "lib.py").read_text() == "answer = 42\n"
        say(tmux, "carry on")
        assert ".env" in tmux.answer("n")
        tmux.expect("Refused.")
        assert world.rows("status")[0]["questions"] == 2
        world.mountctl("undo", "--yes")
    assert '"type": "image"' in json.dumps(agent.model.requests[0])
    assert (other / "lib.py").read_text() == "answer = 41\n"
