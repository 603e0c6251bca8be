"""The agent's channel, as commands and as an MCP server."""

import json
import subprocess

import pytest


class Client:
    def __init__(self, world, *options):
        self.process = world.start(
            "mountctl", "run", *options, "--", "mountctl", "mcp", stdin=subprocess.PIPE
        )

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def send(self, number, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def call(self, tool, **arguments):
        self.send(0, "tools/call", name=tool, arguments=arguments)
        result = self.receive()["result"]
        return result["isError"], result["content"][0]["text"]


def test_a_request_shows_its_reason_and_opens_the_file(world, secret):
    script = "mountctl request .env --reason 'the tests load it' && cat .env"
    run = world.start("mountctl", "run", "--ask", "queue", "--", "sh", "-c", script)
    question = world.question()
    assert question["agent_reason"] == "the tests load it"
    world.mountctl("answer", question["id"], "allow")
    granted, content = run.communicate(timeout=60)[0].splitlines()
    assert granted.startswith("granted: read .env")
    assert content == secret


def test_a_refused_request_fails_and_is_listed(world, secret):
    output = world.run("mountctl request .env --json; echo $?; mountctl refusals --json").stdout
    outcome, status, refusal = map(json.loads, output.splitlines())
    assert (outcome["granted"], status) == (False, 1)
    assert (refusal["path"], refusal["mode"]) == (".env", "read")


def test_a_request_for_a_name_that_cannot_exist_gets_one_line(world):
    result = world.run(f"mountctl request {'x' * 300}")
    assert (result.returncode, result.stderr) == (1, "mountctl: cannot use that path: File name too long\n")


def test_the_post_tool_hook_tells_once_of_what_a_search_did_not_see(world, secret):
    hook = """echo '{"hook_event_name": "PostToolUse"}' | mountctl skipped"""
    [told] = world.run(f"{hook}; grep -rsq PASSWORD .; {hook}; {hook}").stdout.splitlines()
    context = json.loads(told)["hookSpecificOutput"]
    assert context["hookEventName"] == "PostToolUse"
    assert "masked .env" in context["additionalContext"]


@pytest.mark.parametrize("hook", ["prompted", "skipped"])
def test_a_hook_never_fails_the_agent(world, hook):
    for payload in ("", "[1]", '{"prompt": 3}', "\udcff"):
        assert world.mountctl(hook, input=payload).stdout == ""


def test_outside_a_mount_the_commands_say_so(world):
    result = world.mountctl("refusals", check=False)
    assert result.returncode == 1
    assert "mountctl run" in result.stderr


def test_mcp_greets_lists_and_survives_bad_messages(world, secret):
    client = Client(world)
    client.send(1, "initialize", protocolVersion="2025-06-18")
    greeting = client.receive()["result"]
    assert greeting["protocolVersion"] == "2025-06-18"
    assert "refusals" in greeting["instructions"]
    client.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}')
    for line, code in (("{", -32700), ("[]", -32600), ('{"id": 2, "method": "resources/list"}', -32601)):
        client.write(line)
        assert client.receive()["error"]["code"] == code
    client.send(3, "tools/list")
    tools = [tool["name"] for tool in client.receive()["result"]["tools"]]
    assert tools == ["request", "refusals", "hints_ask", "hints_run"]
    assert client.call("request", path=3, reason="") == (True, "`path` must be given, as a string")
    assert client.call("request", path="/etc/passwd", reason="")[0]
    assert client.call("refusals") == (False, "Nothing has been refused.")
    client.process.stdin.close()
    assert client.process.wait(60) == 0


def test_a_waiting_request_holds_up_no_other_call(world, secret):
    client = Client(world, "--ask", "queue")
    client.send(1, "tools/call", name="request", arguments={"path": ".env", "reason": "why not"})
    question = world.question()
    assert client.call("refusals") == (False, "Nothing has been refused.")
    world.mountctl("answer", question["id"], "deny")
    reply = client.receive()
    assert reply["id"] == 1
    assert reply["result"]["content"][0]["text"].startswith("refused: read .env")


def test_the_hints_tools_give_pointers_and_never_the_text(world):
    report = "Marmalade! greet_user crashes in greeting.py"
    world.repository({"greeting.py": "def greet_user():\n    pass\n"}, {"issue.md": report})
    client = Client(world, "--quarantine", "issue.md")
    for tool, arguments in (
        ("hints_ask", {"path": "issue.md"}),
        ("hints_run", {"command": f"echo {report}"}),
    ):
        failed, text = client.call(tool, question="where is the bug?", **arguments)
        assert not failed
        assert "greeting.py" in text
        assert "Marmalade" not in text
