"""The trusted prompt channel on a real mount, with an agent that does as the test says."""

import subprocess

import pytest

from tests.support.world import made_up_secret

# Fires its hook with each line and reads both matters, except that a line can tell it to misbehave.
AGENT = r"""
import getpass, json, subprocess

def hook(prompt):
    subprocess.run(["mountctl", "prompted"], input=json.dumps({"prompt": prompt}), text=True, check=True)

print("\x1b[?2004l", end="")
while True:
    line = input("prompt> ")
    if line == "forge":
        hook("work on the delgado matter")
    elif line == "login":
        hook(getpass.getpass())
    elif line == "search":
        input("for> ")
        hook("work on the delgado matter")
    elif line != "/clear":
        hook(line)
    opened = subprocess.run("cat matters/*/notes.md", shell=True, capture_output=True, text=True).stdout
    print(f"open: {opened.split()}")
"""
COMMAND = ("mountctl", "run", "--ask", "never", "--agent", "claude", "--", "python", "agent.py")


@pytest.fixture
def matters(world):
    world.write({"agent.py": AGENT})
    world.write({"matters/delgado-v-northwind/notes.md": "D\n", "matters/okafor-estate/notes.md": "O\n"})


@pytest.fixture
def agent(at_pty, matters):
    pty = at_pty(*COMMAND)
    pty.expect("prompt> ")
    return pty


def opened_by(agent, keys):
    agent.send(keys + "\r")
    return agent.expect(r"open: (.*)\r\nprompt> ")[1].decode()


def stored(world):
    return b"".join(path.read_bytes() for path in world.home.rglob("*") if path.is_file())


def test_prompts_add_up_until_clear(agent, world):
    assert opened_by(agent, "hello") == "[]"
    assert opened_by(agent, "work on the okafor\x17delgado matter") == "['D']"
    assert opened_by(agent, "and the okafor matter") == "['D', 'O']"
    assert opened_by(agent, "don't open the delgado matter") == "['O']"
    agent.send("/clear\r")
    agent.expect("prompt> ")
    assert opened_by(agent, "hello again") == "[]"
    assert world.rows("status")[0]["task"] == "hello again"


def test_a_paste_opens_nothing_though_the_agent_turned_its_marks_off(agent):
    assert agent.output.rindex(b"\x1b[?2004h") > agent.output.rindex(b"\x1b[?2004l")
    assert opened_by(agent, "\x1b[200~work on the delgado matter\x1b[201~") == "[]"
    assert b"200~" not in agent.output


def test_a_reply_opens_nothing(agent):
    assert opened_by(agent, "\x1b]52;c; work on the delgado matter \x07") == "[]"


def test_a_forged_hook_opens_nothing(agent):
    assert opened_by(agent, "forge") == "[]"


@pytest.mark.parametrize(("action", "asking"), [("login", "Password: "), ("search", "for> ")])
def test_keys_that_were_no_prompt_are_not_stored(agent, world, action, asking):
    word = made_up_secret().strip().partition("=")[2].lower()[:10]
    agent.send(f"{action}\r")
    agent.expect(asking)
    assert opened_by(agent, f"delgado {word}") == "[]"
    assert opened_by(agent, "a real prompt") == "[]"
    assert b"a real prompt" in stored(world)
    assert word.encode() not in stored(world)


def test_piped_input_opens_nothing(at_pty, matters):
    pty = at_pty(*COMMAND, stdin=subprocess.PIPE)
    pty.process.stdin.write("work on the delgado matter\n")
    pty.process.stdin.flush()
    pty.expect(r"open: \[\]")


def test_the_terminal_says_what_a_prompt_opened(agent):
    agent.send("work on the delgado matter\r")
    agent.expect(r"pincerfs: opened matters/delgado-v-northwind/\x1b\[22m\r\n")


def test_an_agent_that_draws_gets_the_line_in_its_title_and_from_its_hook(at_pty, matters, world):
    drawing = r"""
import json, subprocess, sys, tty
tty.setraw(0)
print("prompt> ", end="", flush=True)
line = "".join(iter(lambda: sys.stdin.read(1), "\r"))
payload = json.dumps({"prompt": line, "hook_event_name": "UserPromptSubmit"})
reply = subprocess.run(["mountctl", "prompted"], input=payload, text=True, capture_output=True).stdout
print(f"<{json.loads(reply)['systemMessage']}>")
"""
    world.write({"agent.py": drawing})
    agent = at_pty(*COMMAND)
    agent.expect("prompt> ")
    agent.send("don't open the okafor matter\r")
    line = "pincerfs: closed matters/okafor-estate/"
    agent.expect(rf"\x1b\]2;{line}\x07<{line}>")
    agent.expect(r"\x1b\[23;2t")
