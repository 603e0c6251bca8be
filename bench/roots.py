"""How long it takes to bring an outside path into a live run: `python -m bench.roots`."""

import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import Pasted, SetTask
from pincerfs.host.xdg import cache_folder
from tests.support.world import World, write_files

ROUNDS = 20
WARM_SECONDS = 3
FILES_IN_A_FOLDER = 2000


def cpu_ms(pid: int) -> int:
    """Of the process and of its children that have ended."""
    return 10 * sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11:15]))


def main() -> None:
    with tempfile.TemporaryDirectory() as root, closing(World(Path(root), cache_folder().parent)) as world:
        world.repository({"a": ""})
        shell = world.start("mountctl", "run", "--", "sh", stdin=subprocess.PIPE)

        def inside(line: str) -> str:
            print(line, file=shell.stdin, flush=True)
            return str(shell.stdout.readline())

        inside("cat a; echo")
        time.sleep(WARM_SECONDS)
        with patch.dict("os.environ", world.env):
            [mount] = live_mounts()
            for way in ("pasted file", "typed folder"):
                times, before = [], cpu_ms(mount.pid)
                for number in range(ROUNDS):
                    folder = world.home / f"{way.split()[0]}-{number}"
                    write_files(folder, {str(name): "" for name in range(FILES_IN_A_FOLDER)})
                    call = Pasted(f"{folder}/0") if "file" in way else SetTask(f"read {folder}", extend=True)
                    started = time.perf_counter()
                    mount.call(call)
                    times.append((time.perf_counter() - started) * 1000)
                    assert inside(f"test -e {folder}/0; echo $?") == "0\n"
                print(
                    f"{way}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms", end="; "
                )
                print(f"CPU {(cpu_ms(mount.pid) - before) / ROUNDS:.0f} ms each")
        shell.communicate()


if __name__ == "__main__":
    main()
