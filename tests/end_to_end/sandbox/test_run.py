"""`mountctl run` as a command: its options, its statuses and what it says."""

import os
import pty
import shutil

import pytest

from tests.end_to_end.sandbox.namespace import in_own_namespace
from tests.support.world import BIN, eventually, made_up_secret, write_files


def on_terminal(world, *arguments):
    screen, device = pty.openpty()
    process = world.start(
        "setsid", "--ctty", "--wait", "mountctl", *arguments, stdin=device, stdout=device, stderr=device
    )
    os.close(device)
    return process, open(screen, "r+b", buffering=0)


def read_until(screen, text):
    seen = b""
    while text not in seen:
        seen += screen.read(4096)
    return seen


def test_it_passes_on_input_output_and_status_and_adds_nothing(world):
    result = world.mountctl("run", "--", "sh", "-c", "cat; echo err >&2; exit 7", input="in", check=False)
    assert (result.returncode, result.stdout, result.stderr) == (7, "in", "err\n")


@pytest.mark.parametrize(("command", "status"), [("no-such-command", 127), ("./plain.txt", 126)])
def test_a_command_that_cannot_start_exits_as_in_a_shell(world, command, status):
    world.write({"plain.txt": ""})
    result = world.mountctl("run", "--", command, check=False)
    assert (result.returncode, result.stdout) == (status, "")
    assert command in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-w", "missing"], "not a directory"),
        (["-w", "/usr"], "holds the system"),
        (["--read", "missing"], "does not exist"),
        (["--read", "../home"], "name a folder inside it"),
        (["--read", "."], "--allow"),
        (["--env", "UNSET"], "no such variable"),
        (["--agent", "nobody"], "claude, codex"),
        (["--ssh-agent"], "SSH_AUTH_SOCK"),
        (["--attach"], "no standing mount"),
    ],
)
def test_its_own_failure_is_one_line_and_runs_nothing(world, options, cause):
    result = world.run("echo ran", *options)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (125, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("bwrap", "cause"),
    [
        (None, "install the package bubblewrap"),
        ("echo 'bwrap: No permissions' >&2; exit 1", "user namespaces"),
    ],
)
def test_without_a_sandbox_nothing_runs(world, bwrap, cause):
    tools = world.root / "tools"
    tools.mkdir()
    (tools / "fusermount3").symlink_to(shutil.which("fusermount3"))
    if bwrap:
        (tools / "bwrap").write_text(f"#!/bin/sh\n{bwrap}\n")
        (tools / "bwrap").chmod(0o755)
    world.env["PATH"] = f"{BIN}:{tools}"

    result = world.mountctl("run", "--", "/bin/echo", "ran", check=False)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (125, "", 1)
    assert cause in result.stderr
    assert world.rows("status") == []


def test_a_mount_elsewhere_that_cannot_be_reached_is_no_obstacle(world):
    # One that is just being removed cannot be reached either, but only for a moment.
    script = """
        (
            cd "$1" && for _ in $(seq 20); do mkdir "$2" && cd -P "$2"; done
            mount --no-canonicalize -t tmpfs tmpfs .
        ) && mountctl run -- echo ran && mountctl doctor
    """
    result = in_own_namespace(world, script, world.root, "x" * 250)
    assert result.stdout.startswith("ran\n"), result.stderr
    assert "another inside it" in result.stdout


def test_it_starts_where_it_was_typed_or_else_in_the_workspace(world):
    world.repository({"src/a.py": ""})
    assert world.mountctl("run", "pwd", cwd=world.workspace / "src").stdout == f"{world.workspace}/src\n"
    assert world.mountctl("run", "-w", "work", "pwd", cwd=world.root).stdout == f"{world.workspace}\n"


def test_git_status_opens_no_tracked_file(world):
    world.write({"a.txt": "a", "src/b.txt": "b"})
    # git opens a file that is no older than the index in any case.
    world.sh("touch -d yesterday a.txt src/b.txt")
    world.repository({})

    assert world.run("git status --porcelain", check=True).stdout == ""
    assert {row["path"] for row in world.rows("log")} & {"a.txt", "src/b.txt", ".git/index"} == {".git/index"}


def test_the_user_and_the_files_owner_are_as_outside(world):
    script = "id -u; id -g; stat -c '%u %g' ."
    assert world.run(script).stdout == world.sh(script).stdout


def test_allow_and_quarantine_last_for_the_run(world):
    secret = made_up_secret()
    world.write({".env": secret, "issue.md": "text\n"})
    assert world.run("cat .env issue.md", "--allow", ".env", "--quarantine", "issue.md").stdout == secret
    assert world.run("cat .env issue.md").stdout == "DB_PASSWORD=masked\ntext\n"


def test_an_unanswered_question_is_refused_after_the_timeout(world):
    world.write({"key.txt": made_up_secret()})
    assert world.run("cat key.txt", "--ask", "queue", "--ask-timeout", "0.2").returncode == 1
    assert [row["by"] for row in world.rows("log")] == ["timeout"]


def test_read_shows_a_folder_read_only_and_never_the_store(world):
    write_files(world.root, {"data/a.csv": "1\n"})
    script = "cat ../data/a.csv; touch ../data/new; ls ~/.local/state"
    world.run("true")
    assert world.run(script, "--read", "../data", "--read", world.home / ".local").stdout == "1\n"
    assert not (world.root / "data/new").exists()


def test_read_leaves_a_workspace_inside_it_gated(world):
    world.write({"beside.txt": "beside\n", "project/key.txt": made_up_secret()})
    assert world.run("cat ../beside.txt key.txt", "-w", "project", "--read", ".").stdout == "beside\n"


def test_attach_uses_the_standing_mount_and_leaves_it_up(world):
    world.write({"a.txt": "a\n"})
    mountpoint = world.mount()
    process = world.start("mountctl", "run", "--attach", "--", "sh", "-c", "cat a.txt; read line", stdin=-1)
    assert process.stdout.readline() == "a\n"
    assert len(world.rows("status")) == 1
    assert world.run("true", "--attach").returncode == 125

    process.communicate("\n", timeout=20)
    assert (mountpoint / "a.txt").read_text() == "a\n"


def test_killing_run_ends_the_command_and_the_mount(world):
    process = world.start("mountctl", "run", "--", "sh", "-c", "echo up; sleep 600")
    assert process.stdout.readline() == "up\n"
    process.kill()
    process.communicate(timeout=20)
    eventually(lambda: not world.rows("status"))


def test_the_closing_lines_say_what_changed_what_was_refused_and_what_to_do(world):
    world.repository({"a.txt": "a", "b.txt": "b"}, {"key.txt": made_up_secret()})

    lines = world.run(
        "exec 2> /dev/null; echo x > a.txt; rm b.txt; touch 'c\033[2J'; cat key.txt"
    ).stderr.splitlines()

    assert lines[0].startswith(r"mountctl: changed a.txt; created c\x1b[2J; deleted b.txt")
    assert lines[1].startswith("mountctl: refused to read key.txt: ")
    assert lines[2:] == ["mountctl: to open one for good: mountctl allow key.txt --mode read"]


def test_a_flood_of_refusals_stays_a_few_lines(world):
    world.write({f"{number}.txt": made_up_secret() for number in range(30)})
    lines = world.run("grep -rs x .").stderr.splitlines()
    assert len(lines) == 5
    assert "27 more" in lines[3]


def test_what_is_left_running_is_asked_to_end_and_then_killed(world):
    os.mkfifo(world.workspace / "idle")
    script = """
        setsid bash -c 'trap "echo asked; exit" TERM; : > polite; read <> idle' &
        setsid bash -c 'trap "" TERM; : > stubborn; read <> idle' &
        until test -e polite -a -e stubborn; do sleep 0.01; done; exit 3
    """
    result = world.run(script)
    assert (result.returncode, result.stdout) == (3, "asked\n")


def test_files_that_git_left_behind_are_named(world):
    world.repository({"locked.txt": "old"})
    world.sh(
        "git switch -qc next && echo new > locked.txt && git commit -qam new && git switch -q main",
        check=True,
    )
    world.mountctl("deny", "locked.txt", "--mode", "write", "--mode", "delete")

    assert "git could not update locked.txt, left behind" in world.run("git switch -q next").stderr


def test_a_prompt_in_the_arguments_counts_only_on_a_terminal(world):
    write_files(world.root, {"tools/claude": "#!/bin/sh\ncat delgado/brief.txt; echo ended\n"})
    (world.root / "tools/claude").chmod(0o755)
    world.write({"delgado/brief.txt": "the brief\n", "okafor/brief.txt": ""})
    command = [
        "run",
        "--ask",
        "never",
        "--",
        world.root / "tools/claude",
        "-p",
        "summarize delgado/brief.txt",
    ]

    assert world.mountctl(*command).stdout == "ended\n"
    process, screen = on_terminal(world, *command)
    with screen:
        assert b"the brief" in read_until(screen, b"ended")
        process.wait(20)
