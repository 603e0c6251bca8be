"""Has the helper repeat outside changes, one call at a time."""

import json
import logging
import os
import stat
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import pyfuse3
import trio

from pincerfs.host import disk, programs
from pincerfs.host.itself import python_running
from pincerfs.inodes.node import Node

log = logging.getLogger("pincerfs")

MOST_WAITING = 20_000
_MOST_SEARCHED = 100
_MOST_TRIES = 4
_RETRY_SECONDS = 0.02
_LONGEST_WAIT_SECONDS = 2

Action = Literal["create", "modify", "remove"]


@dataclass
class Repetition:
    folder: Node
    name: bytes
    action: Action
    mode: int
    removed: Node | None = None
    """The file that had the name, on which a program may be watching."""
    looked_up: bool = False
    met_a_reader: bool = False
    tries: int = 1


class Repeater:
    def __init__(self) -> None:
        self.pid = -1
        """The helper's. It is never reaped while the mount lives, so no other process can get it."""
        self.current: Repetition | None = None
        self.removing = b""
        """A name that the kernel must not cache, or it would not ask us for the helper."""
        self.writing: Node | None = None
        self._finished = trio.Event()
        self._waiting: deque[Repetition] = deque(maxlen=MOST_WAITING)
        # These go first, since a removed file's number is soon another's.
        self._removals: deque[Repetition] = deque(maxlen=MOST_WAITING)
        self._added = trio.Event()

    def add(self, repetition: Repetition) -> None:
        (self._removals if repetition.action == "remove" else self._waiting).append(repetition)
        self._added.set()

    async def finished_with(self, node: Node) -> None:
        with trio.move_on_after(_LONGEST_WAIT_SECONDS):
            while self.writing is node:
                await self._finished.wait()

    def names_of(self, removed: Node) -> list[tuple[Node, bytes]]:
        pending = (*islice(self._removals, _MOST_SEARCHED), self.current)
        return [(each.folder, each.name) for each in pending if each and each.removed is removed]

    async def run(self, mountpoint: str) -> None:
        await self._added.wait()
        command = python_running("pincerfs.fuse.events.helper")
        try:
            helper = programs.start(
                command, stdin=programs.PIPE, stdout=programs.PIPE, start_new_session=True
            )
        except OSError as error:
            log.error("watchers inside will not hear of changes made outside: %s", error)
            return
        assert helper.stdin and helper.stdout
        self.pid = helper.pid
        calls, replies = (
            trio.lowlevel.FdStream(os.dup(end.fileno())) for end in (helper.stdin, helper.stdout)
        )
        try:
            with suppress(trio.BrokenResourceError):
                while True:
                    await self._added.wait()
                    self._added = trio.Event()
                    while queue := self._removals or self._waiting:
                        await self._repeat(queue.popleft(), mountpoint, calls, replies)
            await trio.sleep_forever()
        finally:
            helper.kill()

    async def _repeat(
        self, each: Repetition, mountpoint: str, calls: trio.abc.SendStream, replies: trio.abc.ReceiveStream
    ) -> None:
        folder = _path_in_mount(each.folder)
        known = each.name in each.folder.children
        # Dropping a live folder's name would cut off whoever works in it.
        if folder is None or (known and stat.S_ISDIR(each.mode) and each.action == "remove"):
            return
        if each.action == "modify":
            with suppress(OSError):
                each.mode = disk.status_of(
                    each.folder.location + each.name
                ).st_mode  # It may be a program by now.
        self.current = each
        try:
            if each.action == "remove":
                self.removing = each.name
                await trio.to_thread.run_sync(_drop_name, each.folder.id, each.name, abandon_on_cancel=True)
            call = (mountpoint, os.fsdecode(folder), os.fsdecode(each.name), each.action, each.mode)
            await calls.send_all(json.dumps(call).encode() + b"\n")
            await replies.receive_some(1)
        finally:
            self.current, self.removing, self.writing = None, b"", None
            self._finished.set()
            self._finished = trio.Event()
        if each.met_a_reader and each.tries < _MOST_TRIES:
            self.add(replace(each, met_a_reader=False, tries=each.tries + 1))
            await trio.sleep(0 if len(self._waiting) > 1 else _RETRY_SECONDS)


def _drop_name(folder: int, name: bytes) -> None:
    with suppress(OSError):
        pyfuse3.invalidate_entry(pyfuse3.InodeT(folder), pyfuse3.FileNameT(name))


def _path_in_mount(folder: Node) -> bytes | None:
    if not folder.location:
        return None
    names = [folder.name]
    while folder.parent:
        folder = folder.parent
        names.append(folder.name)
    return b"/".join([b".", *reversed(names)])
