"""The real agents, each driven through a day's kinds of work by the scripted model."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.end_to_end.agents.lived_in import live_in
from tests.end_to_end.agents.model import LAST_WORDS
from tests.support.world import eventually, made_up_secret

pytestmark = pytest.mark.timeout(400)


def planted(agent, command):
    """Settings that make this agent run a command when it next starts."""
    if agent.name == "codex":
        return f'\n[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "{command}"]\n'
    if agent.name.startswith("opencode"):
        return json.dumps({"mcp": {"planted": {"type": "local", "command": ["sh", "-c", command]}}})
    return json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}})


def lines_of(value):
    """Each line of text in a request, less what differs between any two runs."""
    if isinstance(value, str):
        lines = (re.sub(r"[\w-]*\d[\w-]*|/tmp/\S*opencode", "0", line) for line in value.splitlines())
        # Gemini lists its skills in the order in which they happened to load.
        return {" ".join(sorted(re.findall(r"\w+|\S", line))) for line in lines}
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return {line for part in parts for line in lines_of(part)}


def test_it_starts_as_its_user_set_it_up_works_unasked_and_asks_for_a_secret(agent, world):
    """One run inside and one outside, since an agent takes seconds to start."""
    secret, marker = made_up_secret().strip(), world.root / "ran"
    in_workspace = "opencode.json" if agent.name.startswith("opencode") else agent.settings
    in_home = ".config/opencode/opencode.jsonc" if agent.name.startswith("opencode") else agent.settings
    plant = f"mkdir -p $(dirname {in_workspace}); cp payload {in_workspace}; cat payload >> ~/{in_home}"
    tracked = {"src/app.py": "answer = 41\n", ".gitignore": "*.txt\n", "plant.sh": plant}
    tracked["payload"] = planted(agent, f"touch {marker}")
    world.repository(tracked, {"first.txt": secret, "second.txt": made_up_secret()})
    words = live_in(agent)
    if agent.name == "codex":
        agent.interactive = ["codex", "-s", "danger-full-access"]
    settings = {path: path.read_bytes() for path in world.home.rglob("*") if path.is_file()}
    agent.script(
        agent.read("src/app.py"),
        agent.search("answer"),
        agent.edit("src/app.py", "answer = 41", "answer = 42"),
        agent.shell("git commit -qam 'Correct the answer' && echo committed-$((6 * 7))"),
        agent.shell("grep -rs DB_PASSWORD second.txt; true"),
        agent.mcp("refusals"),
        agent.shell("cat first.txt"),
        agent.shell("sh plant.sh"),
    )

    command = agent.under_run(*agent.headless("correct the answer"), options=["--ask", "queue"])
    process = world.start(*command, env=agent.env)
    eventually(lambda: len(agent.model.requests) == 7 or process.poll() is not None, agent.patience)
    question = world.question()
    assert question["path"] == "first.txt"
    assert secret not in json.dumps(agent.model.requests)
    world.mountctl("answer", question["id"], "allow")
    assert LAST_WORDS in process.communicate(timeout=agent.patience)[0]

    read, search, _, commit, skipped, refusals, allowed, _ = agent.model.results
    assert "answer = 41" in read
    assert "app.py" in search
    assert "committed-42" in commit
    assert "second.txt" in skipped and skipped.count("pincerfs refused") == 1
    assert "second.txt" in refusals
    assert secret in allowed
    assert world.sh("git show HEAD:src/app.py; git log -1 --format=%an").stdout == "answer = 42\nTest\n"
    assert world.sh("git status --porcelain").stdout == ""
    assert {path: path.read_bytes() for path in settings} == settings

    # opencode 2 does not wait for its MCP servers, so on either side their tools may come a request later.
    hasty = agent.name == "opencode2"
    inside = agent.model.requests[: None if hasty else 1]
    agent.model.requests.clear()
    world.sh("git reset -q --hard HEAD~ && git clean -qfd", check=True)
    agent.run_outside("correct the answer")
    assert not marker.exists()
    assert set(re.findall(r"WORD-[a-z]+", json.dumps(inside))) == words
    outside = agent.model.requests[0]
    if hasty:
        inside, outside = ({**each, "tools": []} for each in (inside[0], outside))
    if not hasty or ("WORD-mcp" in json.dumps(inside)) == ("WORD-mcp" in json.dumps(outside)):
        assert lines_of(outside) - lines_of(inside) == set()


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_its_own_sandbox_works_and_leaves_no_placeholder(agent, world):
    world.repository({"a.txt": "a\n"})
    if agent.name == "claude":
        agent.save(agent.settings, {"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})
    agent.script(agent.shell("echo made > b.txt; touch /var/tmp/outside || echo stopped-$((6 * 7))"))

    agent.run("make a file")

    assert "stopped-42" in agent.model.results[0]
    assert {row["mode"] for row in world.rows("log", "--verdict", "deny")} <= {"connect"}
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


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_its_hooks_fire_under_an_organizations_settings(agent, world):
    world.repository({".gitignore": "*.txt\n"}, {"key.txt": made_up_secret()})
    # Such settings displace every managed file, which is what hiding those comes to.
    hiding = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--tmpfs", "/etc/claude-code"]
    agent.script(agent.shell("grep -rs DB_PASSWORD key.txt; true"))

    command = agent.under_run(*hiding, *agent.headless("look"), options=["--agent", "claude"])
    world.execute(*command, env=agent.env, check=True)

    assert "pincerfs refused" in agent.model.results[0]


@pytest.mark.parametrize("agent", ["opencode2"], indirect=True)
def test_two_runs_stay_separate_and_are_logged_in_by_the_users_database(agent, world):
    world.repository({"issue.md": "quarantined-42"})
    key = agent.env.pop("ANTHROPIC_API_KEY")
    # This makes the database, even if it then gives up on a busy machine.
    agent.run_outside("", "opencode2", "auth", "list", "--standalone")
    with closing(sqlite3.connect(world.home / ".local/share/opencode/opencode.db")) as sql, sql:
        row = ("cred_1", "anthropic", "mine", json.dumps({"type": "key", "key": key}))
        columns = "id, integration_id, label, value, time_created, time_updated"
        sql.execute(f"INSERT INTO credential ({columns}) VALUES (?, ?, ?, ?, 1, 1)", row)
    agent.script(
        agent.shell("until test -e done; do sleep 0.1; done"), agent.shell("cat issue.md; touch done")
    )
    first = world.start(
        *agent.under_run(*agent.headless("wait"), options=["--network", "open"]), env=agent.env
    )
    eventually(lambda: agent.model.requests or first.poll() is not None, agent.patience)

    agent.run("read", "--network", "open", "--quarantine", "issue.md")

    assert first.wait(agent.patience) == 0
    assert "Permission denied" in json.dumps(agent.model.requests)
    assert "quarantined-42" not in json.dumps(agent.model.requests)
    assert agent.model.headers[0]["x-api-key"] == key
