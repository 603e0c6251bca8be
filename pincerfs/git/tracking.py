"""What git tracks and ignores, taken when a task starts, before the agent can edit the ignore rules."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from pincerfs.git.dirs import git_dir_of, subfolders
from pincerfs.git.history.containers import blob_ids
from pincerfs.git.outside import outside_git_dirs
from pincerfs.git.run import GitFailed, SafeGit
from twin.paths import lineage, relative, within
from twin.votes.content.dependencies import DEPENDENCY_FOLDERS

MOST_REPOSITORIES = 100
MOST_FOLDERS_SEARCHED = 2000


@dataclass(frozen=True, slots=True)
class Repository:
    root: str
    git: SafeGit
    tracked: frozenset[str]
    ignored: frozenset[str]
    """Files and whole folders, from the root like `tracked`."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Where git could not be asked, nothing is tracked or ignored, so everything is precious."""

    repositories: dict[str, Repository]
    outside: tuple[str, ...] = ()

    def repository_of(self, path: str) -> Repository | None:
        return next(filter(None, map(self.repositories.get, lineage(os.path.dirname(path)))), None)

    def tracked(self, path: str) -> bool:
        repository = self.repository_of(path)
        return repository is not None and relative(path, repository.root) in repository.tracked

    def disposable(self, path: str) -> bool:
        """Ignored and untracked, or git's own bookkeeping."""
        if "/.git/" in path or "/.jj/" in path or any(within(path, git_dir) for git_dir in self.outside):
            return True
        if not (repository := self.repository_of(path)):
            return False
        name = relative(path, repository.root)
        return name not in repository.tracked and any(
            place[1:] in repository.ignored for place in lineage("/" + name)
        )

    def precious(self, path: str) -> bool:
        """git could not bring it back, and was not told that it does not matter."""
        return not self.tracked(path) and not self.disposable(path)

    def unchanged(self, path: str) -> bool:
        """Tracked, and at this moment the same as git's copy. It reads the file and runs git."""
        repository = self.repository_of(path)
        if repository and self.tracked(path):
            with suppress(GitFailed):
                staged = {oid for _, oid, _ in repository.git.staged(relative(path, repository.root))}
                return not staged.isdisjoint(blob_ids(path, repository.git.hash_name))
        return False


def snapshot(workspace: str) -> Snapshot:
    enclosing = next(filter(git_dir_of, lineage(workspace)), None)
    roots = deque([enclosing] if enclosing else islice(_repositories_under(workspace), MOST_REPOSITORIES))
    repositories: dict[str, Repository] = {}
    while roots and len(repositories) < MOST_REPOSITORIES:
        root = roots.popleft()
        if root not in repositories and (git_dir := git_dir_of(root)):
            git = SafeGit(git_dir)
            repositories[root] = Repository(root, git, frozenset(), frozenset())
            with suppress(GitFailed):
                repositories[root], nested = _survey(
                    root, git, root if within(root, workspace) else workspace
                )
                roots.extend(f"{root}/{name}" for name in nested)
    return Snapshot(repositories, tuple(outside_git_dirs(workspace)))


def _survey(root: str, git: SafeGit, top: str) -> tuple[Repository, list[str]]:
    """Also the folders that may be repositories of their own."""

    def listed(*options: str) -> Iterator[str]:
        names = git.output("ls-files", "-z", "--full-name", *options, work_tree=root, cwd=top)
        return (os.fsdecode(name[0]) for name in re.finditer(rb"[^\0]+", names))

    others = _others(git)
    tracked: set[str] = set()
    nested = []
    for line in listed("-t", "--stage", *others):
        if not line.startswith("? "):
            facts, _, name = line.partition("\t")
            tracked.add(name)
            nested += [name] if facts[2:8] == "160000" else []
        elif line.endswith("/"):
            nested.append(line[2:-1])
    ignored = list(listed(*others, "--ignored", "--directory"))
    nested += [name[:-1] for name in ignored if name.endswith("/")]
    return Repository(root, git, frozenset(tracked), frozenset(name.rstrip("/") for name in ignored)), nested


def untracked_files(root: str) -> list[str]:
    """Those that are not ignored, at this moment."""
    git = SafeGit(git_dir_of(root) or root + "/.git")
    return os.fsdecode(git.output("ls-files", "-z", *_others(git), work_tree=root, cwd=root)).split("\0")[:-1]


def _others(git: SafeGit) -> list[str]:
    exclude = git.common + "/info/exclude"
    return [
        "--others",
        "--exclude-standard",
        "--exclude=/.jj/",
        *[f"--exclude-from={exclude}"] * os.path.isfile(exclude),
    ]


def _repositories_under(workspace: str) -> Iterator[str]:
    folders = deque([workspace])
    for _ in range(MOST_FOLDERS_SEARCHED):
        if not folders:
            return
        folder = folders.popleft()
        if git_dir_of(folder):
            yield folder
        elif os.path.basename(folder) not in DEPENDENCY_FOLDERS:
            folders.extend(subfolders(folder))
