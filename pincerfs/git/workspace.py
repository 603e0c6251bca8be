"""The shape of a workspace on disk: its repositories and its folders. Every command imports this."""

import os
from collections.abc import Callable
from itertools import islice

from pincerfs.git.pointers import resolved
from twin.areas.tree import DirEntry
from twin.paths import lineage, within
from twin.roots import Roots

MOST_ENTRIES = 5000


def is_repository(folder: str) -> bool:
    return bool(_marker_in(folder))


def _marker_in(folder: str) -> str:
    """What makes it a repository, of git's or of jj's."""
    # Agents' own sandboxes leave empty placeholders named .git about.
    git, jj = os.path.join(folder, ".git"), os.path.join(folder, ".jj")
    if os.path.lexists(git + "/HEAD") or _linked_git_dir(folder):
        return git
    return jj if os.path.lexists(jj + "/repo") else ""


def find_workspace(cwd: str) -> str:
    """The repository that holds `cwd`, or else `cwd` itself."""
    return next(filter(is_repository, lineage(cwd)), cwd)


def home_area(start: str, workspace: str, made: Callable[[str], bool] = lambda path: False) -> str:
    """The root of the area that an agent started in `start` is at home in."""
    return DiskTree(workspace, made).repository_of(start) or start


def _linked_git_dir(folder: str, seen_from: str = "") -> str:
    """Where the .git file of a submodule or a linked worktree points, or "" if there is none."""
    label, _, target = os.fsdecode(_head(os.path.join(folder, ".git"))).rstrip("\r\n").partition(": ")
    return resolved(seen_from or folder, target) if label == "gitdir" else ""


def _head(path: str) -> bytes:
    """The start of a regular file. An agent may have put anything in its place."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(
            path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)
        ) as file:
            return file.read(4096) or b""
    except OSError:
        return b""


class DiskTree:
    def __init__(
        self,
        workspace: str,
        made: Callable[[str], bool],
        roots: Roots | None = None,
        origins: Callable[[str], tuple[str, ...]] = lambda path: (),
    ) -> None:
        self._workspace = workspace
        self.made = made
        self.origins = origins
        self.roots = roots or Roots(workspace)

    def repository_of(self, start: str) -> str | None:
        roots = [folder for folder in lineage(start) if self._is_users_repository(folder)]
        while len(roots) > 1 and within(roots[1], self._workspace) and self.related(roots[0], roots[1]):
            del roots[0]
        if not roots:
            return None
        return roots[0] if within(roots[0], self._workspace) else self._workspace

    def _is_users_repository(self, folder: str) -> bool:
        """An agent's `git init` over the user's folders must not merge them into one area."""
        marker = _marker_in(folder)
        return bool(marker) and (not self.made(marker) or self.made(folder))

    def holds_git(self, folder: str) -> bool:
        return os.path.lexists(folder + "/.git")

    def related(self, nested: str, outer: str) -> bool:
        # `git mv` moves the folder first. Until it has mended the pointer, that fits only the old place.
        git_dirs = filter(None, (_linked_git_dir(nested, place) for place in (nested, *self.origins(nested))))
        owners = (os.path.join(outer, ".git"), _linked_git_dir(outer), *self.roots.git_dirs)
        return any(within(git_dir, owner) for git_dir in git_dirs for owner in owners if owner)

    def entries(self, folder: str) -> list[DirEntry]:
        try:
            with os.scandir(folder) as listing:
                return [
                    DirEntry(entry.name, entry.is_dir(follow_symlinks=False))
                    for entry in islice(listing, MOST_ENTRIES)
                    if not entry.is_symlink()
                ]
        except (OSError, ValueError):
            return []

    def tracked(self, repository: str) -> int:
        header = _head(os.path.join(_linked_git_dir(repository) or repository + "/.git", "index"))
        return int.from_bytes(header[8:12]) if header.startswith(b"DIRC") else 0

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_empty(self, path: str) -> bool:
        try:
            return not os.listdir(path) if os.path.isdir(path) else os.lstat(path).st_size == 0
        except (OSError, ValueError):
            return False
