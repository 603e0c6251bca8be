"""Tells git, in its own terms, to leave closed files alone. Otherwise it aborts at the first that it reads.

git is shown a copy of the index in which a closed file that it would have to read has the skip-worktree
bit, and a copy of `info/exclude` that lists the untracked ones. The bits are taken out again when git
replaces the index, so nothing of this reaches the disk.
"""

import errno
import os
import re
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

import trio

from pincerfs.approval.callers import process_of
from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import Refused
from pincerfs.git.callers import git_command, named_among
from pincerfs.git.closed.changes import IndexAgainstDisk
from pincerfs.git.closed.exclude import as_patterns, takes_untracked, untracked_for
from pincerfs.git.closed.files import Closed, ClosedFiles
from pincerfs.git.closed.from_head import files_at_head, fills_worktree, index_listing
from pincerfs.git.closed.index import IndexMarks
from pincerfs.git.dirs import git_dir_of, main_work_tree, read_small, work_trees
from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.git.run import Committed, GitFailed, SafeGit
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay
from twin.modes import Mode
from twin.paths import relative, within

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

_WITHOUT_AN_INDEX = re.compile(rb"/objects/(?:../|pack/)?$|/\.git/(?:refs|logs|hooks)/")
_RECORDS = frozenset({"add", "commit", "stash"})


class LeftAlone(Overlay):
    # A renamed file keeps the time for which the kernel trusts its name.
    varying_names = frozenset({b"index", b"index.lock", b"exclude"})

    def __init__(self, gate: "Gate", files: ClosedFiles, history: HistoryGate) -> None:
        super().__init__()
        self.left_behind: set[str] = set()
        """Closed files that a checkout could not replace or remove. They must not stop the next one."""
        self._gate = gate
        self._outside = tuple(map(os.fsencode, gate.roots.git_dirs))
        self._files = files
        self._history = history
        self._indexes: dict[str, IndexAgainstDisk] = {}
        self._marks: dict[str, IndexMarks] = defaultdict(IndexMarks)
        self._served: dict[str, tuple[object, Backing | None]] = {}
        self._untracked: tuple[object, dict[str, Closed]] = None, {}

    def covers(self, folder: bytes) -> bool:
        is_gits = (
            b"/.git/" in folder or folder.endswith(b"/store/git/info/") or folder.startswith(self._outside)
        )
        return is_gits and not _WITHOUT_AN_INDEX.search(folder)

    async def find(self, path: str, pid: int) -> Backing | None:
        if not path.endswith(("/index", "/info/exclude")) or not (command := git_command(pid)):
            return None
        refused = self._gate.authorizer.refusals.values()
        self.left_behind |= {each.path for each in refused if each.mode is Mode.DELETE}
        status = disk.status_if_present(path)
        # One command looks several times.
        moment = process_of(pid), command, self._gate.authorizer.epoch, status and disk.stamp(status)
        if path in self._served and self._served[path][0] == moment:
            return self._served[path][1]
        backing = None
        with suppress(GitFailed):  # git then meets the refusal itself.
            if path.endswith("/info/exclude"):
                backing = await self._exclude(path, command, pid)
            elif status:
                backing = await self._index(path, status, command, pid)
            elif fills_worktree(command):
                backing = await self._first_index(path, pid)
        self._served[path] = moment, backing
        return backing

    async def replacing(self, draft: str, index: str) -> None:
        """git is about to rename the index that it wrote. Marks left in it would hide the user's edits."""
        if index not in self._marks:
            return
        with disk.opened(draft, os.O_RDWR | os.O_NONBLOCK) as fd:
            status = os.fstat(fd)
            if status.st_nlink == 1 and self._gate.facts.own(status):
                git, written = SafeGit(os.path.dirname(index)), os.pread(fd, status.st_size, 0)
                try:
                    plain = await trio.to_thread.run_sync(self._marks[index].removed, git, written)
                except GitFailed as error:
                    raise OSError(errno.EIO, "this is no index that git can read") from error
                if plain != written:
                    # Or the journal would take the draft for somebody else's, and undo would bring it back.
                    await self._gate.journal.changing(draft, fd, True, anyway=True)
                    try:
                        os.ftruncate(fd, os.pwrite(fd, plain, 0))
                        os.utime(fd, ns=(status.st_atime_ns, status.st_mtime_ns))
                    finally:
                        self._gate.journal.changed(draft, os.fstat(fd))

    async def _index(self, path: str, status: os.stat_result, command: list[str], pid: int) -> Backing | None:
        git = SafeGit(os.path.dirname(path))
        if not (root := self._work_tree(git.git_dir)):
            return None
        with disk.opened(path, disk.READING) as fd:
            status = os.fstat(fd)
            index = os.pread(fd, status.st_size, 0)
        if path not in self._indexes or self._indexes[path].stamp != disk.stamp(status):
            self._indexes[path] = await trio.to_thread.run_sync(IndexAgainstDisk, git, root, status)
        gate = self._gate
        gate.take_in_outside_changes()
        unsure = await trio.to_thread.run_sync(self._indexes[path].unsure, gate.identify, gate.live_node)
        # A file that git could not check out must not be taken for one that was deleted.
        closed = await self._history.closed_blobs(git.common, [entry.oid for entry in unsure.missing])
        found = {entry.name: closed[entry.oid] for entry in unsure.missing if entry.oid in closed}
        present = [entry.name for entry in unsure.present] + self._indexes[path].repositories
        found |= await self._closed_among(root, present)
        if command[0] == "add" and takes_untracked(command):
            untracked = await self._closed_untracked(command, root, pid)
            if dropped := await _at_head(git, named_among(untracked, pid)):
                index = await trio.to_thread.run_sync(index_listing, git, [*dropped.values()], index)
                found |= {name: untracked[name] for name in dropped}
        if found:
            self._tell(found, command)
            behind = {entry: f"{root}/{entry.name}" for entry in unsure.present if entry.name in found}
            fresh = {entry: os.lstat(file) for entry, file in behind.items() if file in self.left_behind}
            untracks = command[0] == "rm" and "--cached" in command
            marks = self._marks[path]
            index = await trio.to_thread.run_sync(marks.added, git, index, set(found), fresh, untracks)
        if not found and unsure.index_ns == status.st_mtime_ns:
            return None
        # git has read it as an index, so it holds only names, times and ids, which need no scan.
        return GitMemoryFile(index, unsure.index_ns, gated=False)

    async def _first_index(self, path: str, pid: int) -> Backing | None:
        git = SafeGit(os.path.dirname(path))
        if not self._work_tree(git.git_dir):
            return None
        files = await trio.to_thread.run_sync(files_at_head, git)
        closed = await self._history.closed_blobs(git.common, [file.oid for file in files])
        refused = {oid for oid in closed if not await self._is_granted(closed[oid], pid)}
        if not (skipped := [file for file in files if file.oid in refused]):
            return None
        index = await trio.to_thread.run_sync(index_listing, git, skipped)
        names = {os.fsdecode(file.name) for file in skipped}
        index = await trio.to_thread.run_sync(self._marks[path].added, git, index, names, {})
        return GitMemoryFile(index, gated=False)

    async def _is_granted(self, closed: Closed, pid: int) -> bool:
        """Asks now what git's read would ask. An answer of `once` is kept for that read."""
        request, decision = closed
        try:
            if await self._gate.authorizer.authorize(request, pid, decision):
                self._gate.authorizer.pass_once(request)
        except Refused:
            return False
        return True

    async def _exclude(self, path: str, command: list[str], pid: int) -> Backing | None:
        """`status` is shown the real one, and so lists a closed file like any other."""
        if not (takes_untracked(command) or (self.left_behind and command[0] != "status")):
            return None
        if not (root := self._work_tree_of_caller(path.removesuffix("/info/exclude"), pid)):
            return None
        if takes_untracked(command):
            found = await self._closed_untracked(command, root, pid)
            self._tell(found, command)
        else:
            behind = [relative(file, root) for file in self.left_behind if within(file, root)]
            found = await self._closed_among(root, behind)
        return GitMemoryFile(read_small(path) + as_patterns(found)) if found else None

    async def _closed_untracked(self, command: list[str], root: str, pid: int) -> dict[str, Closed]:
        moment = process_of(pid), command, root, self._gate.authorizer.epoch
        if self._untracked[0] != moment:
            names = await trio.to_thread.run_sync(untracked_for, command, root)
            self._untracked = moment, await self._closed_among(root, names)
        return self._untracked[1]

    async def _closed_among(self, root: str, names: list[str]) -> dict[str, Closed]:
        return {name: closed for name in names if (closed := await self._files.judge(f"{root}/{name}"))}

    def _work_tree(self, git_dir: str) -> str | None:
        trees = (self._gate.workspace, main_work_tree(git_dir))
        return next((tree for tree in trees if self._gate.serves(tree) and git_dir_of(tree) == git_dir), None)

    def _work_tree_of_caller(self, common: str, pid: int) -> str | None:
        """Linked worktrees share one `info/exclude`. git has gone to the top of the one that it works in."""
        workspace = self._gate.workspace
        with suppress(OSError):
            here = os.readlink(f"/proc/{pid}/cwd")  # The mount may be anywhere.
            for tree in sorted(filter(self._gate.serves, work_trees(common)), key=len, reverse=True):
                if tree != workspace and here.endswith(tree.removeprefix(workspace)):
                    return tree
        return workspace if self._history.is_workspaces(common) else self._work_tree(common)

    def _tell(self, found: dict[str, Closed], command: list[str]) -> None:
        for request, decision in found.values() if command[0] in _RECORDS else ():
            outcome = Outcome(False, decision.by, f"{decision.reason}; git leaves the file as it is")
            with suppress(Refused):
                self._gate.authorizer.conclude(request._replace(program="git"), outcome)


async def _at_head(git: SafeGit, names: set[str]) -> dict[str, Committed]:
    with suppress(GitFailed):  # HEAD may have no commit yet.
        files = await trio.to_thread.run_sync(files_at_head, git) if names else []
        return {name: each for each in files if (name := os.fsdecode(each.name)) in names}
    return {}
