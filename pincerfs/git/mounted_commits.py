"""Files that the host would run and that an agent committed, to appear at the user's next checkout."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pincerfs.git.branches.record import branch_tips, migrations
from pincerfs.git.dirs import common_dir, git_dir_of, main_work_tree
from pincerfs.git.run import Committed, GitFailed, SafeGit
from twin.paths import within
from twin.store.connection import Store


class MountedCommit(NamedTuple):
    path: str
    branch: str
    commit: str
    """The branch's tip."""
    old: bytes | None
    """The file as the user last left it on that branch."""
    new: bytes
    mode: int
    git_dir: str
    version: Committed


def commits_through_mount(store: Store, workspace: str) -> list[MountedCommit]:
    """Those at the tip of a branch. A live mount should first be asked to `settle_branches`."""
    store.migrate(migrations)
    own = git_dir_of(workspace)
    found: list[MountedCommit] = []
    for (key,) in store.sql.execute("SELECT DISTINCT git_dir FROM git_mounted").fetchall():
        git_dir = os.fsdecode(key)
        is_own = own is not None and git_dir == common_dir(own)
        if is_own or within(git_dir, workspace):
            with suppress(GitFailed):
                found += _at_tips(store, git_dir, workspace if is_own else main_work_tree(git_dir))
    return found


def accept(store: Store, commit: MountedCommit) -> None:
    """The user has seen this version, so it is not listed again."""
    with store.writing() as sql:
        sql.execute(
            "DELETE FROM git_mounted WHERE git_dir = ? AND name = ? AND mode = ? AND oid = ?",
            (os.fsencode(commit.git_dir), *commit.version),
        )


def _at_tips(store: Store, git_dir: str, root: str) -> Iterator[MountedCommit]:
    git, key = SafeGit(git_dir), (os.fsencode(git_dir),)
    mounted = set(store.sql.execute("SELECT name, mode, oid FROM git_mounted WHERE git_dir = ?", key))
    branches = store.sql.execute("SELECT name, users FROM git_branches WHERE git_dir = ?", key)
    users, names = dict(branches), sorted({os.fsdecode(name) for name, _, _ in mounted})
    for branch, tip in branch_tips(git).items():
        for version in _files(git, tip, names):
            if version in mounted:
                name = os.fsdecode(version.name)
                earlier = _files(git, users[branch], [name]) if users.get(branch) else []
                old = _body(git, earlier[0]) if earlier and earlier[0] not in mounted else None
                where = f"{root}/{name}", os.fsdecode(branch), tip.decode()
                yield MountedCommit(*where, old, _body(git, version), version.mode, git_dir, version)


def _files(git: SafeGit, commit: bytes, names: list[str]) -> list[Committed]:
    wanted = set(map(os.fsencode, names))
    return [
        each
        for each in git.committed(commit.decode(), *names)
        if each.name in wanted and (stat.S_ISREG(each.mode) or stat.S_ISLNK(each.mode))
    ]


def _body(git: SafeGit, version: Committed) -> bytes:
    return git.output("cat-file", "blob", version.oid.hex())
