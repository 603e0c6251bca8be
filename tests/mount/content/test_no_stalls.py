"""Events are ordered here, never timed: bench/content measures how soon other calls are answered."""

import os
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tests.support.documents import docx, zipped
from tests.support.world import made_up_secret


def workers_of(world):
    """The scan workers that use this test's cache."""
    mark = os.fsencode(world.env["XDG_CACHE_HOME"])
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            command, folder = (process / "cmdline").read_bytes(), (process / "environ").read_bytes()
        except OSError:
            continue
        if b"pincerfs.scans.worker" in command and mark in command and os.fsencode(world.home) in folder:
            found.append(int(process.name))
    return found


def test_a_scan_that_hangs_or_dies_stops_only_its_own_file(world):
    world.repository({"README.md": "hello\n"})
    for name in ("first.docx", "second.docx", "third.docx"):
        (world.workspace / name).write_bytes(docx(name))
    world.write(
        {"slow.eml": 'Content-Type: text/plain; a="' + ";" * 128_000, "words.txt": "confidential " * 30_000}
    )
    mount = world.mount()
    world.sh("cat first.docx slow.eml words.txt", cwd=mount, check=True)
    [worker] = workers_of(world)
    os.kill(worker, signal.SIGSTOP)
    reader = world.start("cat", mount / "second.docx")
    while "request_wait" not in Path(f"/proc/{reader.pid}/wchan").read_text() and reader.poll() is None:
        time.sleep(0.01)
    world.sh("cat README.md && echo a > new.txt", cwd=mount, check=True)
    assert reader.poll() is None
    os.kill(worker, signal.SIGKILL)
    assert reader.wait() == 1
    world.sh("cat third.docx", cwd=mount, check=True)


def test_a_locked_store_stops_nothing_and_loses_nothing(world):
    world.repository({"README.md": "hello\n"}, {".env": "TOKEN=cat\n"})
    mount = world.mount("--ask", "never")
    with closing(
        sqlite3.connect(Path(world.env["XDG_STATE_HOME"], "pincerfs/store.db"), timeout=30)
    ) as store:
        store.execute("BEGIN IMMEDIATE")
        # Long enough for the log to be due, and far from the 30 s after which a writer gives up.
        work = (
            "mv .env a.txt; for n in 1 2 3 4 5; do cat README.md; echo a > $n; mv $n $n.txt; sleep 0.05; done"
        )
        world.sh(f"timeout 20 sh -c '{work}'", cwd=mount, check=True)
        assert world.rows("pending") == []
        assert world.sh("cat a.txt", cwd=mount).returncode == 1
    assert {"README.md", "5.txt", "a.txt"} <= {row["path"] for row in world.rows("log")}
    assert "cat" not in world.run("cat a.txt").stdout


def test_a_verdict_outlives_the_run_and_never_its_bytes(world):
    world.repository({"README.md": "hello\n"})
    file, secret = world.workspace / "notes.zip", made_up_secret()
    file.write_bytes(zipped({"a.txt": "x" * len(secret)}).ljust(999, b"\0"))
    time.sleep(0.05)  # A verdict is kept only once the clock of file times has moved on.
    world.run("cat notes.zip", check=True)
    mount = world.mount()
    world.sh("cat notes.zip", cwd=mount, check=True)
    assert workers_of(world) == []

    before = file.stat()
    file.write_bytes(zipped({"a.txt": secret}).ljust(999, b"\0"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert world.rows("why", "notes.zip")[0]["verdict"] == "ask"
