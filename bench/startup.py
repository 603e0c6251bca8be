"""Start-up: `run -- true` against `srt true`, and the quick commands against `python -c pass`.

Each round runs every command once, so that a busy spell slows them all alike. Medians are printed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.end_to_end.agents.install import install_package
from tests.support.world import World, made_up_secret

ROUNDS = 11
SRT = ("srt", "@anthropic-ai/sandbox-runtime", "0.0.84", "dist/cli.js")
# Command -> what it is measured against, and the target ratio.
TARGETS = {
    "run -- true": ("srt true", 1),
    "run --attach -- true": ("srt true", 1),
    "status": ("python -c pass", 10),
    "task": ("python -c pass", 10),
    "answer": ("python -c pass", 10),
}


def milliseconds(world: World, *command: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=world.env, cwd=world.workspace, capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000


def measure(world: World) -> dict[str, float]:
    srt = str(install_package(*SRT))
    del world.env["PINCERFS_NETWORK"]
    world.env["PATH"] += f":{os.path.dirname(shutil.which('node') or '')}"
    world.repository({f"src/{number}.py": "pass\n" for number in range(200)}, {".env": made_up_secret()})
    times = defaultdict(list)
    for _ in range(ROUNDS):
        times["srt true"].append(milliseconds(world, srt, "true"))
        times["run -- true"].append(milliseconds(world, "mountctl", "run", "--", "true"))
    mountpoint = world.mount("--ask", "queue")
    for _ in range(ROUNDS):
        times["python -c pass"].append(milliseconds(world, sys.executable, "-c", "pass"))
        times["status"].append(milliseconds(world, "mountctl", "status"))
        times["task"].append(milliseconds(world, "mountctl", "task", "fix the failing test"))
        reader = world.start("cat", mountpoint / ".env")
        answer = ("mountctl", "answer", world.question()["id"], "deny", "--for", "once")
        times["answer"].append(milliseconds(world, *answer))
        reader.communicate()
        world.mountctl("forget", "--yes")
    for _ in range(ROUNDS):
        times["run --attach -- true"].append(milliseconds(world, "mountctl", "run", "--attach", "--", "true"))
    return {name: median(each) for name, each in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as root, closing(World(Path(root), Path(root, "cache"))) as world:
        medians = measure(world)
    for name, (peer, target) in TARGETS.items():
        print(
            f"mountctl {name:21} {medians[name]:5.0f} ms   {peer:14} {medians[peer]:4.0f} ms   "
            f"{medians[name] / medians[peer]:.2f}x (target {target}x)"
        )


if __name__ == "__main__":
    main()
