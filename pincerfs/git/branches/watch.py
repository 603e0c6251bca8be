"""Notices when this mount changes a ref, in any of the user's repositories that it serves."""

import errno
import logging
import os
import re
import sqlite3
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import trio

from pincerfs.git.branches.record import CHANGING_SECONDS, UsersBranches
from pincerfs.git.dirs import common_dir, git_dir_of, work_trees
from pincerfs.git.tracking import Snapshot
from twin.paths import lineage, relative
from twin.store.connection import Store

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

log = logging.getLogger("pincerfs")

_REFS = re.compile(r"(?s)(.*)/(?:refs|packed-refs[^/]*|reftable)")


def may_be_ref(path: str) -> bool:
    """Quick enough for every write."""
    return "refs" in path or "/reftable" in path


class BranchWatch:
    def __init__(self, gate: "Gate", store: Store, tracking: Callable[[], Awaitable[Snapshot]]) -> None:
        self.has_seen_changes = False
        self._gate = gate
        self._store = store
        self._tracking = tracking
        self._records: dict[str, UsersBranches] = {}
        self._changed = trio.Event()

    async def changing(self, path: str) -> None:
        if branches := await self._with_ref(path):
            await branches.changing()
            self._changed.set()
            self.has_seen_changes = True

    async def check_crossing(self, old: str, new: str, moves: bool) -> None:
        """Through a link or a folder brought in, a branch could be moved without a change at its own path."""
        ends = [await self._with_ref(path) if may_be_ref(path) else None for path in (old, new)]
        if any(ends) and not (moves and ends[0] is ends[1]):
            raise OSError(errno.EXDEV, "a branch cannot be linked, or moved from elsewhere")

    async def hold(self, path: str, content: bytes, mode: int) -> bool:
        # `git worktree remove` may take a tree's .git file away before the rest.
        registered = {tree: common for common in await self._git_dirs() for tree in work_trees(common)}
        for root in lineage(os.path.dirname(path)):
            if git_dir := git_dir_of(root) or registered.get(root):
                branches = await self._of(common_dir(git_dir))
                return branches is not None and await branches.hold(relative(path, root), content, mode)
        return False

    async def settle(self, ending: bool = False) -> None:
        for branches in list(self._records.values()):
            if branches.until:
                await branches.settle(ending)

    async def follow(self) -> None:
        """Ends each spell of changes soon, so that the user's next commit is not taken for the agent's."""
        try:
            while True:
                await self._changed.wait()
                self._changed = trio.Event()
                while any(branches.until for branches in self._records.values()):
                    await trio.sleep(CHANGING_SECONDS / 2)
                    await self._settle_or_log()
        finally:
            with trio.move_on_after(CHANGING_SECONDS, shield=True):
                await self._settle_or_log(ending=True)

    async def _settle_or_log(self, ending: bool = False) -> None:
        try:
            await self.settle(ending)
        except (OSError, sqlite3.Error) as error:
            log.error("the branches could not be recorded: %s", error)

    async def _git_dirs(self) -> set[str]:
        return {each.git.common for each in (await self._tracking()).repositories.values()}

    async def _with_ref(self, path: str) -> UsersBranches | None:
        git_dirs = (found[1] for found in map(_REFS.fullmatch, lineage(path)) if found)
        for git_dir in dict.fromkeys(git_dirs):
            if branches := await self._of(git_dir):
                return branches
        return None

    async def _of(self, git_dir: str) -> UsersBranches | None:
        """None for a repository that an agent made."""
        if git_dir not in self._records:
            if git_dir not in await self._git_dirs() or self._gate.provenance.made(git_dir):
                return None
            self._records.setdefault(
                git_dir, UsersBranches(self._store, git_dir, self._gate.facts.guarded.covers)
            )
        return self._records[git_dir]
