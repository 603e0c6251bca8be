"""How long other calls take on a real mount while one hard file is scanned, or the store is locked.

python -m bench.content.stalls

The other call is the first open and read of a small source file, one after another.
"""

import gzip
import random
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from pincerfs.host.xdg import cache_folder
from tests.support.documents import database, docx, pdf, sheet, tarred
from tests.support.world import World

SMALL_FILES = 12_000
PAUSE = 0.004


def hard_files() -> dict[str, bytes]:
    rows = [["name", "ssn", "city"], *[["Ann", "", "Oslo"]] * 50_000]
    return {
        "header.eml": b'Content-Type: text/plain; a="' + b";" * 128_000,
        "confidential.txt": b"confidential " * 240_000,
        "passwords.yaml": b"password: aaaaaaaaaa\n" * 10_000,
        "fields.yaml": b"- name: token\n  value: aaaaaaaaaa\n" * 10_000,
        "rows.csv": b"password,aaaaaaaaaa\n" * 10_000,
        "random.bin": random.randbytes(30 << 20),
        "bomb.gz": gzip.compress(bytes(1 << 20)) * 2000,
        "many.tgz": gzip.compress(tarred({f"{number}.py": b"pass\n" for number in range(10_000)})),
        "page.html": b"<td><b>a" * 400_000,
        "people.csv": "\n".join(map(",".join, rows)).encode(),
        "people.xlsx": sheet(rows),
        "people.db": database(rows),
        "long.docx": docx("word " * 1_000_000),
        "scan.pdf": pdf("Minutes", random.randbytes(20 << 20)),
    }


def queued(threads: list[Path]) -> float:
    """Seconds that these threads have spent waiting for a processor."""
    return sum(int((thread / "schedstat").read_text().split()[1]) for thread in threads) / 1e9


def report(label: str, small: Iterator[Path], threads: list[Path], busy: Callable[[], bool]) -> None:
    began, waits, own = time.perf_counter(), [], []
    while busy() or not waits:
        before, start = queued(threads), time.perf_counter()
        next(small).read_bytes()
        waits.append(time.perf_counter() - start)
        own.append(max(waits[-1] - (queued(threads) - before), 0))
        time.sleep(PAUSE)
    slowest = f"{max(waits) * 1e3:.0f} ms, or {max(own) * 1e3:.0f} ms less waits for a processor"
    print(f"{label:18} {time.perf_counter() - began:5.1f} s; slowest of {len(waits)} others: {slowest}")


def lasting(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(World(Path(folder), cache_folder().parent)) as world,
    ):
        names = [f"src/{number // 100}/{number}.py" for number in range(SMALL_FILES)]
        world.repository({"README.md": "hello\n"}, dict.fromkeys(names, "pass\n"))
        for name, data in (hard := hard_files()).items():
            (world.workspace / name).write_bytes(data)
        mount = world.mount("--ask", "never")
        small = (mount / name for name in names * 10)
        threads = [Path("/proc/self"), Path(f"/proc/{world.rows('status')[0]['pid']}")]
        report("nothing", small, threads, lasting(2))
        for name in hard:
            reader = world.start("sh", "-c", f"cat {mount}/{name} > /dev/null")
            report(name, small, threads, lambda reader=reader: reader.poll() is None)
        with closing(sqlite3.connect(Path(world.env["XDG_STATE_HOME"], "pincerfs/store.db"))) as store:
            store.execute("BEGIN IMMEDIATE")
            world.start("mv", mount / "README.md", mount / "moved.md")
            report("a locked store", small, threads, lasting(6))


if __name__ == "__main__":
    main()
