"""Typing latency and output speed, bare and under `mountctl run`, in turns. Speeds are the best round's.

    python -m bench.terminal

The far end is a loop that only reads, so it is faster than any real terminal, and the ratios are worst cases.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.world import World

ROUNDS, KEYS, MEGABYTES = 30, 400, 2
# With a known agent's profile, keys are also rebuilt into lines.
RUN = ("mountctl", "run", "--agent", "claude", "--")
ROW = "The quick brown fox jumps over the lazy dog, and then comes back for more."
ALTERNATE_SCREEN = "\x1b[?1049h"
OUTPUTS = {
    "plain lines": f"{ROW}\n",
    "coloured lines": "".join(f"\x1b[3{n % 8}m{word}\x1b[0m " for n, word in enumerate(ROW.split())) + "\n",
    "full-screen frames": "\x1b[?2026h\x1b[?25l"
    + "".join(f"\x1b[{row};1H\x1b[38;5;{row}m{ROW}\x1b[K" for row in range(1, 25))
    + "\x1b[?25h\x1b[?2026l",
}


@contextmanager
def terminal_of(world: World, command: Sequence[str]) -> Iterator[int]:
    """The master's end, once the command has printed `<`."""
    master, slave = os.openpty()
    streams = {"stdin": slave, "stdout": slave, "stderr": slave}
    process = subprocess.Popen(["setsid", "-c", *command], env=world.env, cwd=world.workspace, **streams)
    read_until(master, b"<")
    time.sleep(1)  # The mount loads its scanner after it starts to serve.
    yield master
    process.terminate()
    process.wait(30)
    os.close(master)
    os.close(slave)


def read_until(master: int, mark: bytes) -> None:
    while mark not in os.read(master, 1 << 16):
        pass


def echo_seconds(world: World, prefix: Sequence[str]) -> list[float]:
    seconds = []
    with terminal_of(world, [*prefix, "sh", "-c", "stty raw -echo; printf '<'; exec cat"]) as master:
        for _ in range(KEYS):
            time.sleep(0.002)
            start = time.perf_counter()
            os.write(master, b"a")
            read_until(master, b"a")
            seconds.append(time.perf_counter() - start)
    return seconds


def output_seconds(world: World, prefix: Sequence[str]) -> list[float]:
    seconds = []
    script = "cat output >/dev/null; printf '<'; while read _; do cat output; printf '<'; done"
    with terminal_of(world, [*prefix, "sh", "-c", script]) as master:
        for _ in range(ROUNDS):
            start = time.perf_counter()
            os.write(master, b"\r")
            read_until(master, b"<")
            seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as root, closing(World(Path(root), Path(root, "cache"))) as world:
        world.repository({})
        world.write({"first": "builds the scanner's cache"})
        world.run("cat first", check=True)
        bare, relayed = (statistics.quantiles(echo_seconds(world, prefix), n=100) for prefix in ((), RUN))
        for name, at in (("median", 49), ("99th percentile", 98)):
            print(f"echo, {name}: bare {bare[at] * 1e3:.2f} ms, under run {relayed[at] * 1e3:.2f} ms")
        for name, unit in OUTPUTS.items():
            start = ALTERNATE_SCREEN if name.startswith("full-screen") else ""
            world.write({"output": start + unit * (MEGABYTES * 10**6 // len(unit))})
            alone, under = (MEGABYTES / min(output_seconds(world, p)) for p in ((), RUN))
            print(f"{name}: bare {alone:.0f} MB/s, under run {under:.0f} MB/s, ratio {under / alone:.2f}")


if __name__ == "__main__":
    main()
