import json
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import pytest
import trio
import trio.testing

from bench.claude.standin import FAULTS, Response, StandIn, error, reply, said
from tests.support.claude_driver import KEY, calls_reach, settings_for
from twin.claude.api import client as client_module
from twin.claude.api.client import ModelClient
from twin.claude.api.errors import ModelFailure
from twin.claude.api.usage import Usage, usage_today
from twin.errors import Problem
from twin.store.connection import Store


@dataclass(frozen=True)
class Answer:
    allow: bool


def ask(client, user="May I?"):
    return trio.run(partial(client.complete, ["Judge.", "State."], user, schema=Answer, max_tokens=100))


def test_a_reply_is_typed_and_counted(server, store):
    server.script = lambda call: reply({"allow": True})
    assert ask(ModelClient(store, settings_for(server)), "caf\udce9") == Answer(allow=True)
    [call] = server.calls
    assert (call.path, call.user) == ("/v1/messages", "caf?")
    assert KEY in call.headers.get("x-api-key", call.headers["authorization"])
    assert usage_today(store.folder) == Usage(calls=1, input_tokens=100, cached_tokens=20, output_tokens=10)


@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"hang"}))
def test_each_fault_is_a_failure_that_quotes_nothing(server, store, fault):
    server.script = lambda call: FAULTS[fault](json.dumps({"allow": True}))
    with pytest.raises(ModelFailure) as failure:
        ask(ModelClient(store, settings_for(server)))
    assert "allow" not in str(failure.value)
    assert "in time" not in str(failure.value)
    usage = usage_today(store.folder)
    assert (usage.failures, usage.last_failure) == (1, str(failure.value))


@pytest.mark.parametrize("text", ['{"allow": 1}', '{"allow": "true"}', "{}", "[]", "true", "null", ""])
def test_nothing_is_coerced(server, store, text):
    server.script = lambda call: said(text)
    with pytest.raises(ModelFailure, match="not in the form"):
        ask(ModelClient(store, settings_for(server)))


def test_a_hang_ends_at_the_deadline_and_later_calls_do_not_wait(server, store):
    server.script = lambda call: Response(hangs=True)
    client = ModelClient(store, settings_for(server, deadline=5))
    clock = trio.testing.MockClock()

    async def fails():
        with pytest.raises(ModelFailure, match="in time"):
            await client.complete("Judge.", "May I?", schema=Answer)

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(fails)
            await calls_reach(server, 1)
            clock.jump(5)
        await fails()
        assert len(server.calls) == 1
        server.script = lambda call: reply({"allow": False})
        clock.jump(client_module.REST_SECONDS)
        assert await client.complete("Judge.", "May I?", schema=Answer) == Answer(allow=False)

    trio.run(main, clock=clock)
    assert usage_today(store.folder).last_failure == ""


def test_a_passing_error_is_tried_once_more(server, store):
    answers = iter([error(529, "overloaded_error"), reply({"allow": True})])
    server.script = lambda call: next(answers)
    assert ask(ModelClient(store, settings_for(server))).allow


def test_a_redirect_is_not_followed(server, store):
    with StandIn(lambda call: reply({"allow": True})) as elsewhere:
        server.script = lambda call: Response(status=307, headers={"Location": elsewhere.url + call.path})
        with pytest.raises(ModelFailure):
            ask(ModelClient(store, settings_for(server)))
        assert not elsewhere.calls


def test_without_a_key_nothing_is_sent(server, store, monkeypatch):
    def no_key():
        raise Problem("no key")

    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-that-was-not-chosen")
    with pytest.raises(ModelFailure, match="no key"):
        ask(ModelClient(store, settings_for(server, read_key=no_key)))
    assert not server.calls


def test_the_cap_is_shared_and_ends_with_the_day(server, store, monkeypatch):
    server.script = lambda call: reply({"allow": True})
    other_store = Store(store.folder)
    clients = [ModelClient(each, settings_for(server, daily_tokens=1000)) for each in (store, other_store)]
    with pytest.raises(ModelFailure, match="cap of 1,000 tokens"):
        for client in clients * 5:
            ask(client)
    assert 2 <= len(server.calls) <= 7
    assert usage_today(store.folder).tokens == 130 * len(server.calls)
    monkeypatch.setattr("twin.claude.api.token_cap.today", lambda: "9999-01-01")
    assert ask(clients[0]).allow
    other_store.close()


def test_a_call_in_flight_counts_against_the_cap(server, store):
    server.script = lambda call: Response(hangs=True)
    client = ModelClient(store, settings_for(server, daily_tokens=3000))
    complete = partial(client.complete, "Judge.", "May I?", schema=Answer, max_tokens=2000)

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(complete)
            await calls_reach(server, 1)
            with pytest.raises(ModelFailure, match="cap"):
                await complete()
            nursery.cancel_scope.cancel()

    trio.run(main)
    assert 0 < usage_today(store.folder).tokens < 2000


def test_usage_is_read_without_a_store_or_a_heavy_import(tmp_path):
    script = (
        "import sys, pathlib; from twin.claude.api.usage import usage_today;"
        f"assert usage_today(pathlib.Path({str(tmp_path)!r})).calls == 0;"
        "assert not {'anthropic', 'trio', 'sqlite_utils', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not list(tmp_path.iterdir())
