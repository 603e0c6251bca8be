"""Judges a blob like each file that it has been. The strictest of those decisions is the blob's."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import trio

from pincerfs.git.closed.files import Closed, ClosedFiles
from pincerfs.git.dirs import borrowed_objects, main_work_tree, work_trees
from pincerfs.git.history.containers import blob_ids, blob_ids_of, loose_path
from pincerfs.git.history.scan.checking import BlobVersion
from pincerfs.git.history.scan.repository import RepositoryHistory
from pincerfs.host import disk
from twin.modes import Mode
from twin.paths import lineage, within
from twin.request import Request, Verdict
from twin.rules.rules import Rule
from twin.votes.content.doubts import IN_HISTORY

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

MOST_CLOSED_FILES = 1000
MOST_CLOSED_BYTES = 32 << 20
UNCHECKED = BlobVersion("", "it could not be checked")


class BlobVerdicts:
    """For one history, under the rules of one moment."""

    def __init__(
        self, gate: "Gate", files: ClosedFiles, history: RepositoryHistory, outside: Sequence[str], own: bool
    ) -> None:
        """`own`: the workspace is checked out from this history."""
        self.history = history
        self._gate = gate
        self._twin = twin = gate.authorizer.twin
        self._files = files
        git_dir = history.git_dir
        trees = work_trees(git_dir) | ({gate.workspace} if own else set())
        likely = (twin.home, main_work_tree(git_dir), *sorted(trees))
        self.root = next((tree for tree in likely if tree in trees and gate.serves(tree)), git_dir)
        lenders = (tree for store in borrowed_objects(git_dir) for tree in work_trees(os.path.dirname(store)))
        # A bare repository could be a copy of any folder above it.
        self._other_roots = {*(trees or lineage(git_dir)), *lenders} - {self.root}
        names = {git_dir, re.sub(r"(?s)(?<=/\.git)/modules/.*", "", git_dir)}
        if any(within(git_dir, each) for each in outside):
            names |= {*outside, gate.workspace + "/.git"}
        self.opening = self._opening(names)
        """The user's latest `allow` of the git directory. One of a folder above it is no word on history."""
        self.refusing = [rule for rule in twin.closed_paths() if self._counts(rule)]
        self._by_bytes: dict[bytes, str] | None = None
        self._decided: dict[tuple[str, str], Closed | None] = {}

    @property
    def all_open(self) -> bool:
        return self.opening is not None and not self.refusing

    async def judge(self, oid: bytes, versions: Sequence[BlobVersion], own: bool = False) -> Closed | None:
        """`own`: this task wrote the object, so it has seen the bytes."""
        if oid == self.history.empty_blob:
            return None  # All empty files are one blob, which says nothing.
        found = []
        for name, objection in versions or [UNCHECKED]:
            path = f"{self.root}/{name}" if name else loose_path(self.history.git_dir + "/objects", oid)
            found.append(await self._decide(path, "" if own else objection))
            found += [await self._decide(path) for path in self._ruled_elsewhere(name)]
        if self.refusing and (file := (await self._closed_bytes()).get(oid)):
            found.append(await self._decide(file))
        closed = strictest(found)
        return None if closed is None or await self._is_open_on_disk(oid, versions) else closed

    async def judge_unreadable(self, path: str) -> Closed | None:
        """For a file among the objects that is none, such as what an interrupted git left."""
        request = Request(Mode.READ, path, objection="it lies among git's objects, and could not be checked")
        decision = await self._gate.authorizer.decide(request)
        return None if decision.verdict is Verdict.ALLOW else Closed(request, decision)

    async def judge_names(self, names: Sequence[str]) -> Closed | None:
        """For a copy of unknown files: those of these that are closed whatever they hold."""
        found = []
        for name in names:
            for path in (f"{self.root}/{name}", *self._ruled_elsewhere(name)):
                found.append(await self._decide(path))
            await trio.lowlevel.checkpoint()
        return strictest(found)

    async def doubted(self, gave_up: Callable[[], bool]) -> list[Request]:
        """One for each file and objection that is known so far."""
        versions = await self.history.objected_to(gave_up)
        found = [await self._decide(f"{self.root}/{name}", objection) for name, objection in versions]
        return [each.request for each in found if each]

    async def opens_versions_of(self, file: Request) -> bool:
        """Those that hold what the file itself is doubted for."""
        if self.opening:
            return True
        return bool(file.objection) and not file.origins and not await self._decide(file.path, file.objection)

    def _opening(self, names: set[str]) -> Rule | None:
        rules = ((name, self._twin.ruling(name, Mode.READ)) for name in names)
        openings = (rule for name, rule in rules if rule and rule.effect == "allow" and rule.path == name)
        return max(openings, key=lambda rule: rule.made, default=None)

    def _counts(self, rule: Rule | None) -> bool:
        """Does it refuse, and has the history not been opened since?"""
        if rule is None or rule.effect == "allow":
            return False
        if self.opening is None:
            return True
        same_run = rule.effect == "quarantine" and rule.lifetime == self.opening.lifetime == "task"
        return rule.made > self.opening.made and not same_run

    def _ruled_elsewhere(self, name: str) -> list[str]:
        paths = (os.path.join(root, name) for root in self._other_roots if name)
        return [path for path in paths if self._counts(self._twin.ruling(path, Mode.READ))]

    async def _decide(self, path: str, objection: str = "") -> Closed | None:
        if (path, objection) not in self._decided:
            self._decided[path, objection] = await self._decide_anew(path, objection)
        return self._decided[path, objection]

    async def _decide_anew(self, path: str, objection: str) -> Closed | None:
        if self.opening and not self._counts(self._twin.ruling(path, Mode.READ)):
            return None
        moved = self._gate.provenance.origins(self.root) if within(path, self.root) else ()
        origins = tuple(origin + path.removeprefix(self.root) for origin in moved)
        shown = objection and IN_HISTORY + objection
        request = Request(Mode.READ, path, origins=origins, objection=shown, in_history=True)
        decision = await self._gate.authorizer.decide(request)
        return None if decision.verdict is Verdict.ALLOW else Closed(request, decision)

    async def _is_open_on_disk(self, oid: bytes, versions: Sequence[BlobVersion]) -> bool:
        """Bytes that the agent can read in a file anyway, as after a move out of a closed folder."""
        for path in filter(self._gate.serves, (f"{self.root}/{name}" for name, _ in versions if name)):
            # Opened with no await before it is judged, so that both are about the same file.
            with (
                suppress(OSError),
                open(path, "rb", opener=lambda name, _: disk.open_path(name, disk.READING)) as file,
            ):
                before = disk.stamp(os.fstat(file.fileno()))
                if not await self._files.judge(path):
                    ids = await trio.to_thread.run_sync(blob_ids_of, file, self.history.hash_name)
                    if oid in ids and disk.stamp(os.fstat(file.fileno())) == before:
                        return True
        return False

    async def _closed_bytes(self) -> dict[bytes, str]:
        """A file that a rule closes is known by its present bytes too, under any name or none."""

        def find() -> dict[bytes, str]:
            files = islice(_files_under([rule.path for rule in self.refusing]), MOST_CLOSED_FILES)
            return {oid: file for file in files for oid in blob_ids(file, self.history.hash_name)}

        if self._by_bytes is None:
            self._by_bytes = await trio.to_thread.run_sync(find)
        return self._by_bytes


def strictest(found: Sequence[Closed | None]) -> Closed | None:
    """A refusal, or else the first question with the others as its aliases."""
    closed = [each for each in found if each]
    refused = next((each for each in closed if each.decision.verdict is Verdict.DENY), None)
    if refused or not closed:
        return refused
    requests = (one for each in closed for one in (each.request._replace(aliases=()), *each.request.aliases))
    first, *others = dict.fromkeys(requests)
    return Closed(first._replace(aliases=tuple(others)), closed[0].decision)


def _files_under(paths: Sequence[str]) -> Iterator[str]:
    left = MOST_CLOSED_BYTES
    inside = (f"{folder}/{name}" for path in paths for folder, _, names in os.walk(path) for name in names)
    for file in (*filter(os.path.isfile, paths), *islice(inside, MOST_CLOSED_FILES)):
        with suppress(OSError):
            if (size := os.lstat(file).st_size) <= left:
                left -= size
                yield file
