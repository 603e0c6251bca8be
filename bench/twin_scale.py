"""How the twin fares as its store and its tree grow.

    python -m bench.twin_scale [--tasks 10000] [--files 200000]

Each task logs 100 accesses, and one in ten has a question. Times are CPU times.
"""

import os
import random
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median

import click
import trio

from pincerfs.git.workspace import DiskTree
from twin.modes import Mode
from twin.prompt.scope import PromptScope
from twin.prompt.terms import gist_of
from twin.request import Request
from twin.store import log_reader
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.vote import ContentVote

WORDS = ["".join(letters) for letters in product("bdfgklmnprtv", "aiou", "bdfgklmnprtv", "aiou")]
FILES_A_FOLDER = 20


def prompt(chance: random.Random) -> str:
    """A few words are common and most are rare, as in real prompts."""
    return " ".join(WORDS[int(len(WORDS) ** chance.random()) - 1] for _ in range(14))


def plant(workspace: Path, count: int) -> list[str]:
    paths = []
    for number in range(count // FILES_A_FOLDER):
        folder = workspace / f"part{number % 20}/group{number % 500}/unit{number}"
        folder.mkdir(parents=True)
        paths += [f"{folder}/file{each}.py" for each in range(FILES_A_FOLDER)]
    for path in paths:
        os.mknod(path)
    (workspace / ".git").mkdir()
    (workspace / ".git/HEAD").touch()
    return paths


async def live(twin: Twin, paths: list[str], chance: random.Random, tasks: int) -> None:
    for number in range(tasks):
        await twin.begin(prompt(chance), twin.workspace)
        for path in chance.choices(paths, k=96):
            twin.record(Request(Mode.READ, path, program="agent"), True, "twin")
        writes = [Request(Mode.WRITE, path) for path in chance.choices(paths[:4000], k=4)]
        if number % 10 == 0:
            twin.teaching.answer(writes[:1], os.path.dirname(writes[0].path), chance.random() < 0.8, "task")
        for request in writes:
            twin.record(request, True, "twin")
    twin.end()


async def milliseconds(action: Callable[[], Awaitable[object]], times: int = 7) -> float:
    taken = []
    for _ in range(times):
        started = time.process_time()
        await action()
        taken.append(time.process_time() - started)
    return median(taken) * 1000


async def measure(store: Store, open_twin: Callable[[], Twin], paths: list[str]) -> dict[str, float]:
    chance, twin = random.Random(1), open_twin()
    workspace = twin.workspace

    async def decide() -> None:
        for path, mode in product(chance.sample(paths[:4000], 500), (Mode.READ, Mode.WRITE)):
            await twin.decide(Request(mode, path))

    async def query(wanted: log_reader.Filter) -> None:
        list(log_reader.entries(store.sql, wanted, newest=50))

    rare = [
        log_reader.Filter(path=f"{workspace}/absent"),
        log_reader.Filter(by="timeout"),
        log_reader.Filter(task_id=1),
    ]
    figures = {
        "commit, first in a process (ms)": await milliseconds(
            lambda: open_twin().begin(prompt(chance), workspace)
        ),
        "commit (ms)": await milliseconds(lambda: twin.begin(prompt(chance), workspace)),
        "decision (us)": await milliseconds(decide),
        "log, slowest filter (ms)": max(
            [await milliseconds(lambda each=each: query(each), 3) for each in rare]
        ),
    }
    twin.end()
    store.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    rows = store.sql.execute("SELECT count(*) FROM log").fetchone()[0]
    return {**figures, "log rows": rows, "store (MB)": store.file.stat().st_size / 2**20}


class Filler(Twin):
    """Stores what a twin stores, and skips the policy, which would be most of this benchmark's time."""

    async def commit(self, prompt: str) -> None:
        gist = gist_of(prompt, self.prf)
        self.policy = replace(self.policy, reading=PromptScope(gists=(gist,)))
        self.memory.start_episode(prompt, gist, frozenset(gist))

    def _recall(self, patterns: object = None) -> None:
        pass


async def compare(tasks: int, files: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = os.path.realpath(scratch) + "/work"
        paths, store = plant(Path(workspace), files), Store(Path(scratch, "state"))
        parts = (store, workspace, DiskTree(workspace, lambda path: False), ContentVote())
        chance, done = random.Random(0), 0
        for total in (tasks // 10, tasks, tasks * 3 // 2):
            await live(Filler(*parts), paths, chance, total - done)
            done = total
            figures = await measure(store, lambda: Twin(*parts), paths)
            print(
                f"{total} tasks: " + "; ".join(f"{name} {value:,.1f}" for name, value in figures.items()),
                flush=True,
            )


@click.command(help=__doc__)
@click.option("--tasks", default=10_000)
@click.option("--files", default=200_000)
def main(tasks: int, files: int) -> None:
    trio.run(compare, tasks, files)


if __name__ == "__main__":
    main()
