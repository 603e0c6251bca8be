"""Questions in the command's own terminal, on real mounts."""

import re
import signal
import subprocess
import time

import pytest

from mountctl.terminal.screen import REPLAY_LIMIT
from tests.end_to_end.terminal.drivers import LISTENING, QUESTION
from tests.support.world import eventually, made_up_secret

RUN = ("mountctl", "run", "--")
TWICE = "cat .env; echo first $?; cat .env; echo second $?"


@pytest.mark.parametrize(("word", "status"), [("y", 0), ("N", 1)])
def test_yes_or_no_answers_for_the_task(at_pty, world, secret, word, status):
    pty = at_pty(*RUN, "sh", "-c", TWICE)
    pty.answer(word)
    pty.expect(f"first {status}(?s:.*)second {status}")
    assert pty.finish() == 0
    assert pty.output.count(QUESTION.encode()) == 1
    assert (secret.encode() in pty.output) == (status == 0)
    assert secret not in world.run("cat .env").stdout


def test_once_asks_again_and_always_outlasts_the_run(at_pty, world, secret):
    pty = at_pty(*RUN, "sh", "-c", TWICE)
    pty.answer("o")
    pty.expect("first 0")
    pty.answer("always")
    assert pty.finish() == 0
    assert secret in world.run("cat .env").stdout


def test_keys_count_only_after_a_pause_and_never_reach_the_agent(at_pty, world, secret):
    pty = at_pty(*RUN, "sh", "-c", "read _; cat .env; read line; echo got $line")
    pty.send("\r")
    pty.expect(QUESTION)
    for _ in range(30):
        pty.send("y\r")
        time.sleep(0.03)
    pty.expect(LISTENING)
    pty.send("\x1b[200~y\r\x1b[201~\ryes please\ry\r")
    pty.expect("choices; keys count after a pause")
    assert world.rows("pending")
    pty.expect(LISTENING)
    pty.send("n\r")
    pty.expect("Permission denied")
    pty.send("after\r")
    pty.expect("got after\r\n")


def test_the_agent_cannot_answer_and_its_output_waits(at_pty, world, secret):
    agent = """
import fcntl, os, subprocess, termios, time
cat = subprocess.Popen(["cat", ".env"])
while not os.path.exists("asked"):
    time.sleep(0.02)
print("in the way", flush=True)
for byte in b"y\\r":
    try:
        fcntl.ioctl(0, termios.TIOCSTI, bytes([byte]))
    except OSError:
        pass
open("tried", "w").close()
cat.wait()
"""
    pty = at_pty(*RUN, "python", "-c", agent)
    pty.expect(LISTENING)
    world.write({"asked": ""})
    eventually((world.workspace / "tried").exists)
    pty.send("\x1b]52;c;y\r\x07")
    pty.read(0.2)
    assert world.rows("pending")
    assert b"in the way" not in pty.output
    pty.send("n\r")
    pty.expect("in the way(?s:.*)Permission denied")


def test_a_question_answered_elsewhere_goes_away(at_pty, world, secret):
    pty = at_pty(*RUN, "cat", ".env")
    pty.expect(QUESTION)
    world.mountctl("answer", world.question()["id"], "allow")
    pty.expect(rf"\x1b\[\?1049l{secret}")


def test_an_expired_question_goes_away(at_pty, secret):
    pty = at_pty("mountctl", "run", "--ask-timeout", "1", "--", "cat", ".env")
    pty.expect(QUESTION + r"(?s:.*)\x1b\[\?1049l(?s:.*)DB_PASSWORD=masked")


def test_ctrl_c_at_a_question_ends_the_command(at_pty, secret):
    pty = at_pty(*RUN, "cat", ".env")
    pty.expect(QUESTION)
    pty.send("\x03")
    assert pty.finish() == -signal.SIGINT
    assert secret.encode() not in pty.output
    assert pty.settings() == pty.first_settings


@pytest.mark.parametrize("key", ["\x03", "\x1b"])
def test_ctrl_c_or_escape_refuses_only_this_time_and_is_kept_from_an_agent(at_pty, secret, key):
    pty = at_pty(*RUN, "sh", "-c", f"stty raw; {TWICE}; head -c 1")
    pty.expect(QUESTION)
    pty.expect(LISTENING)
    pty.send(key)
    pty.expect("first 1")
    pty.answer("y")
    pty.expect("second 0")
    pty.send("!")
    assert pty.finish() == 0
    assert b"second 0\n!!" in pty.output


def test_a_secret_in_history_is_asked_about_when_git_reaches_it(at_pty, world):
    world.repository({".env": (secret := made_up_secret())})
    pty = at_pty(*RUN, "git", "--no-pager", "show", "HEAD:.env")
    pty.answer("y")
    pty.expect(secret.strip())


def test_a_question_is_asked_when_only_one_stream_is_the_terminal(at_pty, secret):
    pty = at_pty(*RUN, "cat", "-", ".env", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    pty.process.stdin.write("y\n")
    pty.process.stdin.close()
    pty.answer("y")
    assert pty.finish() == 0
    assert pty.process.stdout.read() == f"y\n{secret}\n"


def test_questions_come_one_after_another(at_pty, world, secret):
    world.write({"other/.env": made_up_secret()})
    pty = at_pty(*RUN, "sh", "-c", "cat .env & cat other/.env; wait")
    pty.expect(r"1 more waiting")
    pty.expect(LISTENING)
    pty.send("y\ry\r")
    pty.answer("n")
    assert pty.finish() == 0
    assert pty.output.count(b"DB_PASSWORD") == 1


PAINT = r"printf '\033[2J\033[3;5H\033[32mgreen\033[9;1Hnine\033[4;12r\033[?25l\033[7;7H\033[1m'"
SCREENS = {
    "inline": f"seq 40; {PAINT}",
    "alternate": rf"seq 40; printf '\033[?1049h'; {PAINT}",
    "repainted": rf"""printf '\033[?1049h'; {PAINT}; paint() {{ {PAINT}; }}; trap paint WINCH
        head -c {2 * REPLAY_LIMIT} /dev/zero; printf 'x\b \b'""",
}


@pytest.mark.parametrize("kind", SCREENS)
def test_the_screen_is_whole_again(at_tmux, world, secret, kind):
    rest = "until [ -e go ]; do sleep 0.05; done; cat .env >/dev/null; while sleep 0.05; do :; done"
    script = f"{SCREENS[kind]}; printf '\\033]2;ready\\007'; {rest}"
    tmux = at_tmux(*RUN, "bash", "-c", script)
    eventually(lambda: tmux("display", "-p", "#{pane_title}") == "ready\n")
    before = tmux.state()
    assert "green" in before[0]
    world.write({"go": ""})
    assert "green" not in tmux.answer("y")
    eventually(lambda: tmux.state()[1] == before[1] and tmux.screen().split() == ["green", "nine"])
    if kind != "repainted":
        assert tmux.state() == before


def test_no_state_of_the_terminal_hides_a_question_and_no_text_bends_it(at_tmux, world, secret):
    name = "a\x1b[2J\nAllow it?\u202e" + "x" * 200 + "/.env"
    world.write({name: made_up_secret()})
    hiding = r"\033[8m\033(0\033[2;3r\033[?6h\033[?7l\033]0;never ended"
    reason = "harmless\r\n\x1b[H" + "very " * 500
    script = f'printf \'{hiding}\'; mountctl request "$0" --reason "$1"'
    tmux = at_tmux(*RUN, "sh", "-c", script, name, reason, columns=70)
    screen = tmux.expect(LISTENING)
    assert QUESTION in screen.splitlines()[0]
    assert r"read a\x1b[2J\nAllow it?\u202e" in screen
    assert "/.env" in screen
    assert r'(untrusted) "harmless' in screen
    assert "[8m" not in tmux.screen(styled=True)
    tmux("resize-window", "-x", "50", "-y", "18")
    eventually(lambda: QUESTION in (top := tmux.screen().splitlines()[0]) and top.endswith("╮"))


def test_a_question_about_the_history_shows_the_other_files(at_pty, world):
    secrets = {name: made_up_secret() for name in ("one.txt", "other.txt")}
    world.repository(secrets)
    pty = at_pty(*RUN, "git", "--no-pager", "log", "-p", "--no-color")
    pty.answer("y")
    assert pty.finish() == 0
    assert re.search(rb"And 1 more[^\n]*other\.txt", pty.output)
    assert all(secret.strip().encode() in pty.output for secret in secrets.values())
