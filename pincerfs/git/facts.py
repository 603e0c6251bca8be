"""What the gate asks about git, and what git's parts need to hear from the gate."""

import errno
import logging
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import trio

from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import READ_TO_DELETE
from pincerfs.git.branches.watch import BranchWatch, may_be_ref
from pincerfs.git.callers import git_command, is_git
from pincerfs.git.closed.checkouts import CutShortCheckouts
from pincerfs.git.closed.files import Closed, ClosedFiles
from pincerfs.git.closed.overlay import LeftAlone
from pincerfs.git.closed.roll_back import RollBack
from pincerfs.git.dirs import history_of, is_packed
from pincerfs.git.history.as_loose import PackedAsLoose
from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.history.repacking import KeptFromRepack
from pincerfs.git.tracking import Snapshot, snapshot
from pincerfs.held.version import Version
from pincerfs.inodes.node import Handle
from twin.modes import Mode
from twin.request import Request
from twin.store.connection import Store
from twin.votes.content.vote import ContentVote

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

log = logging.getLogger("pincerfs")

_OBJECT_FOLDER = re.compile(r"(?s)(.*)/objects(?:/(?:[0-9a-f]{2}|pack)(?:/(?!tmp_|\.tmp-)[^/]+)?)?\Z")


class GitFacts:
    def __init__(self, store: Store, outside: Sequence[str]) -> None:
        self._store = store
        self._outside = tuple(outside)
        self._borrowed = tuple(f"{folder}/" for folder in outside if folder.endswith("/objects"))
        self.start_task()
        self._taking = trio.Lock()

    def serve(self, gate: "Gate", content: ContentVote) -> None:
        """The gate and these parts need each other, so this follows its construction."""
        self._gate = gate
        self._branches = BranchWatch(gate, self._store, self.tracking)
        self._files = ClosedFiles(gate)
        self._checkouts = CutShortCheckouts(gate)
        self._roll_back = RollBack(gate, self._branches)
        self._history = HistoryGate(gate, self._outside, self._files, content)
        self._left_alone = LeftAlone(gate, self._files, self._history)
        self._kept = KeptFromRepack(self._history, self._files)
        gate.authorizer.old_versions.ahead = self._history.wanted_next
        gate.overlays += [self._left_alone, PackedAsLoose(self._history), self._kept]

    def start_task(self) -> None:
        self._snapshot, self._surveyed = Snapshot({}), set[str]()

    async def look_ahead(self, start: str) -> None:
        """Behind the agent's start. A failure is met again when it matters."""
        try:
            await self.tracking()
            await self._history.look_ahead(start)
        except Exception:
            log.exception("git could not be inspected")

    async def tracking(self) -> Snapshot:
        """Taken when the task starts, and for a folder that is brought in later, when it is first needed."""
        if self._unsurveyed():
            async with self._taking:
                while tops := self._unsurveyed():
                    surveyed, top = self._surveyed, tops[0]
                    more = await trio.to_thread.run_sync(snapshot, top, abandon_on_cancel=True)
                    if surveyed is self._surveyed:
                        known = self._snapshot
                        self._snapshot = Snapshot(
                            more.repositories | known.repositories, known.outside + more.outside
                        )
                        surveyed.add(top)
        return self._snapshot

    def _unsurveyed(self) -> list[str]:
        folders = (root.path for root in self._gate.roots if root.is_folder and root.role != "git")
        return [folder for folder in folders if folder not in self._surveyed]

    # Reading.

    def holds_history(self, path: str) -> bool:
        return history_of(path) is not None

    def is_packed(self, path: str) -> bool:
        return is_packed(path)

    async def closed_in_history(self, handle: Handle, request: Request, written: bool) -> Closed | None:
        closed = await self._history.judge(handle, request, written)
        if closed and is_git(handle.pid):
            self._checkouts.doubting(closed.request.path, handle.pid)
        return closed and closed._replace(request=closed.request._replace(program=request.program))

    async def opened_with_history(self, request: Request) -> bool:
        """Is it the same as a tracked file whose versions the user opened?"""
        taken = await self.tracking()
        repository = taken.repository_of(request.path)
        if not repository or not await self._history.of(repository.git.common).opens_versions_of(request):
            return False
        return await trio.to_thread.run_sync(taken.unchanged, request.path)

    # Changing. Each is called once the change is granted, and just before it is made.

    async def changing(self, path: str) -> None:
        if path.startswith(self._borrowed):
            raise OSError(errno.EROFS, "these objects belong to another repository")
        if may_be_ref(path):
            await self._branches.changing(path)

    async def creating(self, path: str, is_link: bool, pid: int) -> None:
        await (self.linking("", path) if is_link else self.changing(path))
        self._roll_back.creating(path, pid)

    async def removing(self, path: str, pid: int) -> None:
        """git removes a file before it reads what replaces it, so it may remove only what it may read."""
        await self._leaving(path)
        if self._checkouts.was_refused(pid):
            await self._roll_back.put_back(path, pid)
        self._roll_back.forget(path)
        packed = is_packed(path)
        if (not packed and ("/.git/" in path or "/.jj/" in path)) or not git_command(pid):
            return
        if self._kept.keeps(path):
            reason = "this pack holds a closed file, so git could not have copied it"
            self._gate.authorizer.conclude(
                Request(Mode.DELETE, path, program="git"), Outcome(False, "twin", reason)
            )
        elif not packed and (closed := await self._files.judge(path)):
            self._left_alone.left_behind.add(path)
            await self._authorize_removal(closed, pid)
        if not packed:
            self._checkouts.removing(path, pid)
            self._roll_back.removing(path, pid)

    async def _authorize_removal(self, closed: Closed, pid: int) -> None:
        """The request stays one to read, because only a grant to read would settle it."""
        authorizer = self._gate.authorizer
        outcome = await authorizer.outcome(closed.request, pid, closed.decision)
        if not outcome.allowed:
            outcome = outcome._replace(reason=f"{READ_TO_DELETE}: {outcome.reason}")
        authorizer.conclude(closed.request, outcome)

    def before_checkout(self, handle: Handle) -> Version | None:
        return self._checkouts.original(handle)

    async def moving(self, old: str, new: str) -> None:
        await self.linking(old, new, moves=True)
        await self._leaving(old)
        await self._leaving(new)
        await self._left_alone.replacing(old, new)
        self._roll_back.forget(old)

    async def linking(self, old: str, new: str, moves: bool = False) -> None:
        await self._branches.check_crossing(old, new, moves)
        await self.changing(new)

    async def _leaving(self, path: str) -> None:
        """Without its tree a blob would lose its name, and with that its rules."""
        await self.changing(path)
        found = "/objects" in path and _OBJECT_FOLDER.match(path)
        if found and os.path.lexists(found[1] + "/HEAD"):
            await self._history.of(found[1]).history.name_new_objects()

    def links_worktree(self, path: str, content: bytes) -> bool:
        """Is it the `.git` file of a new worktree, in a repository whose git directory is outside?"""
        pointer = re.fullmatch(r"gitdir: (.*)/worktrees/\w[\w.-]*\n", os.fsdecode(content))
        return path.endswith("/.git") and pointer is not None and self._history.is_workspaces(pointer[1])

    # The user's branches.

    @property
    def has_changed_refs(self) -> bool:
        return self._branches.has_seen_changes

    async def branches_hold(self, path: str, content: bytes, mode: int) -> bool:
        """Do they hold these bytes at this path, now or in the past, and not through a mount?"""
        return await self._branches.hold(path, content, mode)

    async def settle_branches(self) -> None:
        """Brings `commits_through_mount` up to date."""
        await self._branches.settle()

    async def follow_branches(self) -> None:
        await self._branches.follow()
