"""Tells git, in its own terms, to leave closed files alone. Otherwise it aborts at the first that it reads.

git is shown a copy of the index in which a closed file that it would have to read has the skip-worktree
bit, and a copy of `info/exclude` that lists the untracked ones. The bits are taken out again when git
replaces the index, so nothing of this reaches the disk.
"""

import os
import re
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

import trio

from pincerfs.approval.callers import process_of
from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import Refused
from pincerfs.git.callers import git_command
from pincerfs.git.closed.files import Closed, ClosedFiles
from pincerfs.git.closed.index import StagedFile, read_entries, with_skip_bits
from pincerfs.git.dirs import git_dir_of, main_work_tree, read_small, work_trees
from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.git.run import GitFailed, SafeGit
from pincerfs.git.tracking import untracked_files
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

_RECORDS = frozenset({"add", "commit", "stash"})
_TAKES_UNTRACKED = re.compile(r"-[a-z]*[ua][a-z]*|--include-untracked|--all")
_LOW_BITS = 0xFFFFFFFF


class LeftAlone(Overlay):
    # A renamed file keeps the time for which the kernel trusts its name.
    varying_names = frozenset({b"index", b"index.lock", b"exclude"})

    def __init__(
        self, gate: "Gate", git_dirs: tuple[str, ...], files: ClosedFiles, history: HistoryGate
    ) -> None:
        super().__init__()
        self._gate = gate
        self._outside = tuple(map(os.fsencode, git_dirs))
        self._files = files
        self._history = history
        self._entries: dict[str, tuple[int, list[StagedFile]]] = {}
        self._skipped: dict[str, set[str]] = defaultdict(set)
        self._served: dict[str, tuple[object, Backing | None]] = {}

    def covers(self, folder: bytes) -> bool:
        return (b"/.git/" in folder or folder.startswith(self._outside)) and b"/objects/" not in folder

    async def find(self, path: str, pid: int) -> Backing | None:
        if not path.endswith(("/index", "/info/exclude")) or not (command := git_command(pid)):
            return None
        status = disk.status_if_present(path)
        # One command looks several times.
        moment = process_of(pid), command, self._gate.authorizer.epoch, status and disk.stamp(status)
        if path not in self._served or self._served[path][0] != moment:
            backing = None
            with suppress(GitFailed):  # git then meets the refusal itself.
                if path.endswith("/info/exclude"):
                    backing = await self._exclude(path, command, pid)
                elif status:
                    backing = await self._index(path, status, command)
            self._served[path] = moment, backing
        return self._served[path][1]

    async def replacing(self, draft: str, index: str) -> None:
        """git is about to rename the index that it wrote."""
        if not (names := self._skipped.get(index)):
            return
        with disk.opened(draft, os.O_RDWR | os.O_NONBLOCK) as fd, suppress(GitFailed):
            status = os.fstat(fd)
            if status.st_nlink == 1 and self._gate.facts.own(status):
                git, written = SafeGit(os.path.dirname(index)), os.pread(fd, status.st_size, 0)
                plain = await trio.to_thread.run_sync(with_skip_bits, git, written, set(names), False)
                if plain != written:
                    os.ftruncate(fd, os.pwrite(fd, plain, 0))
                    # git trusts no entry that is as new as the index.
                    os.utime(fd, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _work_tree(self, git_dir: str) -> str | None:
        trees = (self._gate.workspace, main_work_tree(git_dir))
        return next((tree for tree in trees if self._gate.serves(tree) and git_dir_of(tree) == git_dir), None)

    async def _index(self, path: str, status: os.stat_result, command: list[str]) -> Backing | None:
        git = SafeGit(os.path.dirname(path))
        if not (root := self._work_tree(git.git_dir)):
            return None
        if path not in self._entries or self._entries[path][0] != disk.stamp(status):
            self._entries[path] = disk.stamp(status), await trio.to_thread.run_sync(read_entries, git)
        entries = self._entries[path][1]
        changed, missing = await trio.to_thread.run_sync(self._unsure, root, entries, status.st_mtime_ns)
        # A file that git could not check out must not be taken for one that was deleted.
        closed = await self._history.closed_blobs(git.common, [entry.oid for entry in missing])
        found = {entry.name: closed[entry.oid] for entry in missing if entry.oid in closed}
        for entry in changed:
            if each := await self._files.judge(f"{root}/{entry.name}"):
                found[entry.name] = each
        if not found:
            return None
        self._tell(list(found.values()), command)
        self._skipped[path] |= found.keys()
        with disk.opened(path, disk.READING) as fd:
            now = os.fstat(fd)
            index = os.pread(fd, now.st_size, 0)
        return GitMemoryFile(
            await trio.to_thread.run_sync(with_skip_bits, git, index, found, True), now.st_mtime_ns
        )

    def _unsure(
        self, root: str, entries: list[StagedFile], written_ns: int
    ) -> tuple[list[StagedFile], list[StagedFile]]:
        """The files that git cannot call unchanged without reading them, and those that are missing."""
        changed, missing, racy = [], [], written_ns - written_ns % 10**9
        for entry in entries:
            if entry.skipped:
                continue
            try:
                now = os.lstat(f"{root}/{entry.name}")
            except OSError:
                missing.append(entry)
                continue
            state = (
                now.st_ctime_ns,
                now.st_mtime_ns,
                self._gate.identify(now) & _LOW_BITS,
                now.st_size & _LOW_BITS,
            )
            if state != (entry.ctime_ns, entry.mtime_ns, entry.inode, entry.size) or entry.mtime_ns >= racy:
                changed.append(entry)
        return changed, missing

    async def _exclude(self, path: str, command: list[str], pid: int) -> Backing | None:
        """Only for the commands that would read or remove an untracked file, so `status` still lists it."""
        verb, *arguments = command
        if verb not in ("add", "clean") and not (
            verb == "stash" and any(map(_TAKES_UNTRACKED.fullmatch, arguments))
        ):
            return None
        if not (root := self._root_for(path.removesuffix("/info/exclude"), pid)):
            return None
        names = _among(
            await trio.to_thread.run_sync(untracked_files, root), arguments if verb == "add" else []
        )
        found = {name: each for name in names if (each := await self._files.judge(f"{root}/{name}"))}
        if not found:
            return None
        self._tell(list(found.values()), command)
        patterns = (
            "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name).replace("\n", "?").replace("\r", "?")
            for name in found
        )
        return GitMemoryFile(read_small(path) + os.fsencode("".join(f"\n{pattern}" for pattern in patterns)))

    def _root_for(self, common: str, pid: int) -> str | None:
        """Linked worktrees share one `info/exclude`. git has gone to the top of the one that it works in."""
        with suppress(OSError):
            here = os.readlink(f"/proc/{pid}/cwd")
            inside = sorted(work_trees(common), key=len, reverse=True)
            for tree in filter(self._gate.serves, inside):
                if tree != self._gate.workspace and here.endswith(tree.removeprefix(self._gate.workspace)):
                    return tree
        return self._gate.workspace if self._history.is_workspaces(common) else self._work_tree(common)

    def _tell(self, found: list[Closed], command: list[str]) -> None:
        for request, decision in found if command[0] in _RECORDS else ():
            outcome = Outcome(False, decision.by, f"{decision.reason}; git leaves the file as it is")
            with suppress(Refused):
                self._gate.authorizer.conclude(request._replace(program="git"), outcome)


def _among(names: list[str], arguments: list[str]) -> list[str]:
    """Those that `git add` may mean. Judging all would scan every untracked file to add one."""
    ends = {os.path.basename(os.path.normpath(word)) for word in arguments if not word.startswith("-")}
    if not ends or ends & {".", ".."} or any(re.search(r"[*?\[:]|^/|^\.\./", word) for word in arguments):
        return [] if {"-u", "--update"} & set(arguments) else names
    return [name for name in names if not ends.isdisjoint(name.split("/"))]
