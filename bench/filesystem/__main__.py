import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click

from bench.filesystem import report, trees
from bench.filesystem.contenders import MOUNT_COMMANDS, PINCERFS, environment, mounted, run
from bench.filesystem.workloads import WORKLOADS, Workload

IDLE_SECONDS = 2


class Bench:
    def __init__(self, root: Path, contenders: list[str], rounds: int) -> None:
        self.root, self.contenders, self.rounds = root, contenders, rounds
        self.env = environment(root)
        self.warm: report.Times = {}
        self.cold: report.Times = {}
        self.footprints: list[str] = []

    def places(self, contender: str, tree: str) -> tuple[Path, Path]:
        scratch = self.root / "scratch" / f"{self.contenders.index(contender)}-{tree}"
        original = self.root / "trees" / tree
        if tree == "large":  # Only read, so one copy serves all.
            return original, scratch
        if not scratch.exists():
            scratch.mkdir(parents=True)
            run(f"cp -a $TREES/{tree} tree && cd tree && sleep 1 && git status", scratch, self.env)
        return scratch / "tree", scratch

    def time_warm(self, tree: str, workloads: list[Workload]) -> None:
        with ExitStack() as mounts:
            folders = {
                name: mounts.enter_context(mounted(name, *self.places(name, tree), self.env))
                for name in self.contenders
            }
            os.sync()
            for workload in workloads:
                samples = defaultdict(list)
                for round in range(2 + (self.rounds if tree != "large" else self.rounds // 2)):
                    # Each contender takes each place in the order, so none always follows the same one.
                    turn = round % len(self.contenders)
                    for name in self.contenders[turn:] + self.contenders[:turn]:
                        samples[name].append(run(workload.script, folders[name], self.env))
                self.warm[workload.name] = {name: median(samples[name][2:]) for name in self.contenders}
                print(f"timed {workload.name}", file=sys.stderr)
            self.footprints.append(self.footprint(tree))

    def time_cold(self, workload: Workload) -> None:
        samples = defaultdict(list)
        for _ in range(1 if workload.tree == "large" else 3):
            for name in self.contenders:
                with mounted(name, *self.places(name, workload.tree), self.env) as folder:
                    samples[name].append(run(workload.script, folder, self.env))
        self.cold[workload.name] = {name: median(times) for name, times in samples.items()}

    def footprint(self, tree: str) -> str:
        folder, _ = self.places(PINCERFS, tree)
        status = subprocess.check_output(["mountctl", "status", "--json", "-w", folder], env=self.env)
        process = Path(f"/proc/{json.loads(status)['pid']}")
        time.sleep(1)
        ticks = [sum(map(int, (process / "stat").read_text().split()[13:15]))]
        time.sleep(IDLE_SECONDS)
        ticks.append(sum(map(int, (process / "stat").read_text().split()[13:15])))
        peak = int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) // 1024
        files = trees.count_files(folder)
        return f"{tree}: {files:,} files, peak {peak} MB, {ticks[1] - ticks[0]} CPU ticks while idle"


@click.command()
@click.option("--folder", type=Path, default=Path.home() / ".cache/pincerfs-bench", show_default=True)
@click.option("--only", default="", help="A regular expression that picks workloads.")
@click.option(
    "--against", multiple=True, type=click.Choice(list(MOUNT_COMMANDS)), help="Beside bindfs; all by default."
)
@click.option("--rounds", default=9, show_default=True)
@click.option("--warm/--no-warm", default=True)
@click.option("--cold/--no-cold", default=True)
@click.option("--plot", type=Path, help="Where to write a PNG of the warm times.")
def main(
    folder: Path, only: str, against: tuple[str, ...], rounds: int, warm: bool, cold: bool, plot: Path | None
) -> None:
    """Time the disk, pincerfs, bindfs and fuse-overlayfs, interleaved, and print Markdown tables."""
    workloads = [workload for workload in WORKLOADS if re.search(only, workload.name)]
    trees.prepare(folder / "trees", large=any(workload.tree == "large" for workload in workloads))
    for leftover in ("scratch", "home/.local"):
        subprocess.run(["rm", "-rf", "--one-file-system", folder / leftover], check=True)
    contenders = [name for name in MOUNT_COMMANDS if not against or name in (*against, PINCERFS, "bindfs")]
    bench = Bench(folder, contenders, rounds)
    if warm:
        for tree in dict.fromkeys(workload.tree for workload in workloads):
            bench.time_warm(tree, [workload for workload in workloads if workload.tree == tree])
        times = {workload.name: bench.warm[workload.name] for workload in workloads}
        print(report.table("Warm, ms", times), *bench.footprints, "", sep="\n", flush=True)
        if plot:
            report.plot(times, plot)
    if cold:
        for workload in workloads:
            bench.time_cold(workload)
        print(report.table("Cold, ms", bench.cold))


if __name__ == "__main__":
    main()
