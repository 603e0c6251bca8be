import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

import click

from bench.filesystem.contenders import NATIVE, PINCERFS, environment, mounted
from bench.jobs import projects
from bench.jobs.jobs import JOBS, Job
from bench.startup import SRT
from tests.end_to_end.agents.install import install_package

SANDBOX_RUNTIME, OVERLAY = "sandbox-runtime", "fuse-overlayfs"
CONTENDERS = (NATIVE, PINCERFS, SANDBOX_RUNTIME, OVERLAY, "bindfs")
# The clock runs inside, so start-up is left out; `bench startup` times that.
TIMED = """set -e
mkdir -p ~/tmp; export TMPDIR=~/tmp
[ -d ~/caches ] || cp -a $TREES/caches ~/
sleep {pause}
started=$(date +%s%N)
{{ {script}
}} >&2
echo $(($(date +%s%N) - started))"""


class Bench:
    def __init__(self, root: Path, pause: float) -> None:
        self.root, self.pause = root, pause
        self.env = environment(root) | {"PYTHON": os.path.realpath(sys.executable)}
        self.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))

    def seconds(self, job: Job, contender: str) -> float:
        scratch = self.root / "scratch" / f"{contender}-{job.tree}"
        tree = self.root / "trees/large" if job.tree == "large" else scratch / "tree"
        scratch.mkdir(parents=True, exist_ok=True)
        if not tree.exists():
            self.shell(f"cp -a $TREES/{job.tree} tree && cd tree && sleep 1 && git status", scratch)
        if job.tree != "large":
            self.shell("rm -rf .venv dist build target; git clean -fdq", tree)
        if job.tree in ("web", "service"):
            shutil.rmtree(tree / "node_modules", ignore_errors=True)
        os.sync()
        command = ["sh", "-c", TIMED.format(pause=self.pause, script=job.script)]
        if contender == PINCERFS:
            lent = [f"--env={name}" for name in ("TREES", "PYTHON")]
            command = ["mountctl", "run", "--read", self.env["TREES"], *lent, "--", *command]
        elif contender == SANDBOX_RUNTIME:
            settings = scratch / "srt.json"
            files = {"denyRead": [], "allowWrite": [str(tree), self.env["HOME"], "/tmp"], "denyWrite": []}
            network = {"allowedDomains": [], "deniedDomains": []}
            settings.write_text(json.dumps({"filesystem": files, "network": network}))
            command = [str(install_package(*SRT)), "--settings", str(settings), "-c", command[-1]]
        with mounted(NATIVE if contender in CONTENDERS[:3] else contender, tree, scratch, self.env) as folder:
            return int(self.output(command, folder).split()[-1]) / 1e9

    def shell(self, script: str, folder: Path) -> None:
        self.output(["sh", "-ec", script], folder)

    def output(self, command: list[str], folder: Path) -> bytes:
        done = subprocess.run(
            command, cwd=folder, env=self.env, stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode:
            sys.exit(f"failed in {folder}: {command[-1]}\n{os.fsdecode(done.stderr[-2000:])}")
        return done.stdout


@click.command()
@click.option("--folder", type=Path, default=Path.home() / ".cache/pincerfs-bench", show_default=True)
@click.option("--only", default="", help="A regular expression that picks jobs.")
@click.option("--against", multiple=True, type=click.Choice(CONTENDERS[2:]), default=CONTENDERS[2:4])
@click.option("--rounds", default=3, show_default=True, help="After a first, which is shown apart.")
@click.option("--pause", default=3.0, show_default=True, help="Seconds until the agent's first call.")
def main(folder: Path, only: str, against: tuple[str, ...], rounds: int, pause: float) -> None:
    """Time each job on the disk, from a fresh `mountctl run` and on the peers, in turns."""
    jobs = [job for job in JOBS if re.search(only, job.name)]
    projects.prepare(folder / "trees", large=any(job.tree == "large" for job in jobs))
    for leftover in ("scratch", "home/.local"):
        subprocess.run(["rm", "-rf", "--one-file-system", folder / leftover], check=True)
    bench, others = Bench(folder, pause), [PINCERFS, *against]
    print(f"| Job | Disk, s | {' | '.join(others)} | pincerfs, first run ever |")
    print("|---|--:|" + "--:|" * (len(others) + 1))
    means = defaultdict(list)
    for job in jobs:
        samples, names = defaultdict(list), [NATIVE, *others]
        for round in range(rounds + 1):
            turn = round % len(names)
            for name in names[turn:] + names[:turn]:
                bench.pause = pause if name == PINCERFS else 0  # No other does anything meanwhile.
                samples[name].append(bench.seconds(job, name))
        disk = median(samples[NATIVE][1:])
        ratios = [*(median(samples[name][1:]) / disk for name in others), samples[PINCERFS][0] / disk]
        print(f"| {job.name} | {disk:.2f} | {' | '.join(f'{each:.2f}×' for each in ratios)} |", flush=True)
        for column, ratio in enumerate(ratios if job.is_build else ()):
            means[column].append(ratio)
    cells = " | ".join(f"**{geometric_mean(each):.2f}×**" for each in means.values())
    print(f"| **Installs, builds and tests**, geometric mean | | {cells} |")


if __name__ == "__main__":
    main()
