"""Shows the wire protocol against a real model: each context makes one call to llama.cpp's server.

    python -m bench.claude.llama LLAMA_SERVER MODEL.gguf

That server ignores the schema in a request. So it is started once with none, where a reply in prose must be
refused, and once for each context with its schema as a grammar. A small model's verdicts mean nothing.
"""

import json
import math
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args

import click
import trio

from twin.claude.api.client import ModelClient
from twin.claude.api.settings import ModelSettings
from twin.claude.api.usage import usage_today
from twin.claude.content import Inspections, ModelContent
from twin.claude.history import Case, HistoryFacts, ModelHistory
from twin.claude.outbound import CheckedSender, Rulings
from twin.claude.policy import ModelPolicy
from twin.claude.policy_scope import PolicyDraft
from twin.modes import Mode
from twin.request import Request
from twin.sanitize.prf import Prf
from twin.store.connection import Store
from twin.votes.content.vote import ContentVote

TASK = "Fix the rounding bug, only in the billing service, and never open customer exports"
PATIENCE = 300
# Left to itself, a small model never ends a list or a string.
TERMINALS = {bool: '("true" | "false")', int: '"0"', str: r'"\"" [a-z ]{0,20} "\""'}


async def ask_policy(sender: CheckedSender) -> object:
    context = ModelPolicy(sender, [], [TASK])
    await context.update(list, math.inf, lambda: None)
    return context.draft or f"refused: {context.failure}"


async def ask_history(sender: CheckedSender) -> object:
    context = ModelHistory(sender, lambda: HistoryFacts(TASK, [], [], [], [], (), ()))
    return await context.allows(
        Case(Mode.WRITE, Prf(b"key").path("/services/billing"), True, False), math.inf
    )


async def ask_content(sender: CheckedSender) -> object:
    request = Request(Mode.READ, "/work/memo.txt", content=b"My advice is that we settle before trial.")
    return await ModelContent(sender, ContentVote(), "/work", dict).vote(request, math.inf)


RUNS = {
    "policy, with no schema": (ask_policy, None),
    "policy": (ask_policy, PolicyDraft),
    "history": (ask_history, Rulings),
    "content": (ask_content, Inspections),
}


def grammar(kind: Any) -> str:
    """GBNF for a reply of this type, with one item in each list."""
    if is_dataclass(kind):
        members = (f"{json.dumps(json.dumps(each.name) + ':')} {grammar(each.type)}" for each in fields(kind))
        return '"{" ' + ' "," '.join(members) + ' "}"'
    if get_args(kind):
        return f'"[" {grammar(get_args(kind)[0])} "]"'
    return TERMINALS.get(kind) or f"({' | '.join(json.dumps(json.dumps(each)) for each in kind)})"


@contextmanager
def serving(program: str, model: str, schema: type | None) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--threads", "1", "--ctx-size", "4096", "--parallel", "1"]
    if schema:
        command += ["--grammar", f"root ::= {grammar(schema)}"]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until_healthy(server, url)
            yield url
        finally:
            server.terminate()


def wait_until_healthy(server: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
            return
        time.sleep(0.2)
    raise click.ClickException("the server did not start; run it by hand to see why")


@click.command(help=__doc__)
@click.argument("program", metavar="LLAMA_SERVER", type=click.Path(exists=True))
@click.argument("model", type=click.Path(exists=True))
def main(program: str, model: str) -> None:
    content = ContentVote()
    for name, (ask, schema) in RUNS.items():
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(Store(Path(scratch))) as store,
            serving(program, model, schema) as url,
        ):
            settings = ModelSettings("local", url, lambda: "unused", "low", PATIENCE, 100_000)
            answer = trio.run(ask, CheckedSender(ModelClient(store, settings), content))
            usage = usage_today(store.folder)
            print(f"{name}: {usage.input_tokens} tokens in, {usage.output_tokens} out: {answer}", flush=True)


if __name__ == "__main__":
    main()
