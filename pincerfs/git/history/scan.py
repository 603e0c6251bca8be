"""Which files in a git history, now or in the past, are closed by a rule or objected to."""

import math
import os
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pincerfs.git.dirs import work_trees
from pincerfs.git.history import packs
from pincerfs.git.history.index import UNNAMED, open_ledger
from pincerfs.git.history.naming import Backlog, take_in
from pincerfs.git.run import GitFailed, GitObject, SafeGit
from pincerfs.host import programs
from twin.modes import Mode
from twin.paths import lineage, relative, within
from twin.request import Request
from twin.votes.content.secrets.scanner import Unscanned
from twin.votes.content.vote import ContentVote

MOST_BYTES = 2 << 30
MOST_OBJECTS_HERE = 2000
MOST_CLOSED_FILES = 1000
MOST_CLOSED_BYTES = 32 << 20
_WINDOW = 4 << 20
_OVERLAP = 16 << 10

Version = tuple[str, bytes]
"""A file's absolute path, and a blob that it has been."""


@dataclass(frozen=True, slots=True)
class Findings:
    objected: tuple[str, ...] = ()
    closed: tuple[str, ...] = ()
    complete: bool = True
    """If not, the history may hold anything."""


def scan_history(git_dir: str, closed: Sequence[str], content: ContentVote | None, cache: Path) -> Findings:
    """Without `content` no blob is read, and only `closed` is looked for."""
    try:
        return scan_here(git_dir, closed, content, cache, patience=MOST_OBJECTS_HERE)
    except Backlog:
        command = [
            sys.executable,
            "-P",
            "-m",
            "pincerfs.git.history",
            git_dir,
            str(cache),
            "judge" if content else "",
        ]
        with suppress(OSError):
            programs.run(command, seconds=None)
        return scan_here(git_dir, closed, content, cache)


def scan_here(
    git_dir: str, closed: Sequence[str], content: ContentVote | None, cache: Path, patience: float = math.inf
) -> Findings:
    git = SafeGit(git_dir)
    try:
        with open_ledger(cache, git.common) as sql:
            scan = _Scan(sql, git)
            complete = scan.catch_up(content, patience)
            found = list(scan.objected()), list(scan.closed(closed))
            gone = scan.forget_purged({oid for versions in found for _, oid in versions})
    except (OSError, sqlite3.Error):
        return Findings(complete=False)
    objected, held = (tuple(sorted({path for path, oid in each if oid not in gone})) for each in found)
    return Findings(objected, held, complete)


class _Scan:
    def __init__(self, sql: sqlite3.Connection, git: SafeGit) -> None:
        self._sql = sql
        self._git = git
        self._work_trees = work_trees(git.common)
        main = self._work_trees & {os.path.dirname(git.common)}
        self._root = min(main or self._work_trees, key=len, default=git.common)

    def catch_up(self, content: ContentVote | None, patience: float) -> bool:
        self._sql.execute("SAVEPOINT naming")
        try:
            complete = take_in(self._sql, self._git, patience)
        except (GitFailed, OSError):
            self._sql.execute("ROLLBACK TO naming")
            complete = False
        try:
            return (content is None or self._judge(content)) and complete
        except (GitFailed, Unscanned):
            return False

    def _judge(self, content: ContentVote) -> bool:
        if self._sql.execute("PRAGMA user_version").fetchone() != (content.edition,):
            self._sql.execute("UPDATE versions SET objected = NULL")
            self._sql.execute(f"PRAGMA user_version = {content.edition}")
        unjudged = "FROM versions JOIN objects USING (oid) WHERE objected IS NOT 0 AND objected IS NULL"
        [(size,)] = self._sql.execute(f"SELECT total(size) {unjudged}")
        if size > MOST_BYTES:
            return False
        # Versions of one file are deltas of each other, and git unpacks them fastest together.
        rows = self._sql.execute(
            f"SELECT oid, path, versions.rowid {unjudged} ORDER BY +path, size DESC"
        ).fetchall()
        remaining = iter(rows)
        judged = 0
        for blob in self._git.objects([row[0] for row in rows], bodies=True):
            _, path, row = next(each for each in remaining if each[0] == blob.oid)
            objected = _is_objected(blob, os.fsdecode(path), content)
            self._sql.execute("UPDATE versions SET objected = ? WHERE rowid = ?", (objected, row))
            judged += 1
        if judged < len(rows):
            self.forget_purged({row[0] for row in rows})
        return not self._sql.execute(f"SELECT 1 {unjudged}").fetchone()

    def objected(self) -> Iterator[Version]:
        # A blob that was judged without a name is judged by its name once it has one.
        rows = self._sql.execute(
            "SELECT path, oid FROM versions AS version WHERE objected IS NOT 0 AND objected AND (length(path)"
            " OR NOT EXISTS (SELECT 1 FROM versions WHERE oid = version.oid AND length(path)))"
        )
        for path, oid in rows.fetchall():
            loose = packs.loose_path(self._git.common, oid)
            yield loose if path == UNNAMED else os.path.join(self._root, os.fsdecode(path)), oid

    def closed(self, paths: Sequence[str]) -> Iterator[Version]:
        """By their names, and by their present bytes under any name or none."""
        for path in paths:
            # A bare repository could be a copy of any folder above the path.
            for root in self._work_trees or list(lineage(path))[1:]:
                if within(path, root) or within(root, path):
                    yield from self._versions_under(root, relative(path, root) if within(path, root) else ".")
        for file in islice(_files_under(paths), MOST_CLOSED_FILES):
            for oid in packs.blob_ids(file, self._git.hash_name):
                if self._sql.execute("SELECT 1 FROM objects WHERE oid = ?", (oid,)).fetchone():
                    yield file, oid

    def _versions_under(self, root: str, name: str) -> Iterator[Version]:
        path = os.fsencode(name)
        bounds = (path, b"\0", b"\xff\xff") if name == "." else (path, path + b"/", path + b"0")
        rows = self._sql.execute(
            "SELECT path, oid FROM versions JOIN objects USING (oid)"
            " WHERE path = ? OR path >= ? AND path < ?",
            bounds,
        )
        return ((os.path.join(root, os.fsdecode(path)), oid) for path, oid in rows.fetchall())

    def forget_purged(self, blobs: set[bytes]) -> set[bytes]:
        """Those that the user has since removed for good, by rewriting the history and pruning."""
        common, gone = self._git.common, set(blobs)
        with suppress(GitFailed, OSError):
            containers = packs.containers(common) if blobs else {}
            folders = {oid.hex()[:2] for oid in blobs}
            indexes = [name for name in containers if name.endswith(".idx")]
            for name in (*folders & containers.keys(), *indexes):
                if gone:
                    gone.difference_update(packs.oids_in(common, name, self._git.hash_name))
            if (
                gone and indexes
            ):  # An agent could have left the blob in its pack, and struck it from the index.
                self._git.output("verify-pack", *(f"{common}/objects/{name}" for name in indexes))
            self._sql.executemany("DELETE FROM objects WHERE oid = ?", ((oid,) for oid in gone))
            self._sql.executemany(
                "UPDATE versions SET objected = NULL WHERE oid = ?", ((oid,) for oid in gone)
            )
            return gone
        return set()


def _is_objected(blob: GitObject, name: str, content: ContentVote) -> bool:
    objected, offset, window = False, 0, b""
    while offset < blob.size:
        more = blob.body.read(min(_WINDOW, blob.size - offset))
        if not more:
            raise GitFailed(f"git stopped in the middle of {name}")
        offset += len(more)
        window = window[-_OVERLAP:] + more
        request = Request(Mode.READ, "/" + name, content=window, offset=offset - len(window))
        objected = objected or bool(content.objection_to_reading(request, "/"))
    return objected


def _files_under(paths: Sequence[str]) -> Iterator[str]:
    """Not the empty ones, which are all one blob."""
    left = MOST_CLOSED_BYTES
    inside = (f"{folder}/{name}" for path in paths for folder, _, names in os.walk(path) for name in names)
    for file in (*filter(os.path.isfile, paths), *islice(inside, MOST_CLOSED_FILES)):
        with suppress(OSError):
            if 0 < (size := os.lstat(file).st_size) <= left:
                left -= size
                yield file
