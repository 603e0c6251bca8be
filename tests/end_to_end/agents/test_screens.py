"""The real agents' own screens, under tmux: what a person types, pastes, sees and answers."""

import json
import shlex
import time
from contextlib import closing

import pytest

from tests.end_to_end.agents.model import LAST_WORDS
from tests.end_to_end.terminal.drivers import Tmux
from tests.support.world import made_up_secret

NOTES = "matters/delgado-v-northwind/notes.md"
HEARING = "The hearing is on the ninth."
PROMPT = "summarize the delgado matter"
READY = {"claude": "❯", "codex": "default ·", "gemini": "Type your message", "opencode": "Ask anything"}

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
        say(tmux, "/clear")
        tmux.expect("Third reply.", present=False)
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
