"""The handler that moves names."""

import errno
import os
import stat

import pyfuse3

from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.names import Names
from pincerfs.held.names import Cleared
from pincerfs.host import disk
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.node import Node, stale
from twin.request import Request

Occupant = tuple[Node, os.stat_result]


class Moves(Names):
    @handler
    async def rename(
        self,
        folder: int,
        name: bytes,
        new_folder: int,
        new_name: bytes,
        flags: int,
        ctx: pyfuse3.RequestContext,
    ) -> None:
        if flags & ~(disk.RENAME_NOREPLACE | disk.RENAME_EXCHANGE):
            raise OSError(errno.EINVAL, "a whiteout is a device node")
        with (
            OpenDirEntry(self.node(folder), name) as old,
            OpenDirEntry(self.node(new_folder), new_name) as new,
        ):
            if flags & disk.RENAME_EXCHANGE:
                await self._exchange(old, new, ctx.pid)
            else:
                await self._move(old, new, ctx.pid)

    async def _move(self, old: OpenDirEntry, new: OpenDirEntry, pid: int) -> None:
        gate = self.gate
        node, status = self.occupant(old)
        if self.stands_alone(new):
            self.table.detach(new.folder, new.name)
        target = self.occupant(new) if new.name in new.folder.children else None
        leaving = await gate.names.move(old, node, status, new, target, pid)
        await gate.masks.before_move(leaving, new.path, pid, gate.rehearse)
        takes_over = target is not None and not gate.facts.own(target[1])
        folder = node.kind == stat.S_IFDIR
        if not (folder or self.holder.concerns(new.path) or self.holder.concerns(old.path)):
            await self._move_real(old, new, node, target, leaving, pid, None)
        else:
            await self._move_guarded(old, new, node, target, leaving, pid)
        if takes_over:
            gate.facts.disown(node)  # Renaming onto a file is a write to it, and does not make it the task's.
        gate.names.vacated(old, leaving.own)
        gate.names.moved(new, leaving, replaced=target is not None)

    async def _move_guarded(
        self,
        old: OpenDirEntry,
        new: OpenDirEntry,
        node: Node,
        target: Occupant | None,
        leaving: Request,
        pid: int,
    ) -> None:
        gate, holder, cleared = self.gate, self.holder, Cleared()
        if not await self._must_hold(old, new, node, pid, cleared):
            await self._move_real(old, new, node, target, leaving, pid, cleared)
            if node.kind == stat.S_IFDIR and holder.store.below(old.path):
                await self.held_names.folder_moved(old.path, new.path, pid)
            return
        async with holder.lock:
            gate.provenance.add(gate.names.travelling(leaving, new.path))
            move = await self.held_names.hold_move(old, new, node, pid)
            self.table.detach(new.folder, new.name)
            self.table.detach(old.folder, old.name)
            self.table.attach(node, new.folder, new.name)
            await self.held_names.settle_move(move, node, pid)

    async def _must_hold(
        self, old: OpenDirEntry, new: OpenDirEntry, node: Node, pid: int, cleared: Cleared
    ) -> bool:
        """False comes straight after a look at the bytes, so move them with no wait in between."""
        if node.kind == stat.S_IFDIR:
            await self.held_names.clear_folder_move(old.path, new.path, pid, cleared)
            return False
        return await self.held_names.must_hold_move(old.path, new.path, pid, cleared)

    async def _move_real(
        self,
        old: OpenDirEntry,
        new: OpenDirEntry,
        node: Node,
        target: Occupant | None,
        leaving: Request,
        pid: int,
        cleared: Cleared | None,
    ) -> None:
        gate = self.gate
        if target:
            await gate.saver.removing(new.path, new.fd, os.fsdecode(new.name), pid)
        with self.attempting(new):
            if target and cleared is not None and await self._must_hold(old, new, node, pid, cleared):
                raise stale()  # The bytes changed while the target was saved.
            records = gate.names.travelling(leaving, new.path)
            await gate.saver.moving(old.path, new.path, False, pid)
            gate.provenance.add(records)
            before = self._rename(old, new, 0 if target else disk.RENAME_NOREPLACE)
        if target:
            self.unnamed(new, *target)
        self.table.detach(old.folder, old.name)
        self.watcher.note_own(old.path, None)
        self._arrived(new, node, before)
        gate.provenance.replace([old.path, new.path], node.kind == stat.S_IFDIR, records)

    async def _exchange(self, one: OpenDirEntry, other: OpenDirEntry, pid: int) -> None:
        gate = self.gate
        (node, status), (other_node, other_status) = self.occupant(one), self.occupant(other)
        ways = [
            (await gate.names.move(one, node, status, other, (other_node, other_status), pid), other),
            (await gate.names.move(other, other_node, other_status, one, (node, status), pid), one),
        ]
        for leaving, new in ways:
            if self.held_names.may_hold_any(leaving.path, new.path, leaving.kind == "folder"):
                # As on a filesystem that cannot exchange, so callers go on with plain renames.
                raise OSError(errno.EINVAL, "an exchange cannot be held")
        records = [record for leaving, new in ways for record in gate.names.travelling(leaving, new.path)]
        await gate.saver.moving(one.path, other.path, True, pid)
        with self.attempting(other):
            gate.provenance.add(records)
            self._rename(one, other, disk.RENAME_EXCHANGE)
        self.table.detach(one.folder, one.name)
        self.table.detach(other.folder, other.name)
        self._arrived(other, node, status)
        self._arrived(one, other_node, other_status)
        for leaving, new in ways:
            gate.names.moved(new, leaving, replaced=False)
        gate.provenance.replace([one.path, other.path], True, records)

    def _rename(self, old: OpenDirEntry, new: OpenDirEntry, flags: int) -> os.stat_result:
        old.check_unmoved()
        new.check_unmoved()
        self.direct.refuse_crossing(old.path, new.path)
        _, before = self.occupant(old)
        try:
            disk.rename(old.fd, old.name, new.fd, new.name, flags)
        except FileExistsError:
            raise stale() from None  # The target appeared from outside, and has not been judged.
        return before

    def _arrived(self, entry: OpenDirEntry, node: Node, before: os.stat_result) -> None:
        self.table.attach(node, entry.folder, entry.name)
        after = entry.status()
        self.gate.facts.carry(node, before, after)
        self.done(entry.path, after)
