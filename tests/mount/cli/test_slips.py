"""A slip on the command line is named in plain words, and does no more than was meant."""

import pytest

from tests.support.world import made_up_secret


@pytest.mark.parametrize(
    "typed, said",
    [
        (["config", "claude_model", "\udcff"], "give text in UTF-8"),
        (["why", "a" * 5000], "aaa: File name too long"),
        (["why", "--host", "[::1"], "is not a host"),
        (["diff", "--list", "1"], "--list takes no ID"),
        (["forget", "/"], "use --all"),
        (["forget", ".."], "use --all"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_it_is_one_line(world, typed, said):
    result = world.mountctl(*typed, check=False)
    assert result.returncode and result.stderr.count("\n") == 1 and said in result.stderr


@pytest.mark.parametrize("option", ["--allow", "--only"])
def test_a_path_that_is_yet_to_be_made_is_named_and_can_be_made(world, option):
    world.repository({"reports/may.md": ""})
    result = world.run("mkdir report && echo x > report/june.md", option, "report", check=True)
    assert f"report does not exist; {option} holds once it is made; did you mean reports?" in result.stderr
    assert world.run("true", option, "report", check=True).stderr == ""


def test_an_allowed_path_that_cannot_appear_is_named(world):
    assert "does not exist; it is not shown" in world.run("true", "--allow", "../nope", check=True).stderr
    assert "holds the workspace" in world.run("true", "--allow", "..", check=True).stderr


def test_a_delete_that_git_was_refused_is_called_one(world):
    world.write({"conf.env": made_up_secret()})
    # git is told to pass over a closed file that is as young as the index.
    world.sh("touch -d 2001-01-01 conf.env", check=True)
    world.repository({})
    said = world.run("git rm -qf conf.env").stderr
    assert "refused to delete conf.env" in said and "mountctl allow conf.env --mode read" in said
    world.mountctl("allow", "conf.env", "--mode", "read")
    world.run("git rm -qf conf.env", check=True)


def test_undo_does_not_say_that_it_removes_a_git_directory_that_stays(world):
    world.repository({})
    world.run("echo x > .git/note && git init -q inner", check=True)
    lines = world.mountctl("undo", "--yes").stdout
    assert "remove    files in .git/\n" in lines and "remove    inner/.git/  (" in lines
