"""Handlers that make, remove, link and move names."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

import pyfuse3

from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.lookups import Lookups
from pincerfs.host import disk
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.table import Node, stale
from twin.request import Request

Attributes = pyfuse3.EntryAttributes
Context = pyfuse3.RequestContext

UMASK = os.umask(0)
os.umask(UMASK)


def permissions(mode: int) -> int:
    """A set-id bit on a real program would lend the user's rights to whoever runs it."""
    return stat.S_IMODE(mode) & ~(0 if stat.S_ISDIR(mode) else stat.S_ISUID | stat.S_ISGID)


class Names(Lookups):
    @contextmanager
    def making(self, entry: OpenDirEntry) -> Iterator[None]:
        self.gate.journal.creating(entry.path)
        with self.attempting(entry):
            yield

    @contextmanager
    def attempting(self, entry: OpenDirEntry) -> Iterator[None]:
        """The journal has been told of a change here, and must hear if it does not happen."""
        try:
            yield
        except BaseException:
            self.gate.journal.failed(entry.path)
            raise

    def made(self, entry: OpenDirEntry, mode: int, fd: int | None = None) -> tuple[Node, Attributes]:
        if mode & UMASK:
            # The kernel has applied the caller's umask. Ours must not count as well.
            with disk.opened(entry.name, os.O_PATH, entry.fd) as made:
                os.chmod(disk.by_descriptor(made), stat.S_IMODE(os.fstat(made).st_mode) | mode & UMASK)
        status = entry.status() if fd is None else os.fstat(fd)
        self.gate.journal.changed(entry.path, status)
        node, attributes = self.entry(entry.folder, entry.name, status)
        self.gate.names.created(entry, node, status)
        return node, attributes

    @handler
    async def mkdir(self, inode: int, name: bytes, mode: int, ctx: Context) -> Attributes:
        with OpenDirEntry(self.node(inode), name) as entry:
            await self.gate.names.create(entry, stat.S_IFDIR, ctx.pid)
            with self.making(entry):
                os.mkdir(name, stat.S_IMODE(mode), dir_fd=entry.fd)
            node, attributes = self.made(entry, mode)
            self.direct.made(node, entry.path, ctx.pid)
            return attributes

    @handler
    async def mknod(self, inode: int, name: bytes, mode: int, device: int, ctx: Context) -> Attributes:
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise OSError(errno.EPERM, "a device node would be a way around the gate")
        with OpenDirEntry(self.node(inode), name) as entry:
            await self.gate.names.create(entry, stat.S_IFMT(mode), ctx.pid)
            with self.making(entry):
                os.mknod(name, stat.S_IFMT(mode) | permissions(mode), dir_fd=entry.fd)
            return self.made(entry, mode)[1]

    @handler
    async def symlink(self, inode: int, name: bytes, target: bytes, ctx: Context) -> Attributes:
        """Harmless wherever it points: the kernel follows it in the caller's own view."""
        with OpenDirEntry(self.node(inode), name) as entry:
            await self.gate.names.create(entry, stat.S_IFLNK, ctx.pid, target)
            with self.making(entry):
                os.symlink(target, name, dir_fd=entry.fd)
            return self.made(entry, 0)[1]

    @handler
    async def link(self, inode: int, folder: int, name: bytes, ctx: Context) -> Attributes:
        node, gate = self.node(inode), self.gate
        if node.backing:
            raise OSError(errno.EXDEV, "this file is served in place of the real one")
        fd, old, status = self.open_real(node, os.O_PATH, ctx.pid, "link")
        try:
            with OpenDirEntry(self.node(folder), name) as entry:
                records = await gate.names.link(node, os.fsdecode(old), status, entry, ctx.pid)
                gate.provenance.add(records)
                before = os.fstat(fd)
                self.direct.refuse_crossing(os.fsdecode(old), entry.path)
                with self.making(entry):
                    os.link(disk.by_descriptor(fd), name, dst_dir_fd=entry.fd, follow_symlinks=True)
                after = os.fstat(fd)
                gate.journal.changed(entry.path, after)
                gate.facts.carry(node, before, after)
                gate.names.linked(entry)
                return self.entry(entry.folder, name, after)[1]
        finally:
            os.close(fd)

    def _occupant(self, entry: OpenDirEntry) -> tuple[Node, os.stat_result]:
        """What is at a name, provided that it is what the kernel believes."""
        node = entry.folder.children.get(entry.name)
        try:
            status = entry.status()
        except FileNotFoundError:
            raise stale() from None
        if node is None or not (node.backing or self.table.matches(node, status)):
            raise stale()
        return node, status

    @handler
    async def unlink(self, inode: int, name: bytes, ctx: Context) -> None:
        with OpenDirEntry(self.node(inode), name) as entry:
            known = entry.folder.children.get(name)
            if known and known.backing and not entry.exists():
                known.backing.remove()
                self.table.detach(entry.folder, name)
                return
            node, status = self._occupant(entry)
            if node.kind == stat.S_IFDIR and entry.holds_anything():
                # Programs remove folders upwards until one refuses. That is no attempt to delete it.
                raise OSError(errno.ENOTEMPTY, "the folder is not empty")
            request = await self.gate.names.delete(entry, node, status, ctx.pid)
            await self.remove(entry, node, ctx.pid)
            self._unnamed(entry, node, status)
            self.gate.names.deleted(entry, request)

    rmdir = unlink

    async def remove(self, entry: OpenDirEntry, node: Node, pid: int) -> None:
        await self.gate.saver.removing(entry.path, entry.fd, os.fsdecode(entry.name), pid)
        with self.attempting(entry):
            entry.check_unmoved()
            (os.rmdir if node.kind == stat.S_IFDIR else os.unlink)(entry.name, dir_fd=entry.fd)
        self.gate.journal.changed(entry.path, None)

    def _unnamed(self, entry: OpenDirEntry, node: Node, before: os.stat_result) -> None:
        self.table.detach(entry.folder, entry.name)
        after = None
        if node.kind == stat.S_IFDIR:
            self.watcher.unwatch(node)
        elif node.handles:
            after = os.fstat(node.handles[0].fd)
        elif node.parent is not None and node.parent.location:
            after = disk.status_if_present(node.path())
        if after is None:
            self.gate.facts.disown(node)
        else:
            self.gate.facts.carry(node, before, after)

    @handler
    async def rename(
        self, folder: int, name: bytes, new_folder: int, new_name: bytes, flags: int, ctx: Context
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
        node, status = self._occupant(old)
        if (known := new.folder.children.get(new.name)) and known.backing and not new.exists():
            self.table.detach(new.folder, new.name)
        target = self._occupant(new) if new.name in new.folder.children else None
        leaving = await gate.names.move(old, node, status, new, target and target[0], pid)
        takes_over = target is not None and not gate.facts.own(target[1])
        folder, judged = node.kind == stat.S_IFDIR, set[Request]()
        await gate.names.judge_arrivals(old.path, new.path, folder, pid, judged)
        if target:
            await gate.saver.removing(new.path, new.fd, os.fsdecode(new.name), pid)
        with self.attempting(new):
            if target:
                await gate.names.judge_arrivals(old.path, new.path, folder, pid, judged)
            records = gate.names.travelling(leaving, new.path)
            await gate.saver.moving(old.path, new.path, False, pid)
            gate.provenance.add(records)
            before = self._rename(old, new, 0 if target else disk.RENAME_NOREPLACE)
        if target:
            self._unnamed(new, *target)
        self.table.detach(old.folder, old.name)
        self._arrived(new, node, before)
        if takes_over:
            gate.facts.disown(node)  # Renaming onto a file is a write to it, and does not make it the task's.
        gate.names.vacated(old, leaving.own)
        gate.names.moved(new, leaving, replaced=target is not None)
        gate.provenance.replace([old.path, new.path], folder, records)

    async def _exchange(self, one: OpenDirEntry, other: OpenDirEntry, pid: int) -> None:
        gate = self.gate
        (node, status), (other_node, other_status) = self._occupant(one), self._occupant(other)
        ways = [
            (await gate.names.move(one, node, status, other, other_node, pid), other),
            (await gate.names.move(other, other_node, other_status, one, node, pid), one),
        ]
        judged: set[Request] = set()
        while True:
            count = len(judged)
            for leaving, new in ways:
                await gate.names.judge_arrivals(leaving.path, new.path, leaving.kind == "folder", pid, judged)
            if len(judged) == count:
                break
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
        _, before = self._occupant(old)
        try:
            disk.rename(old.fd, old.name, new.fd, new.name, flags)
        except FileExistsError:
            raise stale() from None  # The target appeared from outside, and has not been judged.
        return before

    def _arrived(self, entry: OpenDirEntry, node: Node, before: os.stat_result) -> None:
        self.table.attach(node, entry.folder, entry.name)
        after = entry.status()
        self.gate.facts.carry(node, before, after)
        self.gate.journal.changed(entry.path, after)
