"""Finds out what an object or a part of a pack holds, once: each result goes into the ledger."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pincerfs.git.dirs import main_work_tree, open_plainly
from pincerfs.git.history.containers import containers, index_of, read_index
from pincerfs.git.history.objects import LARGEST, Damaged, Pack, Unpacked, object_id
from pincerfs.git.history.scan.ledger import ANY_EDITION, UNNAMED, ledger_file, open_ledger, writing
from pincerfs.git.history.scan.naming import name_new_objects
from pincerfs.git.run import SafeGit
from twin.votes.content.effort import Unscanned
from twin.votes.content.vote import ContentVote, unchecked

STRETCH = 64 << 10
_PACKS_KEPT = 4
_WINDOW, _OVERLAP = 4 << 20, 16 << 10
# The blobs that have a byte in a range, and those that they are deltas on.
_BLOBS_IN_RANGE = """
WITH RECURSIVE needed(start, stop, oid, base) AS (
    SELECT start, stop, oid, base FROM blobs WHERE pack = :pack AND stop > :low AND start < :high
        AND start >= coalesce((SELECT max(start) FROM blobs WHERE pack = :pack AND start <= :low), 0)
    UNION SELECT blobs.start, blobs.stop, blobs.oid, blobs.base
        FROM needed JOIN blobs ON pack = :pack AND blobs.start = needed.base)
SELECT * FROM needed ORDER BY start
"""


class PackedBlob(NamedTuple):
    start: int
    stop: int
    oid: bytes
    """Empty for bytes that are no object."""
    base: int


class BlobVersion(NamedTuple):
    name: str
    """A path that the blob has had, from the top of its work tree. Empty if it had none."""
    objection: str


class PackFile(NamedTuple):
    path: str
    fd: int
    id: int
    """Not by its times, which git renews whenever it would have written one of its objects."""

    @classmethod
    def of(cls, path: str, fd: int) -> "PackFile":
        pack, index = os.fstat(fd), os.lstat(index_of(path))
        return cls(path, fd, hash((pack.st_ino, pack.st_size, index.st_ino, index.st_ctime_ns)))


class HistoryChecker:
    """For one thread at a time."""

    def __init__(self, git_dir: str, content: ContentVote, cache: Path) -> None:
        self._git = SafeGit(git_dir)
        self._root = main_work_tree(git_dir)
        self._content = content
        self._sql = open_ledger(ledger_file(cache, git_dir))
        self._packs: dict[int, Pack] = {}
        self._failed: dict[tuple[bytes, bytes], str] = {}  # Or each read of a large blob would try again.

    def name_new_objects(self, patience: float) -> None:
        name_new_objects(self._sql, self._git, patience)

    def names(self, oid: bytes | None = None) -> list[str]:
        """Of one blob, or of all."""
        where, values = (" WHERE oid = ?", (oid,)) if oid else ("", ())
        rows = self._sql.execute(f"SELECT DISTINCT path FROM versions{where}", values)
        return [os.fsdecode(path) for (path,) in rows if path != UNNAMED]

    def objected_to(self, most_to_scan: int) -> list[BlobVersion]:
        """As far as is known after scanning so many more blobs."""
        edition = self._content.edition
        query = "SELECT DISTINCT oid FROM versions WHERE edition IS NOT ? AND edition IS NOT ? LIMIT ?"
        self.versions_by_id(
            [oid for (oid,) in self._sql.execute(query, (edition, ANY_EDITION, most_to_scan))]
        )
        query = (
            "SELECT DISTINCT path, objection FROM versions WHERE edition = ? AND objection != '' ORDER BY 1"
        )
        rows = self._sql.execute(query, (edition,))
        return [BlobVersion(os.fsdecode(path), objection) for path, objection in rows if path != UNNAMED]

    def versions(self, oid: bytes, body: Callable[[], bytes]) -> list[BlobVersion]:
        """None for a blob that has not been taken in. `body` is called only if a verdict is missing."""
        found, edition = [], self._content.edition
        rows = self._sql.execute("SELECT path, objection, edition FROM versions WHERE oid = ?", (oid,))
        for path, objection, judged_by in rows.fetchall():
            if (oid, path) in self._failed:
                objection = self._failed[oid, path]
            elif judged_by not in (edition, ANY_EDITION):
                try:
                    objection = self._objection(os.fsdecode(path), body())
                except Unscanned as failure:
                    objection = self._failed[oid, path] = unchecked(failure)
                else:
                    update = "UPDATE versions SET objection = ?, edition = ? WHERE oid = ? AND path = ?"
                    self._sql.execute(update, (objection, edition, oid, path))
            found.append(BlobVersion(os.fsdecode(path), objection))
        return found

    def versions_by_id(self, oids: list[bytes]) -> dict[bytes, list[BlobVersion]]:
        """For blobs that git is left to find."""
        found = {}
        for blob in self._git.objects(oids, bodies=True):
            if blob.size > LARGEST:
                break
            body = blob.body.read(blob.size)
            if object_id(b"blob", body, self._git.hash_name) == blob.oid:
                found[blob.oid] = self.versions(blob.oid, partial(bytes, body))
        return found

    def _objection(self, name: str, body: bytes) -> str:
        """A window at a time, since each has a time limit."""
        kinds = self._content.kinds_at([f"{self._root}/{name or 'blob'}"], self._root, tracked=True)
        rest = (io.BytesIO(body), len(body)) if len(body) > _WINDOW + _OVERLAP else None
        for start in range(0, len(body), _WINDOW):
            window = body[start : start + _WINDOW + _OVERLAP]
            if objection := self._content.objection(window, kinds, starts_file=not start, rest=rest):
                return objection
        return ""

    def verify(self, file: PackFile) -> None:
        """Raises `Damaged` unless the pack has an index that is its own."""
        if not self._sql.execute("SELECT 1 FROM packs WHERE id = ?", (file.id,)).fetchone():
            self._pack(file)

    def unpack(self, file: PackFile, start: int) -> Unpacked:
        return self._pack(file).unpack(file.fd, start)

    def packed_versions(self, file: PackFile, blobs: list[PackedBlob]) -> dict[bytes, list[BlobVersion]]:
        def body(start: int) -> bytes:
            return self.unpack(file, start).body

        return {blob.oid: self.versions(blob.oid, partial(body, blob.start)) for blob in blobs if blob.oid}

    def blobs(self, file: PackFile, low: int, high: int) -> list[PackedBlob]:
        """Any other byte in the range belongs to a commit, a tree or a tag."""
        wanted = range(low // STRETCH, (high - 1) // STRETCH + 1)
        query = "SELECT number FROM stretches WHERE pack = ? AND number >= ? AND number < ?"
        done = {number for (number,) in self._sql.execute(query, (file.id, wanted.start, wanted.stop))}
        for number in wanted:
            if number not in done:
                self._unpack_stretch(file, number)
        rows = self._sql.execute(_BLOBS_IN_RANGE, {"pack": file.id, "low": low, "high": high})
        return list(map(PackedBlob._make, rows))

    def _unpack_stretch(self, file: PackFile, number: int) -> None:
        pack, found = self._pack(file), dict[int, tuple[bytes, int]]()
        starts = pack.starts_between(number * STRETCH, (number + 1) * STRETCH)
        for start in starts:
            query = "SELECT 1 FROM blobs WHERE pack = ? AND start = ?"
            if start in found or (
                start < number * STRETCH and self._sql.execute(query, (file.id, start)).fetchone()
            ):
                continue
            try:
                unpacked = pack.unpack(file.fd, start)
            except Damaged:
                found[start] = b"", 0
                continue
            if unpacked.kind == b"blob":
                found[start] = unpacked.oid, unpacked.base
                starts += [unpacked.base] if unpacked.base else []
        rows = [(file.id, start, pack.end_of(start), *facts) for start, facts in found.items()]
        with writing(self._sql):
            self._sql.execute("INSERT OR IGNORE INTO packs (id) VALUES (?)", (file.id,))
            self._sql.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?, ?)", rows)
            self._sql.execute("INSERT OR IGNORE INTO stretches VALUES (?, ?)", (file.id, number))

    def _pack(self, file: PackFile) -> Pack:
        if file.id not in self._packs:
            if len(self._packs) >= _PACKS_KEPT:
                del self._packs[next(iter(self._packs))]
            self._packs[file.id] = Pack(file.fd, read_index(file.path), self._git.hash_name)
        return self._packs[file.id]

    def unchecked_bytes(self) -> int:
        return sum(os.fstat(file.fd).st_size for file in self._pack_files() if not self._is_checked(file))

    def check_ahead(self) -> None:
        """Every pack, so that no later read has to wait. What is known of packs that are gone is dropped."""
        gone = {id for (id,) in self._sql.execute("SELECT id FROM packs")}
        for file in self._pack_files():
            gone.discard(file.id)
            if not self._is_checked(file):
                with suppress(Damaged):
                    for low in range(0, os.fstat(file.fd).st_size, STRETCH):
                        self.packed_versions(file, self.blobs(file, low, low + STRETCH))
                self._sql.execute("REPLACE INTO packs VALUES (?, ?)", (file.id, self._content.edition))
        with writing(self._sql):
            for table, column in (("packs", "id"), ("stretches", "pack"), ("blobs", "pack")):
                self._sql.executemany(f"DELETE FROM {table} WHERE {column} = ?", ((id,) for id in gone))

    def _is_checked(self, file: PackFile) -> bool:
        query = "SELECT 1 FROM packs WHERE id = ? AND edition = ?"
        return bool(self._sql.execute(query, (file.id, self._content.edition)).fetchone())

    def _pack_files(self) -> Iterator[PackFile]:
        for path in containers(self._git.common):
            if path.endswith(".pack"):
                with suppress(OSError), open(path, "rb", opener=open_plainly) as pack:
                    yield PackFile.of(path, pack.fileno())
