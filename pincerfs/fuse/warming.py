"""Uses the seconds in which an agent starts and its user types to fill the caches of a new mount.

Nothing here is a grant: every open is still judged and logged. The kernel just knows the names by then,
holds the pages, and the scan has been made. Any real request makes this stand back.
"""

import os
import stat
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import perf_counter

import pyfuse3
import trio

from pincerfs.fuse import fast_loop
from pincerfs.fuse.coherence import PROBES
from pincerfs.fuse.handlers.base import Handlers
from pincerfs.fuse.handlers.lookups import cache_is_good
from pincerfs.gate.requests import Tracking
from pincerfs.gate.scanning import note_stamp
from pincerfs.host import disk, programs
from pincerfs.host.itself import python_running
from pincerfs.inodes.node import Node

START_SECONDS = 0.3
"""A command that is over by then has no use for this."""
STAND_BACK_SECONDS = 0.1
SLICE_SECONDS = 0.01
FOLDERS_AT_ONCE = 24
MOST_NODES = 50_000
LARGEST_FILE = 512 << 10
MOST_BYTES = 128 << 20


class Warmer:
    def __init__(
        self, handlers: Handlers, mountpoint: str, tracking: Callable[[], Awaitable[Tracking]]
    ) -> None:
        self._handlers = handlers
        self._gate = handlers.gate
        self._mountpoint = os.fsencode(mountpoint)
        self._tracking = tracking
        self._bytes_left = MOST_BYTES

    async def warm(self, top: str) -> None:
        """What a search would visit comes first. What git ignores is then only listed."""
        await trio.sleep(START_SECONDS)
        await self._until_quiet()
        ignored = (await self._tracking()).disposable
        with (
            suppress(OSError),
            programs.start(
                python_running("pincerfs.fuse.lister"), stdin=programs.PIPE, stdout=programs.PIPE, bufsize=0
            ) as lister,
        ):
            try:
                files, skipped = await self._list(lister, [os.fsencode(top) + b"/"], ignored)
                await self._read(files)
                await self._list(lister, skipped, None)
            finally:
                lister.kill()

    async def _until_quiet(self) -> None:
        while True:
            before = fast_loop.requests_served
            await trio.sleep(0.001)
            if fast_loop.requests_served == before:
                return
            while fast_loop.requests_served != before:
                before = fast_loop.requests_served
                await trio.sleep(STAND_BACK_SECONDS)

    async def _list(
        self, lister: programs.Process, tops: list[bytes], ignored: Callable[[str], bool] | None
    ) -> tuple[list[Node], list[bytes]]:
        """Only a process can make the kernel list a folder. Returns the files found, and the folders left."""
        assert lister.stdin and lister.stdout
        table, folders = self._handlers.table, deque(tops)
        files: list[Node] = []
        skipped: list[bytes] = []
        while folders and len(table.nodes) < MOST_NODES:
            await self._until_quiet()
            batch = [folders.popleft() for _ in range(min(len(folders), FOLDERS_AT_ONCE))]
            shown = [self._mountpoint + b"/" + each[len(table.root.location) :] for each in batch]
            probes = [folder + name for folder in shown for name in PROBES if ignored]
            await _send(lister.stdin.fileno(), b"\0".join(shown + probes) + b"\0\0")
            await trio.lowlevel.wait_readable(lister.stdout)
            if not lister.stdout.read(1):
                break
            for folder in filter(None, (self._handlers.node_at(os.fsdecode(each[:-1])) for each in batch)):
                for name, node in folder.children.items():
                    if node.location and name != b".git":
                        left = ignored and ignored(os.fsdecode(node.location[:-1]))
                        (skipped if left else folders).append(node.location)
                    elif ignored and node.kind == stat.S_IFREG:
                        files.append(node)
        return files, skipped

    async def _read(self, files: list[Node]) -> None:
        slice_ends = 0.0
        for node in files:
            if perf_counter() > slice_ends:
                await self._until_quiet()
                slice_ends = perf_counter() + SLICE_SECONDS
            if self._bytes_left <= 0:
                return
            if not (node.backing or node.handles or node.cached):
                with suppress(OSError):
                    await self._scan_and_store(node)

    async def _scan_and_store(self, node: Node) -> None:
        gate, path = self._gate, os.fsdecode(node.path())
        with disk.opened(path, disk.READING) as fd:
            status = os.fstat(fd)
            stamp = disk.stamp(status)
            if stamp != node.stamp or not 0 < status.st_size <= LARGEST_FILE or status.st_nlink > 1:
                return
            self._bytes_left -= status.st_size
            note_stamp(node, stamp)
            places = (path, *gate.facts.other_places(node, path, status, own=False))
            if await gate.scanner.inspect_head(node, places, fd, status):
                return
            content = os.pread(fd, status.st_size, 0)
            unused = not (node.backing or node.handles) and self._handlers.table.nodes.get(node.id) is node
            # With no handle there is no read in flight, whose lock on a page would stall this call.
            if unused and node.stamp == stamp == disk.stamp(os.fstat(fd)):
                pyfuse3.notify_store(pyfuse3.InodeT(node.id), 0, content)
                cache_is_good(node, status)


async def _send(pipe: int, message: bytes) -> None:
    os.set_blocking(pipe, False)
    while message:
        await trio.lowlevel.wait_writable(pipe)
        message = message[os.write(pipe, message) :]
