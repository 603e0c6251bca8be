"""Tells what the user put on their local branches from what got there through a mount.

A mount notes in the store that it is changing refs, before it does. Whatever has moved by the next look is
then the mount's, and whatever moves at another time is the user's. A crash errs towards the mount.
"""

import os
import re
import sqlite3
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import trio

from pincerfs.git.dirs import main_work_tree
from pincerfs.git.history.objects import object_id
from pincerfs.git.run import Committed, GitFailed, SafeGit
from twin.store.connection import Store
from twin.store.migrations import Migrations
from twin.store.writer import writable

CHANGING_SECONDS = 2
_RAW = re.compile(rb":+((?:[0-7]{6} )+)((?:[0-9a-f]{40,64} )+)[A-Z]+\0([^\0]*)\0")
_SEEN = "INSERT INTO git_branches VALUES (?, ?, NULL, ?) ON CONFLICT DO UPDATE SET seen = excluded.seen"
_SPELL_OVER = "DELETE FROM git_changing WHERE git_dir = ? AND (until < ? OR until = ?)"

migrations = Migrations("git-branches")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    # `users` is the last tip that the user gave the branch, and `seen` its tip at the last look.
    db.execute(
        "CREATE TABLE git_branches (git_dir BLOB, name BLOB, users BLOB, seen BLOB,"
        " PRIMARY KEY (git_dir, name))"
    )
    db.execute("CREATE TABLE git_changing (git_dir BLOB PRIMARY KEY, until REAL NOT NULL)")
    db.execute(
        "CREATE TABLE git_mounted (git_dir BLOB, name BLOB, mode INTEGER, oid BLOB,"
        " PRIMARY KEY (git_dir, name, mode, oid))"
    )


class UsersBranches:
    """Of one repository. Only files that are `wanted` are followed."""

    def __init__(self, store: Store, git_dir: str, wanted: Callable[[str], bool]) -> None:
        store.migrate(migrations)
        self._store = store
        self._git = SafeGit(git_dir)
        self._key = os.fsencode(git_dir)
        self._wanted = wanted
        self._lock = trio.Lock()
        self._held: dict[bytes, set[Committed]] = {}
        self._held_at: set[bytes] = set()
        self.until = 0.0

    async def changing(self) -> None:
        if time.time() > self.until - CHANGING_SECONDS / 2:
            async with self._lock:
                await self._look()
                self.until = time.time() + CHANGING_SECONDS
                await writable(self._store)
                with self._store.writing() as sql:
                    sql.execute("REPLACE INTO git_changing VALUES (?, ?)", (self._key, self.until))

    async def settle(self, ending: bool = False) -> None:
        """`ending`: this mount will change nothing more."""
        async with self._lock:
            await self._look(self.until if ending else 0)
            if ending or time.time() > self.until:
                self.until = 0

    async def hold(self, name: str, content: bytes, mode: int) -> bool:
        path = os.fsencode(name)
        async with self._lock:
            await self._look()
            held = await self._users_versions([path])
        forms = {content, content.replace(b"\r\n", b"\n")}
        mode = (
            stat.S_IFLNK if stat.S_ISLNK(mode) else stat.S_IFREG | (0o755 if mode & stat.S_IXUSR else 0o644)
        )
        return any(
            Committed(path, mode, object_id(b"blob", form, self._git.hash_name)) in held for form in forms
        )

    async def _look(self, ended: float = 0) -> None:
        """If git fails, all stays as it was, so nothing becomes the user's."""
        with suppress(GitFailed):
            started, mounts = time.time(), self._is_changing()
            tips = await trio.to_thread.run_sync(branch_tips, self._git)
            mounts = mounts or self._is_changing()
            rows = self._rows("SELECT name, seen FROM git_branches WHERE git_dir = ?")
            seen = {name: tip for name, tip in rows if tip}
            moved = {name: tips.get(name) for name in {*tips, *seen} if tips.get(name) != seen.get(name)}
            if mounts:
                arrived = await self._arrivals(filter(None, moved.values()), seen.values())
                await writable(self._store)
                with self._store.writing() as sql:
                    versions = [(self._key, *each) for each in arrived]
                    sql.executemany("REPLACE INTO git_mounted VALUES (?, ?, ?, ?)", versions)
                    sql.executemany(_SEEN, [(self._key, name, tip) for name, tip in moved.items()])
                    sql.execute(_SPELL_OVER, (self._key, started, ended))
            elif moved:
                await writable(self._store)
                with self._store.writing() as sql:
                    branches = [(self._key, name, tip, tip) for name, tip in moved.items()]
                    sql.executemany("REPLACE INTO git_branches VALUES (?, ?, ?, ?)", branches)
                    sql.execute("DELETE FROM git_branches WHERE users IS NULL AND seen IS NULL")

    def _is_changing(self) -> bool:
        return bool(self._rows("SELECT 1 FROM git_changing WHERE git_dir = ?"))

    async def _arrivals(self, tips: Iterable[bytes], earlier: Iterable[bytes]) -> set[Committed]:
        if not (new := list(tips)):
            return set()
        brought = await trio.to_thread.run_sync(
            _versions, self._git, [*new, *(b"^" + tip for tip in earlier)], []
        )
        root = main_work_tree(self._git.git_dir)
        names = {
            name for name in {each.name for each in brought} if self._wanted(f"{root}/{os.fsdecode(name)}")
        }
        return {each for each in brought if each.name in names} - await self._users_versions(names)

    async def _users_versions(self, names: Iterable[bytes]) -> set[Committed]:
        tips = {
            tip
            for (tip,) in self._rows("SELECT users FROM git_branches WHERE git_dir = ? AND users IS NOT NULL")
        }
        if tips != self._held_at:
            self._held, self._held_at = {}, tips
        if tips and (unknown := [name for name in names if name not in self._held]):
            with suppress(GitFailed):
                found = await trio.to_thread.run_sync(_versions, self._git, list(tips), unknown)
                self._held |= {name: {each for each in found if each.name == name} for name in unknown}
        mounted = self._rows("SELECT name, mode, oid FROM git_mounted WHERE git_dir = ?")
        return {each for name in names for each in self._held.get(name, ())} - set(
            map(Committed._make, mounted)
        )

    def _rows(self, query: str) -> list[tuple[bytes, ...]]:
        return self._store.sql.execute(query, (self._key,)).fetchall()


def branch_tips(git: SafeGit) -> dict[bytes, bytes]:
    """A symbolic ref is no branch: its target can change without it."""
    listing = git.with_refs(
        "for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(symref)", "refs/heads"
    )
    return {words[0]: words[1] for words in map(bytes.split, listing.splitlines()) if len(words) == 2}


def _versions(git: SafeGit, revisions: list[bytes], names: list[bytes]) -> set[Committed]:
    """Those that the commits bring in, at these paths or at any."""
    listed = b"".join(revision + b"\n" for revision in revisions)
    paths = ("--", *map(os.fsdecode, names))
    commits = git.with_refs("rev-list", "--ignore-missing", "--full-history", "--stdin", *paths, input=listed)
    raw = git.with_refs("diff-tree", "--stdin", "-r", "-c", "--root", "--raw", "-z", *paths, input=commits)
    found = ((name, int(modes.split()[-1], 8), oids.split()[-1]) for modes, oids, name in _RAW.findall(raw))
    return {Committed(name, mode, bytes.fromhex(oid.decode())) for name, mode, oid in found if mode}
