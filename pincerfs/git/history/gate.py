"""The gate on the files in which git keeps history.

A loose object is judged at its open. A pack is always served, with zeros in place of each closed blob and of
each delta that rests on one. git then looks for that object's loose file, and `PackedAsLoose` provides it.
"""

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import trio

from pincerfs.approval.callers import interrupted
from pincerfs.git.callers import copies_packs, walks_history
from pincerfs.git.closed.files import Closed, ClosedFiles
from pincerfs.git.dirs import common_dir, git_dir_of, history_of, is_packed, with_submodules
from pincerfs.git.history.objects import Damaged, object_id, read_loose
from pincerfs.git.history.packs import ServedPack, Withheld
from pincerfs.git.history.scan.checking import HistoryChecker, PackFile
from pincerfs.git.history.scan.repository import RepositoryHistory
from pincerfs.git.history.verdicts import BlobVerdicts, strictest
from pincerfs.git.run import GitFailed
from pincerfs.host import disk
from pincerfs.host.xdg import cache_folder
from pincerfs.inodes.node import Handle
from twin.paths import lineage, within
from twin.request import Request
from twin.votes.content.vote import ContentVote

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

_WITHOUT_CONTENTS = re.compile(
    r"(?:\.(?:idx|rev|bitmap|keep|promisor|mtimes|midx)|/multi-pack-index(?:-chain)?(?:\.lock)?)\Z"
)
_LFS_OBJECT = re.compile(r"/lfs/objects/../../([0-9a-f]{64})\Z")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize %d\n"


class HistoryGate:
    def __init__(
        self, gate: "Gate", outside: Sequence[str], files: ClosedFiles, content: ContentVote
    ) -> None:
        self.withheld: dict[str, Withheld] = {}
        """Each blob that was served as zeros, by its id."""
        self._gate = gate
        self._outside = outside
        self._files = files
        self._content = content
        own = git_dir_of(gate.workspace)
        self._own = own and common_dir(own)
        self._histories: dict[str, RepositoryHistory] = {}
        self._verdicts: dict[str, tuple[int, BlobVerdicts]] = {}

    def is_workspaces(self, git_dir: str) -> bool:
        return git_dir == self._own

    def of(self, git_dir: str) -> BlobVerdicts:
        if self._own and git_dir + "/objects" in self._outside:
            git_dir = self._own  # Borrowed objects have the borrower's names.
        epoch = self._gate.authorizer.epoch
        if git_dir not in self._verdicts or self._verdicts[git_dir][0] != epoch:
            if git_dir not in self._histories:
                self._histories[git_dir] = RepositoryHistory(git_dir, self._content, cache_folder())
            history, own = self._histories[git_dir], self.is_workspaces(git_dir)
            self._verdicts[git_dir] = (
                epoch,
                BlobVerdicts(self._gate, self._files, history, self._outside, own),
            )
        return self._verdicts[git_dir][1]

    async def look_ahead(self, start: str) -> None:
        roots = (folder for folder in lineage(start) if within(folder, self._gate.workspace))
        own = next(filter(None, map(git_dir_of, roots)), None)
        for git_dir in with_submodules(common_dir(own)) if own else ():
            if self._gate.serves(git_dir) and not (verdicts := self.of(git_dir)).all_open:
                await verdicts.history.look_ahead()

    async def judge(self, handle: Handle, request: Request, written: bool) -> Closed | None:
        """For a file that is or was in a git directory. `written`: this task supplied all its bytes."""
        node, fd = handle.node, handle.fd
        places, path = (request.path, *request.origins), request.path
        git_dirs = list(dict.fromkeys(filter(None, map(history_of, places))))
        histories = [each for each in map(self.of, git_dirs) if not each.all_open]
        if request.own and not any(each.refusing for each in histories):
            histories = []
        if histories and not any(map(is_packed, places)):
            return None if written else await self._judge_copy(histories, path, fd)
        if not histories or all(map(_WITHOUT_CONTENTS.search, places)):
            if node.read_through:
                node.read_through, node.cached = None, 0
            return None
        try:
            if not path.endswith(".pack"):
                return await self._judge_loose(histories, fd, request.own)
            pack = self._served(file := PackFile.of(path, fd), request.own, histories)
            if pack != node.read_through:
                await histories[0].history.check(HistoryChecker.verify, file)
                node.read_through, node.cached = pack, 0
        except (Damaged, FileNotFoundError):
            # `read_through` stays, for those who opened the pack while it had an index.
            return None if request.own else await histories[0].judge_unreadable(path)
        # A copy with zeros in it would pass for a backup.
        return strictest(await pack.closed_blobs(fd)) if copies_packs(handle.pid) else None

    async def wanted_next(self, request: Request, pid: int) -> list[Request]:
        """The doubted versions in the history that this one is from, if the caller walks all of it."""
        around = [each for _, each in self._verdicts.values() if within(request.path, each.root)]
        if not (around and walks_history(pid)):
            return []
        nearest = max(around, key=lambda each: len(each.root))
        try:
            return await self._renewed(nearest).doubted(partial(interrupted, pid))
        except GitFailed:
            return []

    async def holds_closed(self, pack: str) -> bool:
        if not (git_dir := history_of(pack)) or (verdicts := self.of(git_dir)).all_open:
            return False
        try:
            with disk.opened(pack, disk.READING) as fd:
                served = self._served(PackFile.of(pack, fd), self._gate.facts.own(os.fstat(fd)), [verdicts])
                return bool(await served.closed_blobs(fd, any_will_do=True))
        except FileNotFoundError:
            return False
        except Damaged:
            return True

    async def closed_blobs(self, git_dir: str, oids: list[bytes]) -> dict[bytes, Closed]:
        """Those among some blobs of the index that git would not be served."""
        if not oids or (verdicts := self.of(git_dir)).all_open:
            return {}
        await verdicts.history.name_new_objects(0)
        versions = await verdicts.history.check(HistoryChecker.versions_by_id, oids)
        return {oid: closed for oid in versions if (closed := await verdicts.judge(oid, versions[oid]))}

    async def _judge_loose(self, histories: list[BlobVerdicts], fd: int, own: bool) -> Closed | None:
        blob = await trio.to_thread.run_sync(read_loose, fd, histories[0].history.hash_name)
        if blob.kind != b"blob":
            return None
        known = [(each, versions) for each in histories if (versions := await each.history.versions(blob))]
        return strictest(
            [await each.judge(blob.oid, versions, own) for each, versions in known or [(histories[0], [])]]
        )

    async def _judge_copy(self, histories: list[BlobVerdicts], path: str, fd: int) -> Closed | None:
        """A patch or the like. It is plain text, so the content vote sees it as it sees any file."""
        found, large = [], _LFS_OBJECT.search(path)
        for each in histories:
            pointer = large and _LFS_POINTER % (large[1].encode(), os.fstat(fd).st_size)
            oid = pointer and object_id(b"blob", pointer, each.history.hash_name)
            await each.history.name_new_objects()
            names = await each.history.check(HistoryChecker.names, oid) if oid else []
            found.append(await each.judge_names(names or await each.history.check(HistoryChecker.names)))
        return strictest(found)

    def _served(self, file: PackFile, own: bool, histories: list[BlobVerdicts]) -> ServedPack:
        return ServedPack(file.path, file.id, own, tuple(histories), self._renewed, self._note_withheld)

    def _renewed(self, verdicts: BlobVerdicts) -> BlobVerdicts:
        return self.of(verdicts.history.git_dir)

    def _note_withheld(self, oid: str, withheld: Withheld) -> None:
        self.withheld[oid] = withheld
