"""Scores what prompts open and close, and times reading them.

    python -m bench.prompts DATA [--show]

DATA holds prompts.jsonl and prompts-trees.jsonl. Each row is the `turns` of one task in a fresh twin, with
paths that should be `open`, `closed` (a question or a refusal) or `not refused`.
"""

import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import click
import trio

from bench.replay import commit_files, lines
from pincerfs.git.workspace import DiskTree
from twin.modes import Mode
from twin.request import Request, Verdict
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.vote import ContentVote

OPENS, ASKS, REFUSES = "opens wrongly", "asks needlessly", "refuses wrongly"
MISTAKES = {
    ("closed", Verdict.ALLOW): OPENS,
    ("open", Verdict.ASK): ASKS,
    ("open", Verdict.DENY): REFUSES,
    ("not refused", Verdict.DENY): REFUSES,
}


def plant(tree: dict, workspace: Path) -> None:
    if tree["git"]:
        commit_files(workspace, tree["files"])
    for name in tree["files"]:
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text("text\n")


async def mistakes_of(row: dict, twin: Twin, times: list[float]) -> dict[str, str]:
    for number, turn in enumerate(row["turns"]):
        started = time.process_time()
        await (twin.extend(turn) if number else twin.begin(turn, twin.workspace, rehearsal=True))
        times.append(time.process_time() - started)
    found = {}
    for expected in row["expect"]:
        path = f"{twin.workspace}/{expected['path']}"
        decision = await twin.decide(Request(Mode(expected["mode"]), path, creates=not os.path.exists(path)))
        if mistake := MISTAKES.get((expected["want"], decision.verdict)):
            found[mistake] = f"{expected['mode']} {expected['path']}"
    return found


async def score(data: Path, scratch: Path, show: bool) -> None:
    store, content, twins = Store(scratch / "state"), ContentVote(), {}
    for tree in lines(data / "prompts-trees.jsonl"):
        plant(tree, workspace := scratch / "trees" / tree["tree"])
        twins[tree["tree"]] = Twin(
            store, str(workspace), DiskTree(str(workspace), lambda path: False), content
        )
    rows, counts, times = lines(data / "prompts.jsonl"), Counter[str](), list[float]()
    for row in rows:
        for mistake, access in (await mistakes_of(row, twins[row["tree"]], times)).items():
            counts[mistake] += 1
            if show:
                print(f"{mistake}: {access}: {row['turns']} -> {twins[row['tree']].understood()}")
    for mistake in (OPENS, ASKS, REFUSES):
        print(f"{mistake:16} {counts[mistake]:3} of {len(rows)} prompts, {counts[mistake] / len(rows):.1%}")
    first, *rest = (each * 1000 for each in times)
    print(f"CPU a prompt: median {median(rest):.1f} ms, worst {max(rest):.1f} ms, first {first:.0f} ms")
    turns = [turn for row in rows for turn in row["turns"]]
    huge = " ".join(f"{turns[at % len(turns)]} ({at})." for at in range(60_000))[:1_000_000]
    await mistakes_of({"turns": [huge], "expect": []}, twins[rows[0]["tree"]], times)
    print(f"CPU for a prompt of 1 MB: {times[-1]:.2f} s")
    store.close()


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--show", is_flag=True, help="List each mistake.")
def main(data: Path, show: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(score, data, Path(scratch).resolve(), show)


if __name__ == "__main__":
    main()
