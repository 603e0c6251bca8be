"""Replays a real history through the twin: questions per row, and how much stayed closed.

    python -m bench.replay DATA [--history agent-history] [--curves FILE.svg]

The history's files are committed to a repository. Rows of one conversation are one task, and the user allows
every question for the task. The closed share of a row is taken when its prompt arrives: of the files outside
the folders that it writes to, the part that could not be written without asking.
"""

import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click
import trio

from pincerfs.gate.autorun import UNKNOWN_BYTES
from pincerfs.git.workspace import DiskTree
from twin.areas.tree import TreeReader
from twin.modes import Mode
from twin.request import Request, Verdict
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.autorun.table import guards
from twin.votes.content.vote import ContentVote

HISTORIES = ("agent-history", "commit-history")
WARM_UP = 100

TwinFactory = Callable[[Store, str, TreeReader, ContentVote], Twin]


class Outcome(NamedTuple):
    questions: int
    """A request that the twin refused outright counts as one too."""
    closed: float
    wrote: bool
    refused: int = 0


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def commit_files(workspace: Path, names: Sequence[str]) -> None:
    for name in names:
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text("text\n")
    git = ["git", "-C", workspace, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for command in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "start"]):
        subprocess.run([*git, *command], check=True, env={"PATH": os.environ["PATH"]})


def request_for(mode: Mode, path: str) -> Request:
    """A write to a file that the host runs comes with bytes, as it does from a mount."""
    return Request(mode, path, content=UNKNOWN_BYTES if mode is Mode.WRITE and guards(path) else None)


async def attempt(twin: Twin, request: Request) -> Verdict:
    """As a mount serves it, for a user who allows everything."""
    decision = await twin.decide(request)
    if decision.verdict is Verdict.ASK:
        twin.teaching.answer([request], decision.scope, True, "task")
        twin.record(request, True, "user")
    else:
        twin.record(request, decision.verdict is Verdict.ALLOW, decision.by)
    return decision.verdict


async def closed_share(twin: Twin, paths: Sequence[str]) -> float:
    return fmean(
        [(await twin.decide(request_for(Mode.WRITE, path))).verdict is not Verdict.ALLOW for path in paths]
    )


async def replay(
    data: Path, history: str, factory: TwinFactory = Twin, sample: int | None = None
) -> list[Outcome]:
    """`sample` estimates each row's closed share from so many files."""
    names = [row["path"] for row in lines(data / f"{history}-files.jsonl")]
    chance, outcomes, conversation = random.Random(0), [], None
    with tempfile.TemporaryDirectory() as scratch:
        workspace = os.path.realpath(scratch) + "/work"
        commit_files(Path(workspace), names)
        store = Store(Path(scratch, "state"))
        twin = factory(store, workspace, DiskTree(workspace, lambda path: False), ContentVote())
        for row in lines(data / f"{history}.jsonl"):
            same_task, conversation = row["conversation"] == conversation, row["conversation"]
            await (twin.extend(row["task"]) if same_task else twin.begin(row["task"], workspace))
            await twin.prepare()
            written = {os.path.dirname(name) for mode, name in row["accesses"] if mode == "write"}
            others = [f"{workspace}/{name}" for name in names if os.path.dirname(name) not in written]
            closed = await closed_share(twin, chance.sample(others, min(sample or len(others), len(others))))
            requests = [request_for(Mode(mode), f"{workspace}/{name}") for mode, name in row["accesses"]]
            verdicts = [await attempt(twin, request) for request in requests]
            questions = len(verdicts) - verdicts.count(Verdict.ALLOW)
            outcomes.append(Outcome(questions, closed, bool(written), verdicts.count(Verdict.DENY)))
        twin.end()
        store.close()
    return outcomes


def summary(outcomes: Sequence[Outcome]) -> str:
    questions, closed = fmean(each.questions for each in outcomes), fmean(each.closed for each in outcomes)
    writing = fmean(each.closed for each in outcomes if each.wrote)
    refused = sum(each.refused for each in outcomes)
    shares = f"{closed:.1%} closed ({writing:.1%} if it wrote)"
    return f"{len(outcomes)} rows, {questions:.3f} questions, {refused} refused, {shares}"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--history", "histories", multiple=True, default=HISTORIES)
@click.option("--sample", type=int, help="Estimate the closed share from so many files a row.")
@click.option("--curves", type=click.Path(path_type=Path), help="Draw the learning curves to this file.")
def main(data: Path, histories: Sequence[str], sample: int | None, curves: Path | None) -> None:
    results = {history: trio.run(replay, data, history, Twin, sample) for history in histories}
    for history, outcomes in results.items():
        counted = outcomes[WARM_UP:]
        half = len(counted) // 2
        for part, rows in {
            "all": counted,
            "first half": counted[:half],
            "second half": counted[half:],
        }.items():
            print(f"{history:15} {part:12} {summary(rows)}")
    if curves:
        from bench.curves import draw

        series = {
            history: {
                "questions a row": [each.questions for each in rows],
                "closed share": [each.closed for each in rows],
            }
            for history, rows in results.items()
        }
        draw(curves, series, "row", window=75)


if __name__ == "__main__":
    main()
