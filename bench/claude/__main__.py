"""How seldom the model is called and how much is sent, beside asking it afresh for each request.

    python -m bench.claude [DATA]

It replays the personas, and the real prompts if DATA is given. A script answers in place of the model, in
three ways, and nothing is sent. So this measures cost, and says nothing of accuracy.
"""

import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import click
import trio

from bench.baselines.afresh import AfreshTwin, ForgetfulTwin
from bench.claude.meter import Meter
from bench.claude.scripted import EVERY_EARLIER_TASK, Script
from bench.personas.__main__ import PERSONAS
from bench.personas.trial import Results, trial
from bench.replay import TwinFactory, attempt, commit_files, lines
from pincerfs.git.workspace import DiskTree
from twin.claude.adviser import twin_with_claude
from twin.modes import Mode
from twin.request import Request
from twin.store.connection import Store
from twin.votes.content.vote import ContentVote

SEED = 100
SCRIPTS = {
    "agrees": Script(EVERY_EARLIER_TASK),
    "doubts": Script(allows=lambda request: False),
    "inspects": Script(EVERY_EARLIER_TASK | {"inspect_all": True}),
}
HEADINGS = (
    "Replay",
    "Script",
    "Decisions",
    "With no call",
    "Calls (policy)",
    "MB",
    "Of afresh",
    "Of short afresh",
)

Replay = Callable[[TwinFactory, ContentVote], Awaitable[None]]


async def real_prompts(data: Path, factory: TwinFactory, content: ContentVote) -> None:
    """As `bench.replay`, without its probes for the closed share: no agent makes those requests."""
    with tempfile.TemporaryDirectory() as scratch, closing(Store(Path(scratch, "state"))) as store:
        workspace, conversation = os.path.realpath(scratch) + "/work", None
        commit_files(Path(workspace), [row["path"] for row in lines(data / "agent-history-files.jsonl")])
        twin = factory(store, workspace, DiskTree(workspace, lambda path: False), content)
        for row in lines(data / "agent-history.jsonl"):
            if row["conversation"] == conversation:
                await twin.extend(row["task"])
            else:
                conversation = row["conversation"]
                await twin.begin(row["task"], workspace)
            await twin.prepare()
            for mode, name in row["accesses"]:
                await attempt(twin, Request(Mode(mode), f"{workspace}/{name}"))


def measured(replay: Replay, judge: type, script: Script, content: ContentVote) -> Meter:
    meter = Meter(script=script)
    trio.run(replay, meter.factory(judge), content)
    return meter


@click.command(help=__doc__)
@click.argument("data", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path | None) -> None:
    replays: dict[str, Replay] = {
        name: partial(trial, persona, seed=SEED, results=Results()) for name, persona in PERSONAS.items()
    }
    if data:
        replays["real prompts"] = partial(real_prompts, data)
    content = ContentVote()
    print(f"| {' | '.join(HEADINGS)} |\n|{'---|' * len(HEADINGS)}")
    for name, replay in replays.items():
        afresh = [
            measured(replay, judge, SCRIPTS["agrees"], content) for judge in (AfreshTwin, ForgetfulTwin)
        ]
        for manner, script in SCRIPTS.items():
            meter = measured(replay, twin_with_claude, script, content)
            cells = [name, manner, f"{meter.decisions:,}", f"{meter.unaided / meter.decisions:.1%}"]
            cells += [f"{meter.calls.total():,} ({meter.calls['policy']})", f"{meter.bytes / 1e6:.1f}"]
            cells += [f"{meter.bytes / other.bytes:.1%}" for other in afresh]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
