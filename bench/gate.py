"""What a caller feels of the gate: a first open, a huge file, an interrupted wait. And memory given back."""

import os
import re
import signal
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.support.world import World, eventually, made_up_secret

SMALL_FILES = 500
MANY_FILES = 200_000
CROWD = "import threading\nfor _ in range(1000): threading.Thread(target=open, args=['.env']).start()"


def milliseconds_to_open(path: Path) -> float:
    started = time.perf_counter()
    os.close(os.open(path, os.O_RDONLY))
    return (time.perf_counter() - started) * 1000


def megabytes(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) // 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as root, closing(World(Path(root), Path(root, "cache"))) as world:
        source = Path(__file__).read_text()
        world.repository({f"src/{n}.py": source for n in range(SMALL_FILES)}, {".env": made_up_secret()})
        world.sh("yes 'an ordinary line of a log' | head -c 8M > huge.log && truncate -s 4G huge.log")
        mount = world.mount("--ask", "queue")
        first = median(milliseconds_to_open(mount / f"src/{n}.py") for n in range(SMALL_FILES))
        print(f"first open of a small file, with its lookup and decision: {first:.2f} ms")
        print(f"first open of a 4 GB file: {milliseconds_to_open(mount / 'huge.log'):.0f} ms")

        crowd = world.start(sys.executable, "-c", CROWD, cwd=mount)
        eventually(lambda: world.question()["waiting"] == 1000)
        started = time.perf_counter()
        crowd.send_signal(signal.SIGKILL)
        os.waitpid(crowd.pid, 0)
        print(
            f"a killed process with 1,000 waiting opens is gone after {time.perf_counter() - started:.2f} s"
        )

        for folder in range(MANY_FILES // 100):
            world.write({f"many/{folder}/{n}": "" for n in range(100)})
        pid = world.rows("status")[0]["pid"]
        before = megabytes(pid)
        world.sh("find many -size +1", cwd=mount, check=True)
        known = megabytes(pid)
        (world.workspace / "many").rename(world.root / "away")
        time.sleep(5)
        print(
            f"memory: {before} MB; {known} MB with {MANY_FILES:,} files; {megabytes(pid)} MB once forgotten"
        )
        world.mountctl("unmount", mount)


if __name__ == "__main__":
    main()
