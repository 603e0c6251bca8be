"""The two shortcuts that lean on pyfuse3's internals. These fail if a new release moves them."""

import os
import re
from pathlib import Path

from tests.support.world import eventually


def requests_read(pid):
    return int(re.search(r"syscr: (\d+)", Path(f"/proc/{pid}/task/{pid}/io").read_text())[1])


def test_a_warm_listing_comes_from_the_kernels_cache(world, mounted):
    world.write({f"many/{number:0100}": "" for number in range(2000)})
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
