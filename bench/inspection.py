"""`log`, `grants` and `status` over a store of a million decisions, with their output going to a pipe."""

import random
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.startup import milliseconds
from tests.support.world import World
from twin.modes import FILE_MODES, Mode
from twin.rules.rules import StoredRules
from twin.store.connection import Store
from twin.store.log_writer import Row, start_task, write_rows

TASKS = 1000
DECISIONS_PER_TASK = 1000
RULES = 200
ROUNDS = 7
TARGET_MS = 300
COMMANDS = (
    "log",
    "log --json",
    "log -n 40",
    "log --verdict deny",
    "log --by timeout",
    "log --since 1h",
    "log --task 1",
    "log src/7 --mode write",
    "log never/seen",
    "grants",
    "grants --json",
    "status",
)


def fill(store: Store, workspace: str) -> None:
    """A month of work in two workspaces, where one decision in 500 is a refusal."""
    chance = random.Random(0)
    month = 30 * 86_400
    rules = StoredRules(store)
    for number in range(RULES):
        rules.add(f"{workspace}/private/{number}", "deny", FILE_MODES)
    for number in range(TASKS):
        root = workspace if number % 4 < 3 else f"{workspace}-other"
        task = start_task(store, root, f"Fix failing test number {number} in the parser, and tidy up")
        started = time.time() - month * (1 - number / TASKS)
        rows: list[Row] = [
            (
                started + step / 10,
                f"{root}/src/{chance.randrange(100)}/module_{chance.randrange(1000)}.py",
                Mode.WRITE if chance.random() < 0.1 else Mode.READ,
                chance.random() > 0.002,
                "twin",
                "node",
            )
            for step in range(DECISIONS_PER_TASK)
        ]
        write_rows(store, root, task.id, rows, answers=0)


def main() -> None:
    with tempfile.TemporaryDirectory() as root, closing(World(Path(root), Path(root, "cache"))) as world:
        with closing(Store(Path(world.env["XDG_STATE_HOME"], "pincerfs"))) as store:
            fill(store, str(world.workspace))
        decisions = TASKS * DECISIONS_PER_TASK
        print(f"{decisions:,} decisions, {RULES} rules; medians of {ROUNDS}; target {TARGET_MS} ms")
        for command in COMMANDS:
            times = [milliseconds(world, "mountctl", *command.split()) for _ in range(ROUNDS)]
            print(f"mountctl {command:24} {median(times):5.0f} ms")


if __name__ == "__main__":
    main()
