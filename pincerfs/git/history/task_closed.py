"""The parts of a history that hold what the task's own words close ("don't touch infra/").

Such a closing is common and lasts one task, so it shuts only the files that hold those contents. While they
are loose objects, the rest of git keeps working.
"""

import os
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

import trio

from pincerfs.git.dirs import hash_name, is_packed, work_trees
from pincerfs.git.history import packs
from pincerfs.git.history.index import open_ledger
from pincerfs.host.xdg import cache_folder
from twin.modes import Mode, Stance
from twin.prompt.parse import PromptScope
from twin.request import Request
from twin.twin import Twin

_PATHS_A_TURN = 100


class Holders(NamedTuple):
    files: list[str]
    containers: frozenset[str] = frozenset()
    """The loose objects and the packs that hold a version of one of those files."""

    def cover(self, path: str) -> bool:
        if is_packed(path):
            return path in self.containers
        # git reads back every message that it commits.
        return bool(self.files) and not path.endswith("/COMMIT_EDITMSG")


class TaskClosedObjects:
    def __init__(self, twin: Twin) -> None:
        self._twin = twin
        self._reading: PromptScope | None = None
        self._closed: dict[str, bool] = {}
        self._found: dict[str, tuple[object, Holders]] = {}

    async def holders(self, git_dir: str, scan: object) -> Holders:
        """`scan` has brought the ledger up to date. The answer stands as long as it and the task do."""
        reading = self._twin.policy.reading
        if not any(
            Mode.READ in modes for modes in (*reading.closed.values(), *reading.closed_names.values())
        ):
            return Holders([])
        if reading is not self._reading:
            self._reading, self._closed, self._found = reading, {}, {}
        found = self._found
        if git_dir not in found or found[git_dir][0] is not scan:
            found[git_dir] = scan, await self._search(git_dir, self._closed)
        return found[git_dir][1]

    async def _search(self, git_dir: str, closed: dict[str, bool]) -> Holders:
        names = await trio.to_thread.run_sync(_names_in, git_dir)
        for count, path in enumerate(names.keys() - closed.keys()):
            closed[path] = self._is_closed(path)
            if count % _PATHS_A_TURN == 0:
                await trio.lowlevel.checkpoint()
        files = sorted(path for path in names if closed[path] and not self._is_allowed(path))
        containers = await trio.to_thread.run_sync(_containers_of, git_dir, {names[path] for path in files})
        return Holders(files, containers)

    def _is_closed(self, path: str) -> bool:
        opinion = self._twin.policy.objection(self._twin.sanitizer.access(Request(Mode.READ, path), path))
        return opinion is not None and opinion.stance is Stance.DENY

    def _is_allowed(self, path: str) -> bool:
        rule = self._twin.ruling(path, Mode.READ)
        return rule is not None and rule.effect == "allow" and rule.path == path


def _names_in(git_dir: str) -> dict[str, bytes]:
    """Each path that the history has had, in each work tree, and git's name for it."""
    with open_ledger(cache_folder(), git_dir) as sql:
        names = [name for (name,) in sql.execute("SELECT DISTINCT path FROM versions") if name]
    return {os.path.join(root, os.fsdecode(name)): name for root in work_trees(git_dir) for name in names}


def _containers_of(git_dir: str, names: Collection[bytes]) -> frozenset[str]:
    with open_ledger(cache_folder(), git_dir) as sql:
        blobs = {oid for name in names for oid in _versions_of(sql, name)}
    holders = (
        f"{git_dir}/objects/{index.removesuffix('idx')}pack"
        for index in packs.containers(git_dir)
        if blobs and index.endswith(".idx")
        if not blobs.isdisjoint(packs.oids_in(git_dir, index, hash_name(git_dir)))
    )
    return frozenset([*holders, *(packs.loose_path(git_dir, oid) for oid in blobs)])


def _versions_of(sql: sqlite3.Connection, name: bytes) -> list[bytes]:
    # An empty file is one blob with every other, and says nothing.
    query = "SELECT oid FROM versions JOIN objects USING (oid) WHERE path = ? AND size > 0"
    return [oid for (oid,) in sql.execute(query, (name,))]
