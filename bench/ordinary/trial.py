"""One day in a fresh clone, as a new user: outside, inside with nobody to ask, or inside with a user."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.ordinary.day import SECONDS_A_STEP
from tests.end_to_end.agents.network import Island
from tests.support.world import World

# Fixed dates give the same commits on each side.
VARIABLES = {"GIT_AUTHOR_DATE": "@2000000000 +0000", "GIT_COMMITTER_DATE": "@2000000000 +0000", "CI": "1"}
TOOLS = ("git", "node", "go", "cargo")
_RUN = {
    "outside": [],
    "nobody": ["mountctl", "run", "--"],
    "user": ["mountctl", "run", "--ask", "queue", "--"],
}


class Step(NamedTuple):
    status: int
    seconds: float
    digest: str
    last_error: str


@dataclass
class Day:
    start_seconds: float = 0
    steps: dict[str, Step] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    end_state: str = ""


@contextmanager
def cloned(repository: Path, scanner: Path) -> Iterator[World]:
    """`scanner` is a cache that holds the built scanner, and nothing about any history."""
    with tempfile.TemporaryDirectory(prefix="pincerfs-ordinary-") as folder:
        root = Path(folder).resolve()
        shutil.copytree(scanner, root / "cache")
        with closing(World(root, root / "cache")) as world:
            _equip(world)
            world.sh(f"git clone -q --no-local {shlex.quote(str(repository))} .", check=True)
            yield world


def live_day(repository: Path, steps: dict[str, str], side: str, scanner: Path) -> Day:
    with cloned(repository, scanner) as world, closing(Island()) as island:
        del world.env["PINCERFS_NETWORK"]
        day, names = Day(), list(steps)
        online = names[: names.index("download") + 1] if "download" in steps else []
        # A project's scripts and tests may try any host, so they get only a loopback.
        for enter, part in (([], online), (island.enter, names[len(online) :])):
            if part:
                _work(world, day, enter + _RUN[side], {name: steps[name] for name in part}, side == "user")
        if side != "outside":
            denied = world.rows("log", "--verdict", "deny")
            day.refusals = sorted({f"{row['mode']} {row['path']}" for row in denied})
            day.held = [row["path"] for row in world.rows("review")]
        state = "git fsck --connectivity-only 2>&1 | grep -v dangling; git status -s"
        day.end_state = world.sh(state).stdout + world.unexpected_errors()
        return day


def answering(world: World, agent: "subprocess.Popen[str]") -> tuple[str, str, list[str]]:
    """Allows whatever is asked until the agent ends. Returns its two outputs, and the questions."""
    questions: list[str] = []
    while True:
        with suppress(subprocess.TimeoutExpired):
            return *agent.communicate(timeout=3), questions
        for question in world.rows("pending"):
            questions.append(f"{question['mode']} {question['path']}: {question['reason']}")
            world.mountctl("answer", question["id"], "allow", check=False)


def _equip(world: World) -> None:
    folders = [os.path.dirname(path) for path in map(shutil.which, TOOLS) if path]
    world.env["PATH"] = ":".join(dict.fromkeys([*folders, *world.env["PATH"].split(":")]))
    world.env |= {name: value for name, value in os.environ.items() if "CERT" in name or "_CA_" in name}
    world.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))


def _script(steps: dict[str, str]) -> str:
    lines = [f"export {name}={shlex.quote(value)}" for name, value in VARIABLES.items()]
    lines += ["date +%s.%N", "out=$(mktemp) errors=$(mktemp)"]
    for command in steps.values():
        lines += [
            "began=$(date +%s.%N)",
            f"timeout {SECONDS_A_STEP} sh -c {shlex.quote(command)} >$out 2>$errors",
            'echo "$? $began $(date +%s.%N) $(cksum <$out | tr " " -) $(grep -a . $errors | tail -1)"',
        ]
    return "\n".join(lines)


def _work(world: World, day: Day, run: list[str], steps: dict[str, str], with_user: bool) -> None:
    started = time.time()
    agent = world.start(*run, "sh", "-c", _script(steps))
    output, errors, questions = answering(world, agent) if with_user else (*agent.communicate(), [])
    if agent.returncode:
        raise RuntimeError(f"the run ended with status {agent.returncode}:\n{errors}")
    first, *lines = output.split("\n")[:-1]
    day.start_seconds = day.start_seconds or float(first) - started
    day.questions += questions
    day.reasons += [line for line in errors.splitlines() if line.startswith("mountctl: refused")]
    for name, line in zip(steps, lines, strict=True):
        status, began, ended, digest, error = line.split(" ", 4)
        day.steps[name] = Step(int(status), float(ended) - float(began), digest, error)
