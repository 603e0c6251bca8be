"""Making, removing and moving names where that may have to be held. Folders are always the real ones."""

import errno
import stat
from collections.abc import Callable
from typing import NamedTuple

from pincerfs.gate import autorun
from pincerfs.gate.gate import Gate
from pincerfs.held.configurations import HeldConfigurations
from pincerfs.held.holder import Holder
from pincerfs.held.store import HeldFile
from pincerfs.held.version import ABSENT, Version, version_at
from pincerfs.host import disk
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.node import Node, stale

Cleared = set[tuple[str, Version]]
"""Versions that may arrive at their paths."""


class HeldMove(NamedTuple):
    old: str
    new: str
    is_draft: bool
    """The task made the file, at a name where nothing is held."""
    replaced_settings: Version
    """What the agent saw at `new`, if that is a held git configuration."""


def copy_instead() -> OSError:
    """`mv` and its like then copy and delete, file by file."""
    return OSError(errno.EXDEV, "held files are in the way")


class HeldNames:
    """The caller has the gate's leave for the change itself."""

    def __init__(self, gate: Gate, holder: Holder, node_at: Callable[[str], Node | None]) -> None:
        self._gate = gate
        self._holder = holder
        self._store = holder.store
        self._rule = holder.rule
        self._node_at = node_at
        self._configurations = HeldConfigurations(holder, gate.held)

    def refuse_if_held(self, entry: OpenDirEntry) -> None:
        """For a FIFO or a hard link, which no copy can stand in for."""
        if entry.path in self._store.files:
            raise OSError(errno.EACCES, "a held change is at this name")

    async def must_hold_link(self, entry: OpenDirEntry, link: Version, pid: int) -> bool:
        return entry.path in self._store.files or bool(await self._rule.doubt(entry.path, ABSENT, link, pid))

    def revives_folder(self, entry: OpenDirEntry) -> bool:
        """For `mkdir` where a removal is held. True if the real folder is there to be seen again."""
        real = version_at(entry.path, 0)
        if real.mode and not real.is_folder:
            raise OSError(errno.EACCES, "a file whose removal is held is there; see `mountctl review`")
        self._store.drop(entry.path)
        return real.is_folder

    async def holds_removal(self, entry: OpenDirEntry, node: Node, own: bool, pid: int) -> bool:
        """True if nothing is left for the caller to remove."""
        path, holder = entry.path, self._holder
        if node.kind == stat.S_IFDIR:
            return node.location in self._store.folders and self._holds_folder_removal(entry)
        plain = own and not node.backing and self._gate.authorizer.callers[pid].program != "git"
        if plain or not holder.concerns(path):
            return False
        async with holder.lock:
            if path in self._store.files:
                await holder.place(path, ABSENT, pid)
                await holder.settle(path, None, pid)
                return True
            if reason := await self._removal_doubt(path, pid):
                await holder.place(path, ABSENT, pid, reason)
                return True
        holder.note_removal(path, version_at(path, autorun.LARGEST), pid)
        return False

    def _holds_folder_removal(self, entry: OpenDirEntry) -> bool:
        if not entry.holds_anything():
            for held in self._store.below(entry.path):
                self._store.drop(held.path)  # The user has removed these as well.
            return False
        self._store.put(HeldFile(entry.path, "", version_at(entry.path).digest(), "it holds held files"))
        return True

    async def _removal_doubt(self, path: str, pid: int) -> str:
        if not self._rule.covers(path) or self._gate.facts.own(disk.status_of(path)):
            return ""
        return await self._rule.doubt(path, version_at(path, autorun.LARGEST), ABSENT, pid)

    async def _arrival_doubt(self, old: str, new: str, pid: int, cleared: Cleared) -> str:
        """Returns straight after a look that found nothing new, since bytes can change during a wait."""
        while self._rule.covers(new) and (new, version := version_at(old, autorun.LARGEST)) not in cleared:
            if not _can_be_copied(old):
                await self._gate.names.judge_uncheckable(new, pid)
            elif reason := await self._rule.doubt(new, version_at(new, autorun.LARGEST), version, pid):
                return reason
            cleared.add((new, version))
        return ""

    def may_hold_any(self, old: str, new: str, folder: bool) -> bool:
        if self._rule.covers(new) or self._store.below(old):
            return True
        return folder and any(self._gate.facts.guarded.arrivals(old, new))

    async def must_hold_move(self, old: str, new: str, pid: int, cleared: Cleared) -> bool:
        if old in self._store.files or new in self._store.files:
            return True
        return bool(await self._removal_doubt(old, pid) or await self._arrival_doubt(old, new, pid, cleared))

    async def hold_move(self, old: OpenDirEntry, new: OpenDirEntry, node: Node, pid: int) -> HeldMove:
        """Moves a copy. The caller locks, and then calls `settle_move`."""
        if old.path not in self._store.files and not _can_be_copied(old.path):
            raise copy_instead()
        base = await self._holder.base_of(new.path, pid)
        is_draft = not self._rule.covers(old.path) and self._gate.facts.own(disk.status_of(old.path))
        if not is_draft and old.path not in self._store.files:
            await self._holder.hold(old.path, node, None, pid)
        old.check_unmoved()
        new.check_unmoved()
        earlier = self._store.files.get(new.path)
        replaced = self._store.version(earlier) if earlier and earlier.base_settings else ABSENT
        if is_draft:
            self._holder.hold_copy(old.path, node, new.path, base)
        elif held := self._store.files.get(old.path):
            self._store.move(held, new.path, base)
            self._store.put(held._replace(data="", reason="", moved_to=new.path))
        else:
            raise stale()
        return HeldMove(old.path, new.path, is_draft, replaced)

    async def settle_move(self, move: HeldMove, node: Node, pid: int) -> None:
        """A draft is never held, and goes last: it may be the lock that keeps other writers out."""
        try:
            is_replaced = await self._configurations.unmask(move.new, move.replaced_settings)
            await self._holder.settle(move.new, None if is_replaced else node, pid)
            await self._configurations.let_through(move.new, move.replaced_settings, pid)
        finally:
            if move.is_draft:
                await self._holder.real.set(move.old, ABSENT, pid)
            else:
                await self._holder.settle(move.old, None, pid)

    async def clear_folder_move(self, old: str, new: str, pid: int, cleared: Cleared) -> None:
        """Take out of a folder, and hold, each file that may not arrive with it."""
        if self._store.below(new) or await self._switches_off(old, new, pid):
            raise copy_instead()
        carried_whole = not (self._rule.covers(old) or self._rule.covers(new))
        while fresh := [
            (source, destination, version)
            for source, destination in self._gate.facts.guarded.arrivals(old, new)
            if (destination, version := version_at(source, autorun.LARGEST)) not in cleared
        ]:
            for source, destination, version in fresh:
                if carried_whole and await self._rule.objection(source, version, ABSENT):
                    pass  # The host would run it where it is now.
                elif not _can_be_copied(source):
                    await self._gate.names.judge_uncheckable(destination, pid)
                elif await self._rule.doubt(destination, ABSENT, version, pid):
                    await self._take_out(source, pid)
                    continue
                cleared.add((destination, version))

    async def _take_out(self, path: str, pid: int) -> None:
        async with self._holder.lock:
            if path in self._store.files:
                raise copy_instead()
            await self._holder.hold(path, self._node_at(path), ABSENT, pid)

    async def _switches_off(self, old: str, new: str, pid: int) -> bool:
        """Would moving this folder, say `.husky`, take files from where the host looks for them?"""
        if self._rule.covers(old):
            for path in [path for path, entry in disk.walk(old) if not entry.is_dir(follow_symlinks=False)]:
                if await self._removal_doubt(path, pid):
                    return True
        return False

    async def folder_moved(self, old: str, new: str, pid: int) -> None:
        self._store.relocate(old, new)
        async with self._holder.lock:
            for held in self._store.below(new):
                await self._holder.settle(held.path, self._node_at(held.path) if held.data else None, pid)


def _can_be_copied(path: str) -> bool:
    """Through another hard link, or a FIFO, any bytes could come later."""
    status = disk.status_of(path)
    return status.st_nlink == 1 and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode))
