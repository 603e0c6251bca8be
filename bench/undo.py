"""How long `mountctl undo` takes for a prompt that changed 10 files: `python -m bench.undo`."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import SetTask

PROMPTS = 1000
ROUNDS = 7
EDIT = "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >> file$n; done"
KINDS = {
    "edits": EDIT,
    "renames": "for n in 0 1 2 3 4 5 6 7 8 9; do mv file$n moved$n; done",
    "edits and a commit": f'{EDIT}; git commit -qam "more $$"',
}


def sh(script: str, folder: Path) -> None:
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)


def timed(script: str, folder: Path) -> tuple[float, float]:
    """Seconds on the wall, and of processor time."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    sh(script, folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def show(label: str, times: list[tuple[float, float]]) -> None:
    wall, processor = map(statistics.median, zip(*times, strict=True))
    print(f"{label:58}{wall:7.3f} s  ({processor:.3f} s of processor time)", flush=True)


def measure(work: Path, mountpoint: Path) -> None:
    [mount] = live_mounts()
    for earlier in (0, PROMPTS):
        for number in range(earlier):
            mount.call(SetTask(f"prompt {number}", extend=True))
            (mountpoint / "notes" / f"{number % 50}").write_text(f"{number}\n")
        for kind, script in KINDS.items():
            times = []
            for _ in range(ROUNDS):
                mount.call(SetTask("one more", extend=True))
                sh(script, mountpoint)
                times.append(timed("mountctl undo --yes", work))
            show(f"undo {kind}, after {earlier:,} prompts", times)
    show("diff --list", [timed("mountctl diff --list", work)])
    show("undo the whole task", [timed("mountctl undo 1 --yes", work)])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, work, mountpoint = (Path(scratch).resolve() / name for name in ("home", "work", "mnt"))
        for folder in (home, work, work / "notes", mountpoint):
            folder.mkdir()
        for name in ("STATE_HOME", "CONFIG_HOME", "RUNTIME_DIR"):
            os.environ[f"XDG_{name}"] = str(home / name)
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        for number in range(1000):
            (work / f"file{number}").write_text(f"line {number}\n" * 100)
        identity = "git config user.name Bench && git config user.email bench@example.invalid"
        sh(f"git init -q && {identity} && git add -A && git commit -qm start", work)
        sh(f"mountctl allow . && mountctl mount . {mountpoint} --ask never", work)
        try:
            measure(work, mountpoint)
        finally:
            sh(f"mountctl unmount {mountpoint}", work)


if __name__ == "__main__":
    main()
