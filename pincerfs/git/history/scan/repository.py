"""One repository's history, as the mount asks about it. All slow work is done off the request loop."""

import logging
import math
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import trio

from pincerfs.git.dirs import hash_name
from pincerfs.git.history.objects import Unpacked, object_id
from pincerfs.git.history.scan.checking import BlobVersion, HistoryChecker, PackedBlob, PackFile
from pincerfs.git.history.scan.ledger import discard, ledger_file
from pincerfs.git.history.scan.naming import Backlog, TooLarge
from pincerfs.git.run import GitFailed
from pincerfs.host import programs
from pincerfs.host.itself import python_running
from twin.votes.content.vote import ContentVote

log = logging.getLogger("pincerfs")

FRESH_SECONDS = 2
"""For so long a blob that has a name is taken to have no new one."""
MOST_OBJECTS_HERE = 5000
MOST_BYTES_ON_DEMAND = 1 << 20
MOST_BLOBS_ON_DEMAND = 500
SECONDS_FOR_THE_WORKER = 10

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class RepositoryHistory:
    def __init__(self, git_dir: str, content: ContentVote, cache: Path) -> None:
        self.git_dir = git_dir
        self.hash_name = hash_name(git_dir)
        self.empty_blob = object_id(b"blob", b"", self.hash_name)
        self._content = content
        self._cache = cache
        self._checker: HistoryChecker | None = None
        self._checking = threading.Lock()
        self._naming = trio.Lock()
        self._named = self._failed = -math.inf
        self._worker: programs.Process | None = None

    async def look_ahead(self) -> None:
        await self.name_new_objects()
        if not self._is_working() and await self.check(HistoryChecker.unchecked_bytes) > MOST_BYTES_ON_DEMAND:
            self._start_worker()

    async def objected_to(self, gave_up: Callable[[], bool]) -> list[BlobVersion]:
        """In a long history that is new to the mount, only those that the worker finds in time."""
        with trio.move_on_after(SECONDS_FOR_THE_WORKER):
            while self._is_working() and not gave_up():
                await trio.sleep(0.05)
        return await self.check(HistoryChecker.objected_to, MOST_BLOBS_ON_DEMAND)

    def _is_working(self) -> bool:
        return self._worker is not None and self._worker.poll() is None

    async def name_new_objects(self, within_seconds: float = FRESH_SECONDS) -> None:
        """After a failure the new blobs have no versions, so none of them is served unasked."""
        wanted = trio.current_time() - within_seconds
        if self._named >= wanted:
            return
        async with self._naming:
            if self._named >= wanted or self._failed > trio.current_time() - FRESH_SECONDS:
                return
            started = trio.current_time()
            try:
                try:
                    await self.check(HistoryChecker.name_new_objects, MOST_OBJECTS_HERE)
                except Backlog:
                    output = self._start_worker().stdout
                    assert output
                    await trio.lowlevel.wait_readable(output)
                    await self.check(HistoryChecker.name_new_objects, MOST_OBJECTS_HERE)
                self._named = started
            except (Backlog, TooLarge, GitFailed) as error:
                log.warning("the history in %s could not be read: %r", self.git_dir, error)
                self._failed = trio.current_time()

    async def versions(self, blob: Unpacked) -> list[BlobVersion]:
        for seconds in (FRESH_SECONDS, 0):
            await self.name_new_objects(seconds)
            versions = await self.check(HistoryChecker.versions, blob.oid, lambda: blob.body)
            if any(version.name for version in versions):
                break
        return versions

    async def packed_versions(
        self, file: PackFile, blobs: list[PackedBlob]
    ) -> dict[bytes, list[BlobVersion]]:
        for seconds in (FRESH_SECONDS, 0):
            await self.name_new_objects(seconds)
            versions = await self.check(HistoryChecker.packed_versions, file, blobs)
            if all(versions.values()):
                break
        return versions

    async def check(
        self,
        job: Callable[Concatenate[HistoryChecker, Arguments], Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        def run() -> Result:
            with self._checking:
                try:
                    return job(self._opened(), *arguments, **options)
                except sqlite3.DatabaseError:
                    discard(ledger_file(self._cache, self.git_dir))
                    self._checker, self._named = None, -math.inf
                    return job(self._opened(), *arguments, **options)

        return await trio.to_thread.run_sync(run, abandon_on_cancel=True)

    def _opened(self) -> HistoryChecker:
        self._checker = self._checker or HistoryChecker(self.git_dir, self._content, self._cache)
        return self._checker

    def _start_worker(self) -> programs.Process:
        if self._worker:
            with suppress(OSError), self._worker:
                self._worker.kill()
        command = [*python_running("pincerfs.git.history.scan.worker"), self.git_dir, str(self._cache)]
        self._worker = programs.start(
            command, stdin=programs.PIPE, stdout=programs.PIPE, stderr=programs.DEVNULL
        )
        return self._worker
