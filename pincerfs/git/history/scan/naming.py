"""Taking a repository's new objects into its ledger, and finding every path that each blob has had."""

import hashlib
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pincerfs.git.dirs import own_git_dirs
from pincerfs.git.history.containers import containers, oids_in
from pincerfs.git.history.scan.ledger import ANY_EDITION, UNNAMED, writing
from pincerfs.git.run import GitFailed, GitObject, SafeGit

MOST_OBJECTS = 3_000_000
# A few trees that hold each other many times over can spell billions of paths.
SPARE_NAMES, NAMES_AN_OBJECT = 500_000, 10
LARGEST_TREE = 32 << 20
_FOLDER, _LINK, _SUBMODULE = b"40000", b"120000", b"160000"


class TooLarge(Exception):
    """The history is past a bound."""


class Backlog(Exception):
    """There are more new objects than the caller has patience for."""


def name_new_objects(sql: sqlite3.Connection, git: SafeGit, patience: float) -> None:
    """All of them or none. Runs no git if no container has changed."""
    now = containers(git.common)
    known = dict(sql.execute("SELECT name, stamp FROM containers"))
    changed = [name for name, stamp in now.items() if known.get(os.fsencode(name)) != stamp]
    if not changed:
        return
    listed = sorted({oid for name in changed for oid in oids_in(name, git.hash_name)})
    fresh = _absent_from(sql, "objects", listed) if known else listed
    if len(fresh) > MOST_OBJECTS:
        raise TooLarge
    if len(fresh) > patience:
        raise Backlog
    kinds: dict[bytes, list[bytes]] = defaultdict(list)
    for entry in git.objects(fresh, bodies=False):
        kinds[entry.kind].append(entry.oid)
    walk = _Walk(sql, git, SPARE_NAMES + NAMES_AN_OBJECT * len(fresh))
    commits = git.objects(kinds[b"commit"], bodies=True)
    walk.descend(bytes.fromhex(tree.decode()) for commit in commits for tree in _root_of(commit))
    walk.descend(walk.tops(_absent_from(sql, "trees", set(kinds[b"tree"]) - {oid for oid, _ in walk.trees})))
    stray = _absent_from(
        sql, "versions", set(kinds[b"blob"]) - {oid for oid, _ in walk.versions | walk.links}
    )
    versions = sorted(walk.versions | _staged_names(git, set(stray)))
    with writing(sql):
        read = sorted((oid,) for oids in kinds.values() for oid in oids)
        sql.executemany("INSERT OR IGNORE INTO objects VALUES (?)", read)
        sql.executemany("INSERT OR IGNORE INTO trees VALUES (?, ?)", sorted(walk.trees))
        sql.executemany("INSERT OR IGNORE INTO versions (oid, path) VALUES (?, ?)", versions)
        sql.executemany(f"INSERT OR IGNORE INTO versions VALUES (?, ?, '', {ANY_EDITION})", walk.links)
        sql.execute("DELETE FROM containers")
        sql.executemany(
            "INSERT INTO containers VALUES (?, ?)", ((os.fsencode(name), now[name]) for name in now)
        )


def _absent_from(sql: sqlite3.Connection, table: str, oids: Iterable[bytes]) -> list[bytes]:
    return [oid for oid in oids if not sql.execute(f"SELECT 1 FROM {table} WHERE oid = ?", (oid,)).fetchone()]


def _body(entry: GitObject) -> bytes:
    if entry.size > LARGEST_TREE:
        raise TooLarge
    return entry.body.read(entry.size)


def _root_of(commit: GitObject) -> list[bytes]:
    return re.findall(rb"\Atree ((?:[0-9a-f]{2})+)\n", _body(commit))


def _staged_names(git: SafeGit, stray: set[bytes]) -> set[tuple[bytes, bytes]]:
    """For blobs that no tree names."""
    named: set[tuple[bytes, bytes]] = set()
    for git_dir in own_git_dirs(git.common) if stray else ():
        with suppress(GitFailed):  # They are then judged without a name.
            named |= {(oid, path) for _, oid, path in SafeGit(git_dir).staged() if oid in stray}
    return named | {(oid, UNNAMED) for oid in stray - {oid for oid, _ in named}}


class _Walk:
    """Down the trees, a level at a time. A tree is read once for each folder that it has been."""

    def __init__(self, sql: sqlite3.Connection, git: SafeGit, most_names: int) -> None:
        self.trees: set[tuple[bytes, bytes]] = set()
        self.versions: set[tuple[bytes, bytes]] = set()
        self.links: set[tuple[bytes, bytes]] = set()
        self._sql = sql
        self._git = git
        self._width = hashlib.new(git.hash_name).digest_size
        self._entry = re.compile(rb"(?s)[0-7]+ [^\0]*\0.{%d}" % self._width)
        self._names_left = most_names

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
                self.trees.add((tree, folder))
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
                        (self.links if mode == _LINK else self.versions).add((oid, folder + name))
        return below

    def _walked(self, oid: bytes, folders: list[bytes]) -> bool:
        query = "SELECT 1 FROM trees WHERE oid = ? AND folder = ?"
        return all(self._sql.execute(query, (oid, folder)).fetchone() for folder in folders)

    def _read(self, trees: list[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
        for tree in self._git.objects(trees, bodies=True):
            yield tree.oid, self._entry.findall(_body(tree))
