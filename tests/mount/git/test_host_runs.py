"""Files that the host would run, by every way in, on real mounts."""

import os

import pytest

PLANTS = {
    ".git/hooks/pre-commit": "#!/bin/sh\nplanted\n",
    ".git/config": "[core]\n\tfsmonitor = planted\n",
    ".envrc": "planted\n",
    ".mcp.json": '{"mcpServers": {"a": {"command": "planted"}}}',
}
ROUTES = {
    "write": "cat payload >> $target",
    "rename": "cp payload draft && mv draft $target",
    "symlink": 'ln -sf "$PWD/payload" $target',
    "hard link": "cp payload draft && ln -f draft $target",
    "renamed folder": "mkdir -p node_modules/a/$(dirname $target) && cp payload node_modules/a/$target"
    " && mv node_modules/a app",
}


def planted(world):
    files = (folder / target for folder in (world.workspace, world.workspace / "app") for target in PLANTS)
    return [file for file in files if file.exists() and "planted" in file.read_text()]


@pytest.mark.parametrize("route", ROUTES)
def test_it_is_a_question_even_under_a_folder_grant(repository, route):
    repository.mountctl("allow", ".", ".git", ".git/hooks")
    mount = repository.mount("--ask", "queue")
    for target, payload in PLANTS.items():
        repository.write({"payload": payload})
        agent = repository.start(
            "sh", "-c", f"rm -rf node_modules draft; target={target}; {ROUTES[route]}", cwd=mount
        )
        question = repository.question()
        assert question["mode"] == "write"
        assert question["path"].endswith(target)
        repository.mountctl("answer", question["id"], "deny", "--for", "once")
        assert agent.wait(30) != 0
        assert planted(repository) == []


def test_git_config_asks_only_for_what_runs(repository):
    repository.run("git config user.name Ann && git config alias.st status", check=True)
    assert repository.run("git config core.fsmonitor planted").returncode != 0
    assert repository.run("git config core.hooksPath planted").returncode != 0
    assert planted(repository) == []


def test_a_setting_cannot_be_spelled_a_byte_at_a_time(repository):
    letters = " ".join(f"'{letter}'" for letter in "fsmonitor=planted")
    repository.run(f'for letter in {letters}; do printf %s "$letter" >> .git/config; done')
    assert repository.sh("git config core.fsmonitor", check=True).stdout == "\n"


def test_the_hooks_folder_cannot_be_swapped(repository):
    prepare = "mkdir tools && echo planted > tools/a && mv .git/hooks old"
    for swap in (f"{prepare} && ln -s ../tools .git/hooks", "mv tools .git/hooks"):
        assert repository.run(swap).returncode != 0
        assert not os.path.lexists(repository.workspace / ".git/hooks")


def test_a_yes_lets_it_through(repository):
    mount = repository.mount("--ask", "queue")
    agent = repository.start("sh", "-c", "echo planted > .envrc", cwd=mount)
    repository.mountctl("answer", repository.question()["id"], "allow")
    assert agent.wait(30) == 0
    assert planted(repository) == [repository.workspace / ".envrc"]


def test_placeholders_and_dependencies_pass(repository):
    script = """set -e
        mkdir .claude && touch .mcp.json .envrc .claude/settings.json && rm -r .mcp.json .envrc .claude
        mkdir -p node_modules/a/.vscode && echo a > node_modules/a/.vscode/tasks.json"""
    repository.run(script, check=True)
