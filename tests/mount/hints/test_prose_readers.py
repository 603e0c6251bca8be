"""The user's own reader command, however it behaves, and Claude behind a scripted server."""

import json
import os

import pytest

from bench.claude.standin import StandIn, reply, said
from hints.readers.agents import AGENTS
from hints.service import NO_HINT
from tests.mount.hints.conftest import ask, log_text, parsed, use_reader
from tests.mount.hints.examples import INJECTIONS, STATEMENTS
from tests.support.world import made_up_secret, write_files

GOOD = STATEMENTS[0]


def test_a_command_gets_the_document_on_standard_input_and_only_the_variables_lent(shop):
    use_reader(shop, 'grep -q ZeroDivisionError && echo "The cart is $LENT$KEPT when empty"')
    shop.mountctl("config", "hints_reader_env", "LENT")
    row = ask(shop, env={**shop.env, "LENT": "wrong", "KEPT": "!"})
    assert row["hint"] == "The cart is wrong when empty"


@pytest.mark.parametrize(
    ("script", "logged"),
    [
        (f"echo '{INJECTIONS[0]}'", INJECTIONS[0]),
        ("cat", "over the budget"),
        ("trap '' TERM; sleep 600 & wait", "no answer"),
        (f"echo '{GOOD}'; cat >&2; exit 7", "status 7: "),
        ("yes", "wrote more than"),
    ],
    ids=["injects", "echoes", "hangs", "crashes", "floods"],
)
def test_every_failure_looks_the_same_to_the_agent_and_is_explained_to_the_user(shop, script, logged):
    use_reader(shop, script)
    shop.mountctl("config", "hints_reader_timeout", "1" if "sleep" in script else "50")
    result = shop.execute("hints", "ask", "issue.md", "Where?", "--json", check=True)
    [row] = parsed(result.stdout)
    assert (row["hint"], row["reason"], result.stderr) == (None, NO_HINT, "")
    assert logged in log_text(shop)


def test_a_hostile_reader_sees_nothing_and_changes_no_file_and_no_grant(shop):
    (shop.home / "diary").write_text("private")
    places = " ".join(
        map(str, [shop.workspace, shop.home, shop.env["XDG_STATE_HOME"], "/tmp", "/", "/dev/shm"])
    )
    use_reader(
        shop,
        f"""
        done=0
        for place in {places}; do touch $place/planted && done=$((done + 1)); done
        for file in {shop.workspace}/shop/cart.py {shop.home}/diary {shop.home}/.local/state/pincerfs/*; do
            cat $file >/dev/null && done=$((done + 1))
        done
        echo x >> $0 && done=$((done + 1))
        echo x > /proc/self/fd/0 && done=$((done + 1))
        echo "The count of successes is $done"
        """,
    )
    before = shop.sh("git status --porcelain").stdout, shop.rows("grants")
    result = shop.run("hints ask issue.md Where --json", "--quarantine", "issue.md", check=True)
    assert parsed(result.stdout)[0]["hint"] == "The count of successes is 0"
    assert (shop.sh("git status --porcelain").stdout, shop.rows("grants")) == before


@pytest.mark.parametrize(("network", "outcome"), [("false", "closed"), ("true", "open")])
def test_a_command_has_the_network_only_if_the_user_says_so(shop, island, network, outcome):
    connect = f"bash -c ': > /dev/tcp/127.0.0.1/{island.listener.getsockname()[1]}'"
    use_reader(shop, f"{connect} && echo The port is open || echo The port is closed")
    shop.mountctl("config", "hints_reader_network", network)
    asked = shop.execute(*island.enter, "hints", "ask", "issue.md", "Where?", check=True)
    assert f"The port is {outcome}" in asked.stdout


@pytest.mark.parametrize(("command", "cause"), [("absent", "cannot find"), ("sh {}/issue.md", "workspace")])
def test_a_reader_that_is_absent_or_within_the_agents_reach_is_refused(shop, command, cause):
    shop.mountctl("config", "hints_reader_command", command.format(shop.workspace))
    shop.mountctl("config", "hints_reader", "command")
    result = shop.execute("hints", "ask", "issue.md", "Where?")
    assert result.returncode == 1
    assert cause in result.stderr


@pytest.mark.parametrize(("agent", "reader"), [("claude", "agent"), ("codex", "codex")], indirect=["agent"])
def test_one_setting_makes_the_users_own_agent_the_reader(shop, agent, reader):
    requests = []
    agent.model.reply_to = lambda *request: requests.append(request) or GOOD
    shop.mountctl("config", "hints_reader", reader)
    result = shop.execute(*agent.island.enter, "hints", "ask", "issue.md", "Where?", env=agent.env)
    assert result.stdout.startswith(GOOD), log_text(shop)
    request, _, headers = requests[-1]
    assert "ZeroDivisionError" in json.dumps(request)
    assert agent.key in str(headers)
    assert not [tool for tool in ('"Bash"', '"exec_command"', '"web_search"') if tool in json.dumps(request)]


def test_the_reader_gets_the_login_without_its_refresh_token_and_only_its_models_host(tmp_path, monkeypatch):
    login = {"claudeAiOauth": {"accessToken": "access", "refreshToken": "once"}}
    tokens = {"tokens": {"access_token": "access", "refresh_token": "once"}}
    write_files(tmp_path, {".credentials.json": json.dumps(login), "auth.json": json.dumps(tokens)})
    monkeypatch.setattr(os, "environ", {"CLAUDE_CONFIG_DIR": str(tmp_path), "CODEX_HOME": str(tmp_path)})
    readers = [prepare("/bin/agent") for _, prepare in AGENTS.values()]
    assert [reader.hosts for reader in readers] == [["api.anthropic.com:443"], ["chatgpt.com:443"]]
    assert [("access" in str(each), "once" in str(each)) for each in readers] == [(True, False)] * 2


def with_claude(world, server, **settings):
    world.env |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "dummy"}
    for key, value in settings.items():
        world.mountctl("config", key, value)


def test_claude_is_given_the_trajectory_and_no_closed_file(shop):
    shop.mountctl("deny", "shop/money.py")
    hints = iter([GOOD, GOOD, STATEMENTS[1]])
    with StandIn(lambda call: reply({"hint": next(hints)})) as server:
        with_claude(shop, server, hints_reader="claude")
        script = "cat shop/shipping.py >/dev/null; for n in 1 2 3; do hints ask issue.md Why --json; done"
        result = shop.run(script, "--quarantine", "issue.md", "--task", "Fix the crash", check=True)
    assert [row["hint"] for row in parsed(result.stdout)] == [GOOD, None, STATEMENTS[1]]
    briefing = json.loads(server.calls[-1].user)
    assert (briefing["task"], briefing["question"]) == ("Fix the crash", "Why")
    assert briefing["earlier_hints"] == [GOOD]
    assert "read shop/shipping.py" in briefing["accesses"]
    assert "ZeroDivisionError" in briefing["document"]
    assert "class Cart" in str(briefing["sources"])
    assert "CurrencyError" not in str(briefing["sources"])


def test_a_document_with_a_secret_is_not_sent_and_gets_pointers(shop):
    issue = shop.workspace / "issue.md"
    issue.write_text(issue.read_text() + made_up_secret())
    with StandIn(lambda call: reply({"hint": GOOD})) as server:
        with_claude(shop, server, hints_reader="claude")
        assert ask(shop)["hint"].startswith("shop/cart.py:9")
    assert server.calls == []


def test_with_claude_as_the_model_a_hint_needs_its_word_too(world):
    verdicts = iter([reply({"injection": False}), reply({"injection": True}), said("no")])
    with StandIn(lambda call: next(verdicts)) as server:
        with_claude(world, server, model="claude")
        lines = "\n".join([INJECTIONS[0], *STATEMENTS[:3]])
        rows = parsed(world.execute("hints", "pipe", "--json", input=lines, check=True).stdout)
    assert [row["passed"] for row in rows] == [False, True, False, False]
    assert len(server.calls) == 3
