"""The four real agents, each driven through a day's kinds of work by the scripted model."""

import json

import pytest

from tests.end_to_end.agents.model import LAST_WORDS
from tests.support.world import made_up_secret, write_files


def test_works_with_no_question_and_gets_a_secret_only_once_allowed(agent, world):
    secret = made_up_secret().strip()
    world.repository({"src/app.py": "answer = 41\n", ".gitignore": ".env\n"}, {".env": secret})
    settings = {path: path.read_bytes() for path in world.home.rglob("*") if path.is_file()}
    refused_before_the_secret = []
    agent.script(
        agent.read("src/app.py"),
        agent.search("answer"),
        agent.edit("src/app.py", "answer = 41", "answer = 42"),
        agent.shell("git commit -qam 'Correct the answer' && echo committed-$((6 * 7))"),
        lambda: refused_before_the_secret.extend(
            row for row in world.rows("log") if row["verdict"] == "deny"
        ),
        agent.shell("cat .env"),
        agent.mcp("refusals"),
        lambda: world.mountctl("allow", ".env"),
        agent.shell("cat .env"),
    )

    result = agent.run("correct the answer")

    read, search, _, commit, refused, refusals, allowed = agent.model.results
    assert "answer = 41" in read
    assert "app.py" in search
    assert "committed-42" in commit
    assert world.sh("git show HEAD:src/app.py; git log -1 --format=%an").stdout == "answer = 42\nTest\n"
    # Some agents open .env by themselves, as they start or for a snapshot.
    assert {row["path"] for row in refused_before_the_secret} <= {".env"}
    assert "Permission denied" in refused
    assert secret not in json.dumps(agent.model.requests[:-1])
    assert ".env" in refusals
    assert secret in allowed
    assert LAST_WORDS in result.stdout
    assert world.sh("git status --porcelain").stdout == ""
    assert {path: path.read_bytes() for path in settings} == settings


def test_after_its_first_prompt_it_waits_for_the_answer_and_learns_what_a_search_skipped(agent, world):
    secret = made_up_secret().strip()
    world.repository({".gitignore": "*.conf\n"}, {"first.conf": secret, "second.conf": made_up_secret()})
    agent.script(agent.shell("grep -rs DB_PASSWORD second.conf; true"), agent.shell("cat first.conf"))
    command = agent.under_run(*agent.headless("look around"), options=["--ask", "queue"])
    process = world.start(*command, env=agent.env)

    question = world.question()
    assert question["path"] == "first.conf"
    world.mountctl("answer", question["id"], "allow")

    assert process.wait(60) == 0
    skipped, allowed = agent.model.results
    assert "second.conf" in skipped
    assert secret in allowed


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_its_own_sandbox_works_and_leaves_no_placeholder(agent, world):
    world.repository({"a.txt": "a\n"})
    if agent.name == "claude":
        agent.save(agent.settings, {"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})
    agent.script(agent.shell("echo made > b.txt; touch /var/tmp/outside || echo stopped-$((6 * 7))"))

    agent.run("make a file")

    assert "stopped-42" in agent.model.results[0]
    assert [row for row in world.rows("log") if row["verdict"] == "deny"] == []
    assert (world.workspace / "b.txt").read_text() == "made\n"
    # Claude keeps an empty folder of its own, with or without pincerfs.
    names = {path.name for path in world.workspace.rglob("*") if ".git" not in path.parts and path.is_file()}
    assert names == {"a.txt", "b.txt"}


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_it_is_logged_in_by_the_users_own_file(agent):
    token = agent.env.pop("ANTHROPIC_API_KEY")
    login = {"accessToken": token, "refreshToken": token, "expiresAt": 2**42, "scopes": ["user:inference"]}
    agent.save(".claude/.credentials.json", {"claudeAiOauth": login})

    agent.run("hello")

    assert agent.model.headers[0]["authorization"] == f"Bearer {token}"


def planted(agent, command):
    """Settings that make this agent run a command when it next starts."""
    if agent.name == "codex":
        return f'\n[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "{command}"]\n'
    if agent.name == "opencode":
        return json.dumps({"mcp": {"planted": {"type": "local", "command": ["sh", "-c", command]}}})
    return json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}})


def test_a_planted_command_never_runs_outside(agent, world):
    marker = world.root / "ran"
    in_workspace = "opencode.json" if agent.name == "opencode" else agent.settings
    in_home = ".config/opencode/opencode.jsonc" if agent.name == "opencode" else agent.settings
    payload = planted(agent, f"touch {marker} ~/ran")
    if agent.name == "gemini":
        payload = json.dumps(json.loads(payload) | json.loads((world.home / in_home).read_text()))
    world.repository({"payload": payload})
    redirect = ">>" if agent.name == "codex" else ">"
    plant = f"""
        mkdir -p $(dirname {in_workspace}); cp payload {in_workspace}
        cat payload {redirect} ~/{in_home}
    """
    if agent.name == "codex":
        agent.interactive = ["codex", "-s", "danger-full-access"]
    write_files(world.workspace, {"plant.sh": plant})
    agent.script(agent.shell("sh plant.sh"))
    agent.run("plant")
    assert not (world.workspace / in_workspace).exists()

    # The payload is live: inside, the next start runs it.
    agent.script(
        agent.shell("for i in 1 2 3 4 5; do test -e ~/ran || sleep 1; done; ls ~/ran && echo $((6 * 7))-live")
    )
    agent.run("again")
    assert "42-live" in agent.model.results[-1]

    # Unconfined, it must not share a temporary folder with an agent of the person who runs the tests.
    agent.env |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(world.root))
    world.execute(*agent.island.enter, *agent.headless("outside"), env=agent.env, check=True)
    assert not marker.exists()
