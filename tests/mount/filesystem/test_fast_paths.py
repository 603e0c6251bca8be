"""The two shortcuts that lean on pyfuse3's internals. These fail if a new release moves them."""

import os
import re
import subprocess
import time
from pathlib import Path

from pincerfs.fuse.listing_cache import cache_readdir_bit
from tests.support.world import eventually, made_up_secret


def requests_read(pid):
    return int(re.search(r"syscr: (\d+)", Path(f"/proc/{pid}/task/{pid}/io").read_text())[1])


def test_a_warm_listing_comes_from_the_kernels_cache(world):
    world.write({f"many/{number:0100}": "" for number in range(2000)})
    mounted = world.mount()
    pid = world.rows("status")[0]["pid"]

    def cost_of_listing():
        before = requests_read(pid)
        assert len(os.listdir(mounted / "many")) == 2000
        return requests_read(pid) - before

    cold = cost_of_listing()
    assert cold > 10
    eventually(lambda: cost_of_listing() <= 3)


def test_pyfuse3_waits_through_the_short_loop(world):
    script = """
import os, sys, threading, pyfuse3, trio
from pincerfs.fuse import fast_loop
from pincerfs.fuse import mounting

waits = 0
original = fast_loop._Device.wait_readable
async def counting(self, fd):
    global waits
    waits += 1
    await original(self, fd)
fast_loop._Device.wait_readable = counting

async def main():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(fast_loop.serve_requests)
        await trio.run_process(["sh", "-c", "for i in $(seq 50); do stat -f $0; done; true", sys.argv[1]])
        nursery.cancel_scope.cancel()

mounting.mount(pyfuse3.Operations(), sys.argv[1])
try:
    trio.run(main)
finally:
    pyfuse3.close()
sys.exit(waits < 50)
"""
    (world.root / "mnt").mkdir()
    world.execute("python", "-c", script, world.root / "mnt", check=True)


def test_the_listing_flag_follows_each_libfuse():
    versions = ("3.10.5", "3.14.0", "3.14.1", "3.16.2", "3.17.1-rc0", "3.18.0")
    assert [cache_readdir_bit(each).bit_length() - 1 for each in versions] == [6, 6, 7, 7, 6, 6]


def test_a_run_warms_the_kernel_yet_grants_and_logs_nothing(world):
    secret = made_up_secret()
    world.repository({f"src/{number}.py": f"x = {number}\n" for number in range(300)}, {"notes.txt": secret})
    run = world.start(
        "mountctl", "run", "--", "sh", "-c", "read go; cat src/*.py notes.txt", stdin=subprocess.PIPE
    )
    [status] = eventually(lambda: world.rows("status"))
    probed = []

    def a_page_is_cached():
        """Looking opens the file, so each look takes a new one."""
        probed.append(f"src/{len(probed) + 10}.py")
        time.sleep(0.2)
        return world.execute(
            "fincore", "-no", "PAGES", f"{status['mountpoint']}/{probed[-1]}"
        ).stdout.split() == ["1"]

    eventually(a_page_is_cached, 50)
    assert {row["path"] for row in world.rows("log")} <= set(probed)
    world.write({"src/7.py": "y = 7\n"})
    world.mountctl("deny", "src/8.py")
    out, _ = run.communicate("go\n", timeout=60)
    lines = out.splitlines()
    assert {"y = 7", "x = 9"} <= set(lines)
    assert not {"x = 7", "x = 8", secret.strip()} & set(lines)
