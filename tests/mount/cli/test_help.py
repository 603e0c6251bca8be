import shlex
import sys

import pytest

from tests.mount.cli import reference

COMMANDS = {context.command_path: context for context in reference.all_commands()}


def examples(context):
    _, found, block = context.command.help.partition("Example")
    return [line.strip() for line in block.splitlines()[1:] if line.strip()] if found else []


@pytest.mark.parametrize("path", COMMANDS)
def test_every_help_text_has_an_example_of_its_own_command(path):
    assert any(path in example for example in examples(COMMANDS[path]))


@pytest.mark.parametrize(
    "path", [path for path in COMMANDS if path.count(" ") == 1 and "service" not in path]
)
def test_examples_parse(path):
    context = COMMANDS[path]
    for example in examples(context):
        if example.startswith(f"{path} ") and not {"<", ">", "|"} & set(words := shlex.split(example, True)):
            context.command.make_context(path, words[2:], parent=context.parent)


@pytest.mark.parametrize("page", reference.PAGES)
def test_generated_pages_are_current(page):
    assert (reference.DOCS / page).read_text() == reference.current(page), "run ./dev docs"


def complete(world, line):
    script = f"""
        eval "$(mountctl completion bash)"
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _mountctl_completion mountctl
        echo "${{COMPREPLY[@]}}"
    """
    return world.execute("bash", "-c", script, check=True).stdout.split()


def test_bash_completes_commands_options_choices_and_ids(world):
    assert complete(world, "mountctl qua") == ["quarantine"]
    assert complete(world, "mountctl log --fol") == ["--follow"]
    assert complete(world, "mountctl allow x --for al") == ["always"]
    assert complete(world, "mountctl config undo_d") == ["undo_days"]
    world.mountctl("deny", "x")
    assert complete(world, "mountctl revoke ''") == [world.rows("grants")[0]["id"]]


@pytest.mark.parametrize("command", [["status"], ["task", "Fix it"], ["answer", "1", "allow"], ["log"]])
def test_quick_commands_load_nothing_heavy(world, command):
    world.mount()
    started = (sys.executable, "-X", "importtime", "-c", "from mountctl.cli import main; main()")
    report = world.execute(*started, *command).stderr
    loaded = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "mountctl.client.connection" in loaded
    assert not loaded & {"trio", "rich", "sqlite_utils", "cryptography", "pyfuse3", "anthropic"}


def test_the_store_does_not_bring_numpy_with_it(world):
    report = world.mountctl("grants", env=world.env | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "sqlite_utils.db" in report
    assert "numpy." not in report
