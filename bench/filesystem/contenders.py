"""The filesystems that are timed, each on its own copy of a tree."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NATIVE, PINCERFS, BINDFS = "native", "pincerfs", "bindfs"
_CACHED = "kernel_cache,entry_timeout=3600,attr_timeout=3600,negative_timeout=3600"

# pincerfs runs as a user gets it: gate, log, journal and coherence on, and no rule.
MOUNT_COMMANDS = {
    NATIVE: "",
    PINCERFS: "mountctl mount {tree} {mount} --ask never",
    BINDFS: "bindfs --no-allow-other {tree} {mount}",
    "bindfs, cached": f"bindfs --no-allow-other -o {_CACHED} {{tree}} {{mount}}",
    "fuse-overlayfs": "cd {scratch} && fuse-overlayfs -o lowerdir=lower,upperdir={tree},workdir=work {mount}",
}
PEERS = [name for name in MOUNT_COMMANDS if name not in (NATIVE, PINCERFS)]


def environment(root: Path) -> dict[str, str]:
    home = root / "home"
    home.mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "PYTHON": sys.executable,
        "TREES": str(root / "trees"),
    }


def run(script: str, folder: Path, env: dict[str, str]) -> float:
    """Seconds that the script took. One that fails stops the benchmark."""
    started = time.perf_counter()
    command = ["sh", "-ec", script]
    result = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        sys.exit(
            f"failed in {folder}: {script}\n{os.fsdecode(result.stdout[-2000:] + result.stderr[-2000:])}"
        )
    return time.perf_counter() - started


@contextmanager
def mounted(contender: str, tree: Path, scratch: Path, env: dict[str, str]) -> Iterator[Path]:
    if contender == NATIVE:
        yield tree
        return
    mount = scratch / "mount"
    for folder in (mount, scratch / "lower", scratch / "work"):
        folder.mkdir(parents=True, exist_ok=True)
    places = {"tree": tree, "mount": mount, "scratch": scratch}
    run(
        MOUNT_COMMANDS[contender].format_map({key: shlex.quote(str(path)) for key, path in places.items()}),
        scratch,
        env,
    )
    try:
        yield mount
    finally:
        run("mountctl unmount mount" if contender == PINCERFS else "fusermount3 -uz mount", scratch, env)
