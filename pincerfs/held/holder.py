"""Moves a file between the disk and the held store.

A change is judged before it reaches a real file. One in doubt makes the file held, and is made to the held
copy. After each change to a held copy the whole of it is judged again, and goes through if no doubt is left.
"""

import os
import stat
from collections.abc import Callable

import trio

from pincerfs.approval.refused import Refused
from pincerfs.gate import autorun
from pincerfs.gate.gate import Gate
from pincerfs.git.callers import is_git, restores_history
from pincerfs.held.merging.git_settings import is_git_configuration
from pincerfs.held.real_files import Done, RealFiles
from pincerfs.held.store import HeldFile
from pincerfs.held.swapping import Swapper
from pincerfs.held.version import ABSENT, Version, version_at, version_behind
from pincerfs.host import disk
from pincerfs.inodes.node import Handle, Node, stale
from pincerfs.inodes.table import NodeTable
from twin.modes import Mode

Edit = Callable[[Version], Version]

_IN_CONFLICT = "the real file has changed since this one was held"


class Holder:
    def __init__(self, gate: Gate, table: NodeTable, done: Done) -> None:
        self.lock = trio.Lock()
        """Taken by whoever calls `hold`, `place` or `settle`."""
        self.store = gate.held.store
        self.rule = gate.hold_rule
        self.real = RealFiles(gate, done)
        self._gate = gate
        self._table = table
        self._swap = Swapper(table, gate.facts).swap
        self._removed: dict[str, tuple[int, Version]] = {}

    def concerns(self, path: str) -> bool:
        """May a change here have to be held?"""
        if not self.rule.covers(path):
            return False
        if self.store.changed_elsewhere() and path in self._gate.held.refresh():
            raise stale()
        return True

    def note_removal(self, path: str, version: Version, pid: int) -> None:
        """git replaces a file by removing it first. If what follows is held, the file must come back."""
        self._removed = {other: entry for other, entry in self._removed.items() if entry[0] == pid}
        if len(version.content) <= autorun.LARGEST and restores_history(pid):
            self._removed[path] = pid, version

    def removed_by(self, path: str, pid: int) -> Version:
        remover, version = self._removed.pop(path, (0, ABSENT))
        return version if remover == pid else ABSENT

    def created(self, handle: Handle) -> None:
        handle.original = self.removed_by(os.fsdecode(handle.path), handle.pid)
        handle.left = disk.stamp(os.fstat(handle.fd))
        if handle.original.mode:
            self._gate.facts.disown(handle.node)  # A checkout does not make the user's file the task's.

    def keep_masks_from_git(self, node: Node, pid: int) -> None:
        path = os.fsdecode(node.path())
        if path in self.store.masked and is_git(pid) and not is_git_configuration(path):
            raise Refused("git would record the masked values")

    async def divert(self, handle: Handle, edit: Edit) -> None:
        """Before a change through `handle`: hold its file if the change is in doubt."""
        async with self.lock:
            node, status = handle.node, os.fstat(handle.fd)
            if handle.held or not (status.st_nlink and stat.S_ISREG(status.st_mode)):
                return
            path, present = os.fsdecode(handle.path), version_behind(handle.fd, autorun.LARGEST)
            if handle.original is None or disk.stamp(status) != handle.left:
                placeholder = not present.content and self._gate.facts.own(status)
                handle.original = ABSENT if placeholder else present
            new = edit(present)
            if status.st_nlink > 1 or node.parent is None:
                await self._ask_instead(handle, status, handle.original, new)
            elif present.content and not new.content:
                # An editor empties a file before it writes. What comes next decides.
                await self.hold(path, node, handle.original, handle.pid)
            elif reason := await self.rule.doubt(path, handle.original, new, handle.pid):
                await self.hold(path, node, handle.original, handle.pid, reason)

    async def _ask_instead(self, handle: Handle, status: os.stat_result, old: Version, new: Version) -> None:
        """A copy cannot stand in for a file that has several names."""
        gate = self._gate
        request = await gate.facts.existing(
            Mode.WRITE, handle.node, os.fsdecode(handle.path), status, handle.pid
        )
        for place in (request.path, *request.origins):
            if reason := await self.rule.doubt(place, old, new, handle.pid):
                try:
                    await gate.files.settle(handle, request._replace(objection=reason))
                except Refused:
                    if old.content and handle.node.parent and version_behind(handle.fd) != old:
                        await self.real.set(request.path, old, handle.pid)
                    raise
                return

    async def hold(
        self, path: str, node: Node | None, original: Version | None, pid: int, why: str = ""
    ) -> None:
        """The agent goes on with a copy of the real file, which is put back to `original` if that differs."""
        if self.concerns(path) and path in self.store.files:
            raise stale()
        status, present = self._look_at(path, node)
        if original is None or len(original.content) > autorun.LARGEST:
            original = present  # Of a larger file only the head was read, and no change has reached it.
        data = self.store.add_data(present)
        self.store.put(
            HeldFile(path, data, original.digest(), why, base_settings=os.fsdecode(original.content))
        )
        if node:
            self._swap(node, status, self._gate.held.backing(data))
        if original != present:
            await self.real.set(path, original, pid)

    def hold_copy(self, draft: str, node: Node, path: str, base: str) -> None:
        """The node of a real file goes on as the agent's version of `path`."""
        status, present = self._look_at(draft, node)
        data = self.store.add_data(present)
        self.store.put(HeldFile(path, data, base))
        self._swap(node, status, self._gate.held.backing(data))

    def _look_at(self, path: str, node: Node | None) -> tuple[os.stat_result, Version]:
        with disk.opened(path, os.O_PATH) as fd:
            status, present = os.fstat(fd), version_behind(fd)
        if node and (node.path() != os.fsencode(path) or not self._table.matches(node, status)):
            raise stale()
        return status, present

    async def place(self, path: str, version: Version, pid: int, why: str = "") -> None:
        """Hold a version, or a removal, at a path whose node the caller is about to replace."""
        base = await self.base_of(path, pid)
        self.store.put(HeldFile(path, self.store.add_data(version) if version.mode else "", base, why))

    async def base_of(self, path: str, pid: int) -> str:
        if held := self.store.files.get(path):
            return held.base
        if (removed := self.removed_by(path, pid)).mode and not disk.status_if_present(path):
            await self.real.set(path, removed, pid)
        return version_at(path).digest()

    async def after_change(self, handle: Handle, last: bool = False) -> None:
        async with self.lock:
            node = handle.node
            if not handle.held or node.parent is None:
                return
            path = os.fsdecode(node.path())
            held = self.store.files.get(path)
            if held is None or node.backing != self._gate.held.backing(held.data):
                # It was reviewed while this program had it open.
                status = os.fstat(handle.fd)
                await self.place(path, version_behind(handle.fd), handle.pid)
                self._swap(node, status, self._gate.held.backing(self.store.files[path].data))
            self.store.touch(path)
            # A large file is in doubt for its size, and reading it again at each write would take long.
            if last or not (held and held.reason and os.fstat(handle.fd).st_size > autorun.LARGEST):
                await self.settle(path, node, handle.pid)

    async def after_close(self, handle: Handle) -> None:
        """A file that was left empty, or is large, has not been judged yet."""
        if not (handle.held and handle.left and handle.node.backing == handle.backing):
            return
        if not 0 < os.fstat(handle.fd).st_size <= autorun.LARGEST:
            await self.after_change(handle, last=True)

    async def settle(self, path: str, node: Node | None, pid: int) -> None:
        """Judge what is held at `path`, and let it through if there is no doubt."""
        while held := self.store.files.get(path):
            version = self.store.version(held)
            real = version_at(path)
            if reason := await self._doubt(held, real, version, pid):
                if reason != held.reason and self.store.files.get(path) == held:
                    self.store.put(held._replace(reason=reason))
                return
            if await self._let_through(held, version, real, node, pid):
                return

    async def _doubt(self, held: HeldFile, real: Version, version: Version, pid: int) -> str:
        if version == real:
            return ""
        if real.is_folder:
            return held.reason or "a folder with held changes is there"
        if real.digest() not in (held.base, version.digest()):
            return held.reason or _IN_CONFLICT
        if real.mode and not version.mode and self._gate.facts.own(disk.status_of(held.path)):
            return ""
        return await self.rule.doubt(held.path, real, version, pid)

    async def _let_through(
        self, held: HeldFile, version: Version, real: Version, node: Node | None, pid: int
    ) -> bool:
        """False if either file changed while the two were judged."""
        path = held.path
        if (self.store.files.get(path), self.store.version(held), version_at(path)) != (held, version, real):
            return False
        may_own = not real.mode or self._gate.facts.own(disk.status_of(path))
        if version != real:
            await self.real.set(path, version, pid)
            if real.mode and not version.mode:
                self.note_removal(path, real, pid)
            if self.store.version(held) != version:
                self.store.put(held._replace(base=version.digest()))
                return False
        if node and held.data:
            before = disk.status_of(self.store.data_path(held.data))
            self._swap(node, before, None, may_own)
            for handle in node.handles:
                handle.original, handle.left = real, disk.stamp(os.fstat(handle.fd))
        self.store.drop(path)
        if not node:
            self._gate.held.outdated(path)
        return True
