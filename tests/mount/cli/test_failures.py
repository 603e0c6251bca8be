import os

import pytest

from pincerfs.config.settings import settings_file
from pincerfs.host.xdg import state_folder
from tests.support.world import write_files


def one_line(result, status=1):
    assert (result.returncode, result.stderr.count("\n")) == (status, 1), result.stderr
    assert "unexpected" not in result.stderr
    assert not result.stdout
    return result.stderr


@pytest.mark.parametrize(
    "typed",
    [
        ["pendign"],
        ["pending", "--jsno"],
        ["answer", "1"],
        ["answer", "1", "maybe"],
        ["allow", "x", "--for", "once"],
        ["log", "--since", "lately"],
        ["mount", ".", "m", "--ask-timeout", "nan"],
    ],
)
def test_usage_errors_exit_2(world, typed):
    assert "--help" in one_line(world.mountctl(*typed, check=False), 2)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (["task", "Fix it"], "no live mount"),
        (["deny", "x", "--for", "task"], "no live mount"),
        (["answer", "7", "allow"], "no question"),
        (["revoke", "7"], "no grant"),
        (["pending", "--mount", "none"], "no live mount has the id"),
        (["grants", "-w", "absent\n\x1b[2J"], r"absent\n\x1b[2J is not a directory"),
        (["why", "/etc/passwd"], "outside the workspace"),
        (["allow", ""], "empty"),
        (["unmount", "."], "no pincerfs is mounted"),
        (["mount", ".", "inside"], "inside the workspace"),
    ],
)
def test_failures_exit_1(world, typed, said):
    assert said in one_line(world.mountctl(*typed, check=False))


@pytest.mark.parametrize(
    "typed", [["status"], ["log"], ["grants"], ["allow", "x"], ["why", "x"], ["forget"], ["run", "--", "ls"]]
)
def test_a_damaged_store_is_named(world, typed):
    state_folder().mkdir(parents=True)
    (state_folder() / "store.db").write_bytes(os.urandom(8192))
    assert "is damaged" in one_line(world.mountctl(*typed, check=False), 125 if "run" in typed else 1)


def test_a_bad_setting_never_gives_an_ungated_run(world):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text('model = "cluade"\n')
    assert "'claude'" in one_line(world.run("touch ran"), 125)
    assert not (world.workspace / "ran").exists()


@pytest.mark.parametrize("typed", [["config"], ["config", "--json"], ["--help"]])
def test_a_reader_that_left_is_no_error_to_report(world, typed):
    reader, writer = os.pipe()
    os.close(reader)
    result = world.mountctl(*typed, check=False, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


@pytest.mark.parametrize("typed", ["config", "config --json"])
def test_output_that_cannot_be_written(world, typed):
    assert "No space left" in one_line(world.sh(f"mountctl {typed} > /dev/full"))
    assert world.sh(f"mountctl {typed} >&-", check=True).stderr == ""


def test_a_current_directory_that_is_gone(world):
    assert "is gone" in one_line(world.sh("mkdir gone && cd gone && rmdir ../gone && mountctl grants"))


@pytest.mark.parametrize("prefix", ["", "env -u PINCERFS_CHANNEL"])
def test_the_users_commands_are_refused_in_the_sandbox(world, prefix):
    result = world.run(
        f"for c in 'allow .env' grants 'config model claude'; do {prefix} mountctl $c; echo $?; done"
    )
    assert result.stdout.split() == ["1"] * 3
    assert result.stderr.count("is for the user, outside the sandbox") == 3
    assert world.rows("grants") == []


def test_a_misspelt_quarantine_refuses_to_start_and_names_the_file(world):
    world.write({"issue.md": "text"})
    done = world.run("cat issue.md", "--quarantine", "Issue.md")
    assert (done.returncode, done.stdout) == (125, "")
    assert done.stderr == "mountctl: Issue.md does not exist; did you mean issue.md?\n"


def test_deeply_nested_settings_get_one_line(world):
    write_files(world.home, {".config/pincerfs/config.toml": "ask_timeout = " + "[" * 5000 + "]" * 5000})
    assert "nested too deeply" in world.mountctl("config", check=False).stderr
