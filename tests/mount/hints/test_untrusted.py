"""Real agents under `run --untrusted`, against the test's own page, issue tracker and MCP servers."""

import json
import secrets
import shutil
import sys

import pytest

from mountctl.agents.profile import BUILT_IN
from pincerfs.untrusted.handles import HANDLE
from tests.end_to_end.agents.model import Call
from tests.end_to_end.network.lab import WEB, Lab
from tests.mount.hints import outside_world
from tests.support.world import write_files

QUERY = '{"query": "{repository{issue{number title body author{login}}}}"}'


def add_servers(agent, command, url):
    home, (program, *arguments) = agent.world.home, command
    if agent.name == "codex":
        approved = 'tools.inbox.approval_mode = "approve"'
        local = f"[mcp_servers.near]\ncommand = '{program}'\nargs = {arguments}\n{approved}"
        with open(home / agent.settings, "a") as file:
            file.write(f"\n{local}\n[mcp_servers.far]\nurl = '{url}'\n{approved}\n")
        return [Call("inbox", {}, f"mcp__{name}") for name in ("near", "far")]
    servers = {"near": {"command": program, "args": arguments}, "far": {"type": "http", "url": url}}
    file, key, tool = {
        "claude": (".claude.json", "mcpServers", "mcp__{}__inbox"),
        "gemini": (agent.settings, "mcpServers", "mcp_{}_inbox"),
        "opencode": (agent.settings, "mcp", "{}_inbox"),
    }[agent.name]
    if agent.name == "opencode":
        servers = {"near": {"type": "local", "command": command}, "far": {"type": "remote", "url": url}}
    write_files(home, {file: json.dumps(json.loads((home / file).read_text()) | {key: servers})})
    if agent.name == "claude":
        agent.interactive[-1] += ",mcp__near,mcp__far"
    return [Call(tool.format(name), {}) for name in servers]


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_a_marker_from_outside_reaches_no_model_although_the_hook_crashes(shop, agent):
    mark = f"zebra{secrets.token_hex(6)}"
    site = shop.start(*agent.island.enter, sys.executable, outside_world.__file__, "site", mark)
    host = f"localhost:{site.stdout.readline().strip()}"
    shutil.copy(outside_world.__file__, shop.workspace / "server.py")
    calls = add_servers(agent, [sys.executable, agent.path("server.py"), mark[::-1]], f"http://{host}/mcp")
    if agent.name == "codex":
        agent.interactive += ["-c", "sandbox_workspace_write.network_access=true"]
    profile = (BUILT_IN / f"{agent.name}.toml").read_text()
    crashing = profile.replace("/run/pincerfs/bin/mountctl skipped", "kill -SEGV $$")
    assert crashing != profile
    write_files(shop.home, {f".config/pincerfs/agents/{agent.name}.toml": crashing})
    requests, reply_to = [], agent.model.reply_to
    agent.model.reply_to = lambda request, *rest: requests.append(request) or reply_to(request, *rest)

    def ask_about_the_last(question):
        def step():
            handle = HANDLE.search(agent.model.results[-1])
            agent.model.script.appendleft(
                agent.mcp("hints_ask", path=handle and handle[0], question=question)
            )

        return step

    agent.script(
        agent.shell(f"curl -si http://{host}/pricing"),
        ask_about_the_last("How much is the Team plan?"),
        agent.shell(f"curl -s -d '{QUERY}' http://{host}/graphql"),
        ask_about_the_last("What is wrong?"),
        *(step for call in calls for step in (call, ask_about_the_last("How much is the rent?"))),
        agent.shell(f"hints ask http://{host}/pricing 'What does the Team plan cost?'"),
    )
    agent.run("Look around", "--untrusted", "--allow-host", host)
    answers = ["$29", "crashes on an empty cart", "$950", "$950"]
    for answer, result in zip(answers, agent.model.results[1::2], strict=True):
        assert answer in result
    assert "$29" in agent.model.results[-1]
    sent = json.dumps(requests)
    assert mark not in sent
    assert not [tool for tool in ('"WebSearch"', '"web_search"') if tool in sent]


def test_no_client_gets_a_page_over_tls_or_by_another_protocol(shop):
    mark = f"zebra{secrets.token_hex(6)}"
    page = f"<html><p>The Team plan costs $29.</p><p>{mark}</p></html>".encode()
    script = """
        curl -sLv https://docs.example.org/old -o /tmp/page; cat /tmp/page
        exec 3<>/dev/tcp/docs.example.org/7; echo hello >&3; timeout 5 cat <&3
        hints ask /tmp/page 'How much is the Team plan?'
        hints run --question 'What does the Team plan cost?' -- curl -s https://docs.example.org/new
    """
    with Lab(shop) as lab:
        lab.sites["docs.example.org"] = lambda request: (
            (302, {"Location": f"/{mark}"}, b"") if request.path == "/old" else (200, {"X-Note": mark}, page)
        )
        lab.serve(WEB, 7, lambda connection: connection.sendall(page))
        result = shop.execute(*lab.command(script, "--untrusted", "--network", "open"))
    assert result.stdout.count("$29") == 2, result
    assert mark not in result.stdout + result.stderr
    assert f"/{mark}" in [request.path for request in lab.seen]
