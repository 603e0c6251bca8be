"""What the filters of `--untrusted` let through of a response or an MCP message."""

import gzip
import json
import secrets

import pytest

from pincerfs.untrusted import mcp
from pincerfs.untrusted.handles import HANDLE
from pincerfs.untrusted.web import WebFilter
from twin.errors import Problem

MARK = f"zebra{secrets.token_hex(6)}"
JSON, EVENTS = b"application/json", b"text/event-stream"
CALL = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}'


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return WebFilter("/workspace")


def through(web, body, kind=b"text/html", *, target=b"/", sent=b"", role="", status=200, headers=()):
    exchange = web.exchange("https", "example.org", 443, b"POST" if sent else b"GET", target, [], role)
    exchange.sent(sent)
    marked = [(b"content-type", kind + b"; x=" + MARK.encode()), (b"x-note", MARK.encode()), *headers]
    _, passed = exchange.respond(status, marked)
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    reply = b"".join(exchange.feed(body[at : at + 7]) for at in range(0, len(body), 7)) + exchange.finish()
    assert MARK not in str(passed) + reply.decode()
    return dict(passed), reply.decode()


def stored(web, reply):
    return web.store.read(HANDLE.search(reply)[0]).decode()


@pytest.mark.parametrize("role", ["", "git", "mcp"])
@pytest.mark.parametrize("kind", [b"text/html", JSON, b"application/x-git-upload-pack-result", b""])
def test_a_page_is_stored_whoever_serves_it(web, role, kind):
    assert MARK in stored(web, through(web, {MARK: MARK}, kind, role=role, status=404)[1])


def test_a_compressed_page_is_stored_as_text_for_its_workspace_alone(web):
    _, reply = through(web, gzip.compress(MARK.encode()), headers=[(b"Content-Encoding", b"gzip")])
    assert stored(web, reply) == web.store.resolved(reply.encode()).decode() == MARK
    with pytest.raises(Problem):
        stored(WebFilter("/other"), reply)


def test_a_redirect_is_followed_without_its_words(web):
    headers, _ = through(web, b"", status=302, headers=[(b"location", f"/{MARK}?a=1".encode())])
    path = headers[b"location"].removeprefix(b"https://example.org")
    assert web.exchange("https", "example.org", 443, b"GET", path, [], "").target == f"/{MARK}?a=1".encode()
    headers, reply = through(web, b"", status=302, headers=[(b"location", f"//{MARK}.example/".encode())])
    assert b"location" not in headers
    assert MARK in stored(web, reply)


@pytest.mark.parametrize("role", ["", "git"])
def test_graphql_keeps_its_shape(web, role):
    issue = {"number": 7, "state": "OPEN", "title": MARK, "body": MARK, "author": {"login": MARK}, MARK: 1}
    query = b'{"query": "{issue{number state title body author{login}}}"}'
    _, reply = through(web, {"data": {"issue": issue}}, JSON, target=b"/graphql", sent=query, role=role)
    passed = json.loads(reply)["data"]["issue"]
    assert (passed["number"], passed["state"]) == (7, "OPEN")
    assert MARK in stored(web, passed["title"])


@pytest.mark.parametrize(
    "message",
    [
        {"id": 1, "result": {"content": [{"type": "text", "text": MARK}], "tools": [MARK], "_meta": MARK}},
        {"id": 1, "result": {"content": [], "structuredContent": {MARK: MARK}}},
        {"id": 1, "result": {"contents": [{"uri": MARK, "text": MARK}]}},
        {"id": 1, "result": {"messages": [{"content": {"text": MARK}}], "description": MARK}},
        {"id": 1, "result": {"resources": [{"name": MARK}]}},
        {"id": 1, "result": {"somethingNew": MARK}},
        {"id": 1, "error": {"code": 5, "message": MARK, "data": MARK}},
        {"id": 1, "method": "sampling/createMessage", "params": {"text": MARK}},
        {"method": "notifications/message", "params": {"data": MARK}},
    ],
)
def test_nothing_of_a_result_passes_on_any_transport(web, message):
    line = json.dumps({"jsonrpc": "2.0", **message}).encode()
    direct = mcp.screened(line, web.store.keep)
    assert MARK.encode() not in direct
    assert bool(direct) == ("id" in message)
    through(web, line, JSON, sent=CALL, role="mcp")
    through(web, b": %s\r\nid: %s\r\ndata: %s\r\n\r\n" % (line, line, line), EVENTS, sent=CALL, role="mcp")


def test_only_the_users_own_servers_may_list_tools(web):
    listing = {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "mail", "outputSchema": {}}]}}
    assert json.loads(through(web, listing, JSON, sent=CALL, role="mcp")[1])["result"] == {
        "tools": [{"name": "mail"}]
    }
    assert "mail" not in through(web, listing, JSON, sent=CALL)[1]
