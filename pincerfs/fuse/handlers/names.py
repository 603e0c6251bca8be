"""Handlers that make, remove and link names."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

import pyfuse3

from pincerfs.fuse.handlers.base import handler
from pincerfs.fuse.handlers.lookups import Lookups
from pincerfs.held.version import Version
from pincerfs.host import disk
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.node import Node, stale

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
        self.done(entry.path, status)
        node, attributes = self.entry(entry.folder, entry.name, status)
        self.gate.names.created(entry, node, status)
        return node, attributes

    async def make_held(self, entry: OpenDirEntry, version: Version, pid: int) -> Node:
        """The caller has the holder's lock."""
        await self.holder.place(entry.path, version, pid)
        backing = self.gate.held.backing(self.holder.store.files[entry.path].data)
        return self.backed_entry(entry.folder, entry.name, backing)[0]

    @handler
    async def mkdir(self, inode: int, name: bytes, mode: int, ctx: Context) -> Attributes:
        if ctx.pid == self.repeater.pid:
            return self.helper_answers.made()
        with OpenDirEntry(self.node(inode), name) as entry:
            await self.gate.names.create(entry, stat.S_IFDIR, ctx.pid)
            if entry.path in self.holder.store.files and self.held_names.revives_folder(entry):
                return self.entry(entry.folder, name, entry.status())[1]
            with self.making(entry):
                os.mkdir(name, stat.S_IMODE(mode), dir_fd=entry.fd)
            node, attributes = self.made(entry, mode)
            self.direct.made(node, entry.path, ctx.pid)
            return attributes

    @handler
    async def mknod(self, inode: int, name: bytes, mode: int, device: int, ctx: Context) -> Attributes:
        if ctx.pid == self.repeater.pid:
            return self.helper_answers.made()
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise OSError(errno.EPERM, "a device node would be a way around the gate")
        with OpenDirEntry(self.node(inode), name) as entry:
            await self.gate.names.create(entry, stat.S_IFMT(mode), ctx.pid)
            self.held_names.refuse_if_held(entry)
            with self.making(entry):
                os.mknod(name, stat.S_IFMT(mode) | permissions(mode), dir_fd=entry.fd)
            return self.made(entry, mode)[1]

    @handler
    async def symlink(self, inode: int, name: bytes, target: bytes, ctx: Context) -> Attributes:
        """Harmless wherever it points: the kernel follows it in the caller's own view."""
        if ctx.pid == self.repeater.pid:
            return self.helper_answers.made()
        with OpenDirEntry(self.node(inode), name) as entry:
            await self.gate.names.create(entry, stat.S_IFLNK, ctx.pid, target)
            link = Version(target, stat.S_IFLNK | 0o777)
            if self.holder.concerns(entry.path) and await self.held_names.must_hold_link(
                entry, link, ctx.pid
            ):
                async with self.holder.lock:
                    node = await self.make_held(entry, link, ctx.pid)
                    await self.holder.settle(entry.path, node, ctx.pid)
                return self.attributes(node, self.status(node, ctx.pid))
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
                self.held_names.refuse_if_held(entry)
                gate.provenance.add(records)
                before = os.fstat(fd)
                self.direct.refuse_crossing(os.fsdecode(old), entry.path)
                with self.making(entry):
                    os.link(disk.by_descriptor(fd), name, dst_dir_fd=entry.fd, follow_symlinks=True)
                after = os.fstat(fd)
                self.done(entry.path, after)
                gate.facts.carry(node, before, after)
                gate.names.linked(entry)
                return self.entry(entry.folder, name, after)[1]
        finally:
            os.close(fd)

    def stands_alone(self, entry: OpenDirEntry) -> bool:
        """Does an overlay serve this name, with neither a real file nor a held one behind it?"""
        node = entry.folder.children.get(entry.name)
        return bool(node and node.backing and not node.backing.held and not entry.exists())

    def occupant(self, entry: OpenDirEntry) -> tuple[Node, os.stat_result]:
        """What is at a name, provided that it is what the kernel believes."""
        node = entry.folder.children.get(entry.name)
        if node and node.backing and node.backing.held:
            return node, self.status(node, 0)
        try:
            status = entry.status()
        except FileNotFoundError:
            raise stale() from None
        if node is None or not (node.backing or self.table.matches(node, status)):
            raise stale()
        return node, status

    @handler
    async def unlink(self, inode: int, name: bytes, ctx: Context) -> None:
        if ctx.pid == self.repeater.pid:
            return self.helper_answers.removed(inode, name)
        with OpenDirEntry(self.node(inode), name) as entry:
            if self.stands_alone(entry) and (backing := entry.folder.children[name].backing):
                backing.remove()
                self.table.detach(entry.folder, name)
                return
            node, status = self.occupant(entry)
            if node.kind == stat.S_IFDIR and await self._shows_anything(node, entry, ctx.pid):
                # Programs remove folders upwards until one refuses. That is no attempt to delete it.
                raise OSError(errno.ENOTEMPTY, "the folder is not empty")
            request = await self.gate.names.delete(entry, node, status, ctx.pid)
            if await self.held_names.holds_removal(entry, node, request.own, ctx.pid):
                self.table.detach(entry.folder, name)
                self.watcher.unwatch(node)
                return
            await self.gate.saver.removing(entry.path, entry.fd, os.fsdecode(name), ctx.pid)
            with self.attempting(entry):
                entry.check_unmoved()
                (os.rmdir if node.kind == stat.S_IFDIR else os.unlink)(name, dir_fd=entry.fd)
            self.done(entry.path, None)
            self.unnamed(entry, node, status)
            self.gate.names.deleted(entry, request)

    rmdir = unlink

    async def _shows_anything(self, folder: Node, entry: OpenDirEntry, pid: int) -> bool:
        if not self.gate.held.covers(folder.location):
            return entry.holds_anything()
        with disk.opened(entry.name, os.O_RDONLY | os.O_DIRECTORY, entry.fd) as fd:
            return bool(await self.names_in(folder, fd, pid))

    def unnamed(self, entry: OpenDirEntry, node: Node, before: os.stat_result) -> None:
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
