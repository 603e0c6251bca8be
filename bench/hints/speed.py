"""How long the whole command `hints ask` takes, outside and inside a sandbox.

python -m bench.hints.speed PROJECT

PROJECT is a source tree, such as Django's. It is copied and made a repository.
"""

import shutil
import statistics
import sys
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

import click

from bench.hints.common import table
from tests.support.world import World

ISSUE = """\
URLField lets a ValueError through

Cleaning a malformed address raises ValueError from URLValidator, where a ValidationError is expected.
Ida Lund noticed it on Monday.
"""
QUESTIONS = "What is wrong?", "Who noticed it?", "Where is the bug?"
REPEATS = 5
# The same timer runs on both sides, so that the sandbox's own start is not counted.
TIMER = """
import json, subprocess, sys, time
for number in range(int(sys.argv[1])):
    start = time.perf_counter()
    reply = subprocess.check_output(["hints", "ask", f"issue{number}.md", sys.argv[2], "--json"])
    print(time.perf_counter() - start)
    assert json.loads(reply)["hint"], reply
"""


def seconds(world: World, prefix: list[str], count: int, question: str) -> list[float]:
    result = world.execute(*prefix, sys.executable, "-c", TIMER, str(count), question, check=True)
    return [float(line) for line in result.stdout.split()]


@click.command()
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(project: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(World(Path(scratch), Path(scratch, "cache"))) as world,
    ):
        shutil.copytree(project, world.workspace, dirs_exist_ok=True)
        issues = {f"issue{number}.md": f"{ISSUE}{number}" for number in range(1 + REPEATS)}
        world.repository({}, issues)
        for name in issues:
            world.mountctl("quarantine", name)
        cache, rows = Path(scratch, "cache/pincerfs"), []
        places = (("outside", []), ("in a sandbox", ["mountctl", "run", "--"]))
        for (place, prefix), question in product(places, QUESTIONS):
            shutil.rmtree(cache, ignore_errors=True)
            [first_ever] = seconds(world, prefix, 1, question)
            shutil.rmtree(cache / "hints", ignore_errors=True)
            first, *later = seconds(world, prefix, 1 + REPEATS, question)
            times = (first_ever, first, statistics.median(later))
            rows.append([place, question, *(f"{time:.2f} s" for time in times)])
        table(["Where", "Question", "all caches empty", "first in a workspace", "once indexed"], *rows)


if __name__ == "__main__":
    main()
