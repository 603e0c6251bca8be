"""The gate on names: making, removing, linking and moving them."""

import errno
import os
import stat

from pincerfs.approval.authorizer import Authorizer
from pincerfs.gate.mass_delete import MassDeletes
from pincerfs.gate.provenance import Provenance, Record
from pincerfs.gate.requests import KINDS, Git, RequestBuilder
from pincerfs.host import disk
from pincerfs.host.xdg import ways_to_private_folders
from pincerfs.inodes.entry import OpenDirEntry
from pincerfs.inodes.node import Node
from twin.modes import Mode
from twin.paths import within
from twin.request import Request

MOST_ORIGINS = 16


class NameGate:
    def __init__(
        self,
        authorizer: Authorizer,
        facts: RequestBuilder,
        provenance: Provenance,
        git: Git,
        workspace: str,
        hidden: frozenset[str],
    ) -> None:
        self._authorizer = authorizer
        self._facts = facts
        self._guarded = facts.guarded
        self._provenance = provenance
        self._git = git
        self._mass_deletes = MassDeletes(authorizer, facts, git, workspace)
        self._hidden = hidden
        self._leads_to_hidden = {*hidden, *ways_to_private_folders()}
        self._removed: set[str] = set()

    def end_task(self) -> None:
        for path in self._removed:
            self._provenance.set_made(path, False)
        self._removed.clear()
        self._mass_deletes.end_task()

    def _keep_off_hidden(self, path: str) -> None:
        if path in self._leads_to_hidden:
            raise OSError(errno.EACCES, "pincerfs keeps its own files there")

    async def create(self, entry: OpenDirEntry, kind: int, pid: int, target: bytes = b"") -> bool:
        if kind != stat.S_IFDIR or entry.path in self._hidden:
            self._keep_off_hidden(entry.path)
        request = self._facts.new(entry.path, KINDS.get(kind, "file"), pid)
        if kind not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK) and self._guarded.covers(entry.path):
            request = self._guarded.uncheckable(request)
        once = await self._authorizer.authorize(request, pid)
        await self._git.creating(entry.path, bool(target), pid)
        entry.check_unmoved()
        return once

    def created(self, entry: OpenDirEntry, node: Node, status: os.stat_result) -> None:
        self._facts.claim(node, status)
        self._provenance.replace([entry.path], folder=False)
        self._named(entry, fresh=True)

    def _named(self, entry: OpenDirEntry, fresh: bool) -> None:
        """Note a name as the agent's choice. Putting a fresh file back under its old name is not one."""
        restored = entry.path in self._removed
        self._removed.discard(entry.path)
        if not (fresh and restored) and self._worth_noting(entry):
            self._provenance.set_made(entry.path, True)

    def _worth_noting(self, entry: OpenDirEntry) -> bool:
        return not self._facts.own_folder(entry.folder) and "/.git/" not in entry.path

    async def delete(self, entry: OpenDirEntry, node: Node, status: os.stat_result, pid: int) -> Request:
        request = await self._leave(entry, node, status, pid)
        await self._mass_deletes.count(request, pid)
        return request

    def vacated(self, entry: OpenDirEntry, own: bool) -> None:
        if self._worth_noting(entry):
            if own:
                self._provenance.set_made(entry.path, False)
            else:
                self._removed.add(entry.path)

    def deleted(self, entry: OpenDirEntry, request: Request) -> None:
        # Anybody else's file may come back through `undo`, and must then still have its origin.
        if request.own:
            self._provenance.replace([entry.path], folder=False)
        self.vacated(entry, request.own)

    async def _leave(self, entry: OpenDirEntry, node: Node, status: os.stat_result, pid: int) -> Request:
        self._keep_off_hidden(entry.path)
        request = await self._facts.existing(Mode.DELETE, node, entry.path, status, pid)
        self._mass_deletes.refuse_if_stopped(request, pid)
        await self._authorizer.authorize(request, pid)
        await self._mass_deletes.spare_repository(request, pid)
        return request

    async def link(
        self, node: Node, old: str, status: os.stat_result, entry: OpenDirEntry, pid: int
    ) -> list[Record]:
        """Returns what provenance must hold before the link is made."""
        self._keep_off_hidden(entry.path)
        source = await self._facts.existing(Mode.READ, node, old, status, pid)
        if not source.own and self._git.holds_history(old):
            # A link would tie two repositories' histories together. `git clone` copies instead.
            raise OSError(errno.EXDEV, "git's history cannot be linked")
        places = (old, *source.origins)
        plain = source.own and not any(self._guarded.covers(place) or self._ruled(place) for place in places)
        request = self._facts.new(entry.path, source.kind, pid, () if plain else places)
        if self._guarded.covers(entry.path):
            request = self._guarded.uncheckable(request)
        await self._authorizer.authorize(request, pid)
        await self._git.linking(old, entry.path)
        entry.check_unmoved()
        records = self._provenance.carried(old, entry.path, folder=False)
        if plain and not self._guarded.covers(entry.path):
            return records
        return [*records, *(Record(entry.path, place) for place in places), Record(old, entry.path)]

    def linked(self, entry: OpenDirEntry) -> None:
        self._named(entry, fresh=False)

    def _ruled(self, path: str) -> bool:
        return any(within(path, ruled) or within(ruled, path) for ruled in self._facts.ruled_paths())

    async def move(
        self,
        old: OpenDirEntry,
        node: Node,
        status: os.stat_result,
        new: OpenDirEntry,
        replaced: tuple[Node, os.stat_result] | None,
        pid: int,
    ) -> Request:
        """A move is a delete here and a write there. Returns the delete."""
        self._keep_off_hidden(new.path)
        leaving = await self._leave(old, node, status, pid)
        if replaced is None:
            arriving = self._facts.new(new.path, leaving.kind, pid)
        else:
            arriving = await self._facts.existing(Mode.WRITE, replaced[0], new.path, replaced[1], pid)
        await self._authorizer.authorize(arriving, pid)
        if leaving.kind == "folder":
            await self._move_ruled_contents(old.path, new.path, pid)
        return leaving

    async def _move_ruled_contents(self, old: str, new: str, pid: int) -> None:
        """Moving a folder may not take away, or put in place, what a rule inside it protects."""
        program = self._authorizer.callers[pid].program
        for ruled in self._facts.ruled_paths():
            for top, mode in ((old, Mode.DELETE), (new, Mode.WRITE)):
                if ruled != top and within(ruled, top) and disk.status_if_present(old + ruled[len(top) :]):
                    await self._authorizer.authorize(Request(mode, ruled, program=program), pid)

    async def judge_uncheckable(self, new: str, pid: int) -> None:
        """A file that a move brings to a guarded path, and that no copy can stand in for."""
        request = self._guarded.uncheckable(self._facts.new(new, "file", pid))
        decision = await self._authorizer.decide(request)
        # The move itself has been granted; only the bytes are in question.
        if decision.votes is None or decision.votes.content.stance != "allow":
            await self._authorizer.authorize(request, pid, decision)

    def travelling(self, leaving: Request, new: str) -> list[Record]:
        """What provenance must hold before the move."""
        old, folder = leaving.path, leaving.kind == "folder"
        records = self._provenance.carried(old, new, folder)
        # Where the task kept its own files says nothing about them. Its folder may hold anybody's, though.
        own = leaving.own and (not folder or self._facts.own_throughout(old))
        if self._ruled(old) or (not own and len(leaving.origins) < MOST_ORIGINS):
            records.append(Record(new, old))
        return records

    def moved(self, new: OpenDirEntry, leaving: Request, replaced: bool) -> None:
        if not replaced or leaving.kind == "folder":
            self._named(new, fresh=leaving.own and leaving.kind != "folder")
