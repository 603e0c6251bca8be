"""Taking a repository's new objects into its ledger, and finding every path that each blob has had."""

import hashlib
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pincerfs.git.dirs import own_git_dirs
from pincerfs.git.history import packs
from pincerfs.git.history.index import UNNAMED
from pincerfs.git.run import GitFailed, GitObject, SafeGit

MOST_OBJECTS = 250_000
MOST_NAMES = 500_000
LARGEST_TREE = 32 << 20
_GAPS = b""  # Among the containers: the last look at them left something out.
_FOLDER, _LINK, _SUBMODULE = b"40000", b"120000", b"160000"


class TooLarge(Exception):
    """The history is past a bound of the scan."""


class Backlog(Exception):
    """There are more new objects than the caller has patience for."""


def take_in(sql: sqlite3.Connection, git: SafeGit, patience: float) -> bool:
    """Returns whether every object could be read. Runs no git if no container has changed."""
    now = packs.containers(git.common)
    known = dict(sql.execute("SELECT name, stamp FROM containers"))
    changed = [name for name, stamp in now.items() if known.get(os.fsencode(name)) != stamp]
    if not changed:
        return _GAPS not in known
    sql.execute("SAVEPOINT objects")
    try:
        # After a gap everything is listed again, or it would be forgotten.
        fresh = _fresh_objects(sql, git, list(now) if _GAPS in known else changed)
        if len(fresh) > patience:
            raise Backlog
        complete = _record(sql, git, fresh)
    except TooLarge:
        sql.execute("ROLLBACK TO objects")
        complete = False
    stamps = {os.fsencode(name): stamp for name, stamp in now.items()} | ({} if complete else {_GAPS: 0})
    sql.execute("DELETE FROM containers")
    sql.executemany("INSERT INTO containers VALUES (?, ?)", stamps.items())
    return complete


def _record(sql: sqlite3.Connection, git: SafeGit, fresh: list[bytes]) -> bool:
    kinds: dict[bytes, list[bytes]] = defaultdict(list)
    for entry in git.objects(fresh, bodies=False):
        kinds[entry.kind].append(entry.oid)
        sql.execute("INSERT INTO objects VALUES (?, ?)", (entry.oid, entry.size))
    walk = _Walk(sql, git)
    commits = git.objects(kinds[b"commit"], bodies=True)
    walk.descend(bytes.fromhex(tree.decode()) for commit in commits for tree in _root_of(commit))
    walk.descend(walk.tops(_absent_from(sql, "trees", kinds[b"tree"])))
    _name_stray_blobs(sql, git, kinds[b"blob"])
    return sum(map(len, kinds.values())) == len(fresh)


def _fresh_objects(sql: sqlite3.Connection, git: SafeGit, containers: list[str]) -> list[bytes]:
    [(known,)] = sql.execute("SELECT count(*) FROM objects")
    packed = sum(packs.count_in(git.common, name) for name in containers if name.endswith(".idx"))
    if packed > known + MOST_OBJECTS:
        raise TooLarge
    held = {oid for name in containers for oid in packs.oids_in(git.common, name, git.hash_name)}
    fresh = _absent_from(sql, "objects", sorted(held)) if known else sorted(held)
    if len(fresh) > MOST_OBJECTS:
        raise TooLarge
    return fresh


def _absent_from(sql: sqlite3.Connection, table: str, oids: list[bytes]) -> list[bytes]:
    return [oid for oid in oids if not sql.execute(f"SELECT 1 FROM {table} WHERE oid = ?", (oid,)).fetchone()]


def _body(entry: GitObject) -> bytes:
    if entry.size > LARGEST_TREE:
        raise TooLarge
    return entry.body.read(entry.size)


def _root_of(commit: GitObject) -> list[bytes]:
    return re.findall(rb"\Atree ((?:[0-9a-f]{2})+)\n", _body(commit))


def _name_stray_blobs(sql: sqlite3.Connection, git: SafeGit, blobs: list[bytes]) -> None:
    if stray := set(_absent_from(sql, "versions", blobs)):
        for git_dir in own_git_dirs(git.common):
            with suppress(GitFailed):  # They are then judged without a name.
                for mode, oid, path in SafeGit(git_dir).staged():
                    if oid in stray:
                        _add_version(sql, mode, path, oid)
        for oid in _absent_from(sql, "versions", sorted(stray)):
            _add_version(sql, b"", UNNAMED, oid)


def _add_version(sql: sqlite3.Connection, mode: bytes, path: bytes, oid: bytes) -> None:
    sql.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", (path, oid, 0 if mode == _LINK else None))


class _Walk:
    """Down the trees, a level at a time. A tree is read once for each folder that it has been."""

    def __init__(self, sql: sqlite3.Connection, git: SafeGit) -> None:
        self._sql = sql
        self._git = git
        self._width = hashlib.new(git.hash_name).digest_size
        self._entry = re.compile(rb"(?s)[0-7]+ [^\0]*\0.{%d}" % self._width)
        self._names_left = MOST_NAMES

    def tops(self, trees: list[bytes]) -> set[bytes]:
        """Those that are not inside another of them."""
        inside = {entry[-self._width :] for _, entries in self._read(trees) for entry in entries}
        return set(trees) - inside

    def descend(self, roots: Iterable[bytes]) -> None:
        level = {oid: [b""] for oid in roots}
        while level:
            level = self._next_level(level)

    def _next_level(self, level: dict[bytes, list[bytes]]) -> dict[bytes, list[bytes]]:
        below: dict[bytes, list[bytes]] = defaultdict(list)
        # Most of a tree's entries are those of the same folder's last tree.
        met: dict[bytes, set[bytes]] = defaultdict(set)
        for tree, entries in self._read([oid for oid in level if not self._walked(oid, level[oid])]):
            for folder in level[tree]:
                self._sql.execute("INSERT OR IGNORE INTO trees VALUES (?, ?)", (tree, folder))
                fresh = set(entries) - met[folder]
                met[folder] |= fresh
                for entry in fresh:
                    mode, _, name = entry[: -self._width - 1].partition(b" ")
                    oid = entry[-self._width :]
                    self._names_left -= 1 + len(folder) // 256
                    if self._names_left < 0:
                        raise TooLarge
                    if mode.lstrip(b"0") == _FOLDER:
                        below[oid].append(folder + name + b"/")
                    elif mode != _SUBMODULE:
                        _add_version(self._sql, mode, folder + name, oid)
        return below

    def _walked(self, oid: bytes, folders: list[bytes]) -> bool:
        query = "SELECT 1 FROM trees WHERE oid = ? AND folder = ?"
        return all(self._sql.execute(query, (oid, folder)).fetchone() for folder in folders)

    def _read(self, trees: list[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
        for tree in self._git.objects(trees, bodies=True):
            yield tree.oid, self._entry.findall(_body(tree))
