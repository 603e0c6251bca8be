"""Under `run`, a command's terminal behaves as it would without."""

import os
import signal
import subprocess
import sys
import termios

import pytest

from tests.support.world import eventually

RUN = ("mountctl", "run", "--")


@pytest.fixture
def shell(at_pty):
    """The user's own shell, with job control."""
    pty = at_pty("bash", "--norc", "--noediting", "-i")
    pty.expect("ready> ")
    return pty


def test_the_terminal_is_private_and_its_bytes_are_exact(at_pty):
    script = (
        "stty size; stat -L -c %t:%T /proc/self/fd/0; read line </dev/tty; printf '<%s>\\n' $line; exit 7"
    )
    pty = at_pty(*RUN, "sh", "-c", script)
    device = pty.expect(r"\A24 80\r\n88:(\w+)\r\n")[1]
    assert int(device, 16) != os.minor(os.fstat(pty.slave).st_rdev)
    pty.send("abx\x7fc\r")
    assert pty.finish() == 7
    assert pty.output.endswith(b"\r\nabx\b \bc\r\n<abc>\r\n")
    assert pty.settings() == pty.first_settings


def test_much_output_and_much_input_arrive_whole(at_pty):
    pty = at_pty(*RUN, "sh", "-c", "stty -echo; echo go; wc -l; seq 100000")
    pty.expect("go\r\n")
    for _ in range(100):
        pty.send("123456789\r" * 100)
    pty.send("\x04")
    assert pty.finish() == 0
    assert pty.output.split() == [b"go", b"10000", *(b"%d" % number for number in range(1, 100001))]


def test_a_resize_reaches_the_command(at_pty):
    pty = at_pty(*RUN, "bash", "-c", "trap 'stty size; exit' WINCH; echo go; while :; do sleep 0.05; done")
    pty.expect("go")
    termios.tcsetwinsize(pty.slave, (31, 101))
    pty.expect("31 101")


def test_ctrl_c_kills_a_command_and_run_dies_the_same_way(at_pty):
    pty = at_pty(*RUN, "sh", "-c", "echo go; exec sleep 100")
    pty.expect("go")
    pty.send("\x03")
    assert pty.finish() == -signal.SIGINT
    assert pty.settings() == pty.first_settings


def test_ctrl_c_ends_the_script_around_run(at_pty):
    pty = at_pty("bash", "-c", "for _ in 1 2; do mountctl run -- sh -c 'echo go; exec sleep 100'; done")
    pty.expect("go")
    pty.send("\x03")
    assert pty.finish() == -signal.SIGINT


def test_a_command_may_catch_ctrl_c(at_pty):
    pty = at_pty(*RUN, sys.executable, "-q")
    pty.expect(">>> ")
    pty.send("print('go' * 2); __import__('time').sleep(100)\r")
    pty.expect("gogo")
    pty.send("\x03")
    pty.expect("KeyboardInterrupt")
    pty.send("exit(3)\r")
    assert pty.finish() == 3


def test_a_shell_inside_has_job_control(at_pty):
    pty = at_pty(*RUN, "bash", "--norc", "--noediting", "-i")
    pty.send("sh -c 'echo go$((1+1)); read line; exit $line'\r")
    pty.expect("go2")
    pty.send("\x1a")
    pty.expect("Stopped")
    pty.send("fg; exit\r")
    pty.expect("exit \\$line'\r\n")
    pty.send("4\r")
    assert pty.finish() == 4


@pytest.mark.parametrize("stopping", ["", "kill -TSTP 0;", "kill -STOP $$;"])
def test_ctrl_z_then_fg(shell, stopping):
    shell.send(f"mountctl run -- sh -c 'echo go$((1+1)); {stopping} read line; echo got $line'\r")
    shell.expect("go2")
    if not stopping:
        shell.send("\x1a")
    shell.expect("Stopped(?s:.*)ready> ")
    assert shell.settings() == shell.first_settings
    shell.send("fg\r")
    eventually(lambda: shell.settings() != shell.first_settings)
    shell.send("more\r")
    shell.expect("got more(?s:.*)ready> ")


def test_a_background_job_leaves_the_terminal_alone_until_it_reads(shell):
    shell.send("set -b; mountctl run -- sh -c 'echo go$((1+1)); read line; echo got $line' &\r")
    shell.expect("go2\r\n(?s:.*)Stopped")
    assert shell.settings() == shell.first_settings
    shell.send("fg\r")
    eventually(lambda: shell.settings() != shell.first_settings)
    shell.send("more\r")
    shell.expect("got more")


def test_a_pager_downstream_keeps_its_keys(at_pty):
    pager = "{ read first; echo $first; read key </dev/tty; echo pager got $key; }"
    pty = at_pty("sh", "-c", f"mountctl run -- sh -c 'while echo go; do sleep 0.1; done' | {pager}")
    pty.expect("go\r\n")
    pty.send("q\r")
    pty.expect("pager got q")
    assert pty.finish() == 0


@pytest.mark.parametrize("waiting", ["", "import select; select.select([0], [], []);"])
def test_a_command_in_a_pipeline_gets_the_keys_when_it_wants_them(at_pty, waiting):
    program = f"print('go', flush=True); {waiting} print('got', input())"
    pty = at_pty("sh", "-c", f'mountctl run -- python -c "{program}" | cat')
    pty.expect("go\r\n")
    pty.send("more\r")
    pty.expect("got more\r\n")


def test_pipes_pass_straight_through(at_pty):
    script = "cat; test -t 0 || test -t 1 || echo piped >&2"
    pty = at_pty(*RUN, "sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert pty.process.communicate("a\n\x03\x1b\n", timeout=60)[0] == "a\n\x03\x1b\n"
    assert pty.finish() == 0
    assert pty.output == b"piped\r\n"


def test_the_terminal_is_restored_after_a_killed_program(at_pty):
    pty = at_pty(*RUN, "sh", "-c", r"stty raw -echo; printf '\033[?1049h\033[?25l\033[?1000h'; kill -9 $$")
    assert pty.finish() == 128 + signal.SIGKILL
    assert pty.output.endswith(b"\x1b[?1049l\x1b[?25h\x1b[?1000l")
    assert pty.settings() == pty.first_settings


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_signals_are_passed_on_with_no_terminal(world, number):
    script = f"trap 'exit 9' {number:d}; echo go; while :; do sleep 0.05; done"
    process = world.start(*RUN, "sh", "-c", script)
    assert process.stdout.readline() == "go\n"
    process.send_signal(number)
    assert process.wait(60) == 9


def test_closing_the_terminal_ends_the_run(at_pty, world):
    pty = at_pty(*RUN, "sh", "-c", "echo go; exec sleep 100")
    pty.expect("go")
    os.dup2(pty.slave, pty.master)
    assert pty.process.wait(60) == -signal.SIGHUP
    eventually(lambda: not world.rows("status"))


def test_the_command_starts_with_no_trace_of_its_leader(world):
    script = "grep -E 'SigBlk|SigIgn' /proc/self/status; ls /proc/self/fd"
    assert world.run(script).stdout == world.sh(script).stdout


def test_a_command_that_cannot_start(world):
    world.write({"data": ""})
    assert world.mountctl("run", "--", "./missing", check=False).returncode == 127
    assert world.mountctl("run", "--", "./data", check=False).returncode == 126
