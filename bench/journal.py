"""What the undo journal adds to each change, in microseconds: `python -m bench.journal`."""

import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import trio

from pincerfs.journal.recorder import Journal
from pincerfs.journal.storage import JournalStore
from pincerfs.journal.undo.work import JournalledWork

FILES = 10_000
CONTENT = b"x" * 4000
clock = time.perf_counter_ns


async def measure(journal: Journal, folder: str) -> dict[str, list[int]]:
    """Only the hooks are timed, not the system calls between them."""
    costs: dict[str, list[int]] = defaultdict(list)
    folder_fd = os.open(folder, os.O_PATH)

    def done(label: str, before: int, path: str, status: os.stat_result | None) -> None:
        start = clock()
        journal.changed(path, status)
        costs[label].append(before + clock() - start)

    async def write(label: str, path: str, fd: int) -> None:
        start = clock()
        await journal.changing(path, fd, True)
        spent = clock() - start
        os.write(fd, CONTENT)
        done(label, spent, path, os.fstat(fd))

    async def delete(label: str, name: str) -> None:
        start = clock()
        await journal.removing(f"{folder}/{name}", folder_fd, name)
        spent = clock() - start
        os.unlink(name, dir_fd=folder_fd)
        done(label, spent, f"{folder}/{name}", None)

    for number in range(FILES):
        path, start = f"{folder}/own{number}", clock()
        journal.creating(path)
        spent = clock() - start
        fd = os.open(path, os.O_WRONLY | os.O_CREAT)
        done("create a file", spent, path, os.fstat(fd))
        await write("first write to it", path, fd)
        await write("each later write", path, fd)
        os.close(fd)
    for number in range(FILES):
        await delete("delete it", f"own{number}")
    for number in range(FILES):
        fd = os.open(f"{folder}/edited{number}", os.O_WRONLY)
        await write("first write to an old 4 kB file (copy)", f"{folder}/edited{number}", fd)
        os.close(fd)
    for number in range(FILES):
        await delete("delete an old file (link)", f"deleted{number}")
    return costs


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        state, workspace = Path(scratch).resolve() / "state", Path(scratch).resolve() / "work"
        workspace.mkdir()
        for number in range(FILES):
            for kind in ("edited", "deleted"):
                (workspace / f"{kind}{number}").write_bytes(CONTENT)
        journal = Journal(state, str(workspace), 14, 2 << 30)
        journal.begin(1)
        for label, costs in trio.run(measure, journal, str(workspace)).items():
            print(f"{label:42}{statistics.median(costs) / 1000:8.1f} us")
        journal.end()
        start = clock()
        entries = JournalStore(state).entries()
        task = JournalledWork("1", entries, entries)
        print(f"{f'read the log of {3 * FILES:,} files':42}{(clock() - start) / 1e9:8.2f} s")
        start = clock()
        task.undo([], force=False)
        print(f"{f'undo {2 * FILES:,} files':42}{(clock() - start) / 1e9:8.2f} s")


if __name__ == "__main__":
    main()
