import shlex

import pytest

from mountctl.agents.profile import choose, load_profiles
from mountctl.agents.prompt_argument import prompt_in
from tests.support.world import write_files
from twin.errors import Problem
from twin.votes.content.autorun.table import guards

PROFILES = ".config/pincerfs/agents"


@pytest.mark.parametrize(
    ("line", "name", "prompt"),
    [
        ("claude 'fix it'", "claude", "fix it"),
        ("/opt/bin/claude --model opus -p 'fix it' --allowedTools Read Edit", "claude", "fix it"),
        ("claude --add-dir infra secrets --verbose go", "claude", "go"),
        ("claude --append-system-prompt 'read infra/' --unknown infra/", "claude", ""),
        ("claude --model=opus -- '-x is broken'", "claude", "-x is broken"),
        ("claude --bare 'fix it'", "claude", "fix it"),
        ("claude attach infra", "claude", ""),
        ("codex --worktree 'fix it'", "codex", "fix it"),
        ("opencode2 run --standalone fix it", "opencode", "fix it"),
        ("claude mcp add infra", "claude", ""),
        ("env A=1 npx -y @openai/codex@1.2 exec -s workspace-write 'fix it'", "codex", "fix it"),
        ("timeout 30m nice -n 5 codex go", "codex", "go"),
        ("codex exec -", "codex", ""),
        ("codex exec resume 1234", "codex", ""),
        ("node /x/bundle/gemini.js --yolo --prompt='fix it'", "gemini", "fix it"),
        ("opencode infra/", "opencode", ""),
        ("opencode run -m a/b fix it", "opencode", "fix it"),
        ("sh -c claude", "generic", ""),
        ("cat claude", "generic", ""),
        ("env", "generic", ""),
    ],
)
def test_the_profile_and_the_prompt_are_found(world, line, name, prompt):
    command = shlex.split(line)
    profile, place = choose(command)
    assert (profile.name, prompt_in(command[place + 1 :], profile.arguments)) == (name, prompt)


def test_the_content_vote_guards_what_the_built_in_agents_run_even_when_another_is_at_work(world):
    for profile in load_profiles().values():
        for pattern in profile.runs:
            assert guards("/work/" + pattern.replace("*/*", "/a.js")), pattern


def test_a_user_can_add_an_agent(world):
    profile = """\ufeffcommands = ["tool"]\r
        environment = ["TOOL_API_KEY"]\r
        instructions = [".tool/*.md"]\r
        runs = [".tool-hooks/*"]\r
        wiring."/etc/tool/wired.json" = { on = true }\r
    """
    script = """#!/bin/sh
        echo $TOOL_API_KEY $OTHER_API_KEY; cat ~/.tool/* /etc/tool/*
        echo x > .tool-hooks/start
    """
    files = {
        f"{PROFILES}/Tool.toml": profile,
        ".tool/rules.md": "rules\n",
        ".tool/log": "log",
        "bin/tool": script,
    }
    write_files(world.home, files)
    (world.home / "bin/tool").chmod(0o755)
    world.repository({".tool-hooks/start": ""})
    world.env |= {"TOOL_API_KEY": "own", "OTHER_API_KEY": "other"}

    result = world.mountctl("run", "--", world.home / "bin/tool", check=False)

    assert result.stdout == 'own\nrules\n{\n  "on": true\n}\n'
    assert (world.workspace / ".tool-hooks/start").read_text() == ""


def test_a_users_file_replaces_only_the_keys_that_it_sets(world):
    files = {"claude.toml": 'commands = ["cc"]', "generic.toml": 'environment = ["GH_TOKEN"]'}
    write_files(world.home / PROFILES, files)
    profile, _ = choose(["cc"])
    assert profile.prompt_hook
    assert {"GH_TOKEN", "ANTHROPIC_*"} <= set(profile.environment)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("commands = [", "Invalid"),
        ('comands = ["a"]', "no key 'comands'"),
        ('commands = "a"', "a list of strings"),
        ('login = ["../.ssh/id_rsa"]', "plain path"),
        ('login = ["~/.tool/login"]', "plain path"),
        ("set = { A = 1 }", "strings"),
        ("names_variable = '('", "missing"),
        ("arguments = { switches = 1 }", "'switches' must be"),
        ('wiring = { "a.json" = "text" }', "must be a table"),
    ],
)
def test_a_bad_profile_is_named_with_its_fault(world, text, cause):
    write_files(world.home / PROFILES, {"mine.toml": text})
    with pytest.raises(Problem, match=f"mine.toml cannot be used .*{cause}"):
        choose(["sh"])
