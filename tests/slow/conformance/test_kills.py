"""SIGKILL of the mount process while it serves writes and a question waits."""

import os
import signal
import sqlite3
import threading
from contextlib import closing, suppress
from itertools import count
from random import Random

import pytest

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import ListPending
from pincerfs.host.xdg import state_folder
from tests.support.world import eventually, made_up_secret

KILLS = int(os.environ.get("PINCERFS_TEST_KILLS", 4))
KILLS_PER_STORE = 20
BLOCK = 4096


def block(kill, number):
    return (b"%d:%d." % (kill, number)).ljust(BLOCK, b"-")


def append(folder, kill, acknowledged):
    with open(folder / f"log{kill}", "ab", buffering=0) as file:
        for number in count():
            file.write(block(kill, number))
            acknowledged.append((f"log{kill}", number * BLOCK, block(kill, number)))


def overwrite(folder, kill, acknowledged):
    with open(folder / "old", "r+b", buffering=0) as file:
        for number in count():
            file.write(block(kill, number))
            acknowledged.append(("old", number * BLOCK, block(kill, number)))


def replace(folder, kill, acknowledged):
    for number in count():
        (folder / "spare").write_bytes(block(kill, number))
        (folder / "spare").rename(folder / f"made{kill}-{number}")
        acknowledged.append((f"made{kill}-{number}", 0, block(kill, number)))


def until_it_dies(work, *arguments):
    with suppress(OSError):
        work(*arguments)


@pytest.mark.parametrize("first", range(0, KILLS, KILLS_PER_STORE))
def test_a_kill_loses_no_write_makes_no_grant_and_spares_the_store(world, first):
    world.repository({"old": b"-" * (64 * BLOCK)}, {".env": made_up_secret()})
    mountpoint = world.root / "mnt"
    mountpoint.mkdir()
    for kill in range(first, min(KILLS, first + KILLS_PER_STORE)):
        world.mountctl("mount", world.workspace, mountpoint, "--ask", "queue")
        [mount], random = live_mounts(), Random(kill)
        # The question is asked anew each time, so the last kill granted nothing.
        reader = world.start("cat", mountpoint / ".env")
        eventually(lambda mount=mount: mount.call(ListPending()))
        acknowledged = {work: [] for work in (append, overwrite, replace)}
        writers = [
            threading.Thread(target=until_it_dies, args=(work, mountpoint, kill, writes))
            for work, writes in acknowledged.items()
        ]
        for writer in writers:
            writer.start()
        enough = random.randrange(1, 150)
        eventually(lambda lists=acknowledged, enough=enough: min(map(len, lists.values())) >= enough)
        assert all(writer.is_alive() for writer in writers)
        os.kill(mount.pid, signal.SIGKILL)
        for writer in writers:
            writer.join()
        eventually(lambda: not live_mounts())

        assert reader.communicate()[0] == ""
        for name, offset, data in (write for writes in acknowledged.values() for write in writes):
            with open(world.workspace / name, "rb") as file:
                assert os.pread(file.fileno(), BLOCK, offset) == data, (kill, name, offset)
        with closing(sqlite3.connect(state_folder() / "store.db")) as sql:
            assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert world.rows("grants") == []
