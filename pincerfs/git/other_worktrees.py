"""Worktrees that lie outside the agent's view keep their files in a git directory that lies inside it.

To git in the sandbox they look deleted. So they are shown as locked, which stops `git worktree prune` and
`git gc` from unregistering them, and whatever else would change their HEAD, index or branch is refused.
"""

import os
import re
from collections.abc import Callable

from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.questions import Outcome
from pincerfs.git.dirs import setting
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.host.mounts import pincerfs_mountpoints
from pincerfs.inodes.backing import Backing, Overlay
from pincerfs.journal.git import files
from pincerfs.journal.git.kinds import kind_of
from twin.modes import Mode
from twin.paths import within
from twin.request import Request

_LINKED = re.compile(r"(?s)(.*?(?:\.git|\.bare)(?:/modules/.+?)?/worktrees/[^/]+)(?:/(.*))?")
_OF_THE_MAIN_ONE = ("index", "config.worktree", "info/sparse-checkout", "logs/HEAD", "HEAD")


class OtherWorktrees(Overlay):
    def __init__(self, authorizer: Authorizer, serves: Callable[[str], bool]) -> None:
        super().__init__()
        self._authorizer, self._serves = authorizer, serves
        self._lock_files: dict[str, GitMemoryFile] = {}

    def covers(self, folder: bytes) -> bool:
        return b"/worktrees/" in folder and folder.rsplit(b"/", 3)[1] == b"worktrees"

    async def find(self, path: str, pid: int) -> Backing | None:
        git_dir, _, name = path.rpartition("/")
        if name != "locked" or os.path.lexists(path) or not self._unseen_tree(git_dir):
            return None
        if path not in self._lock_files:
            self._lock_files[path] = GitMemoryFile(b"it lies outside the sandbox\n", gated=False)
        return self._lock_files[path]

    def before_change(self, path: str, mode: Mode, pid: int, source: str = "") -> None:
        """`source` is the file that is about to be renamed to `path`."""
        if ".git/" in path or "/.bare/" in path:
            tree = self._owner(path) or self._branch_owner(path, mode, source)
            rule = tree and self._authorizer.twin.ruling(path, mode)
            if tree and not (rule and (rule.effect, rule.path) == ("allow", path)):
                request = Request(mode, path, program=self._authorizer.callers[pid].program)
                reason = f"this would change the worktree {tree}, which lies outside the workspace"
                self._authorizer.conclude(request, Outcome(False, "twin", reason))

    def _owner(self, path: str) -> str:
        if path.endswith("/worktrees"):
            linked = files.worktree_dirs(os.path.dirname(path))[1:]
            return next(filter(None, map(self._unseen_tree, linked)), "")
        if "/worktrees/" in path and (found := _LINKED.fullmatch(path)):
            git_dir, name = found[1], found[2] or ""
        else:
            top, _, name = path.partition("/.git/")
            git_dir = f"{top}/.git"
            if not name or self._serves(top):
                return ""
            if not (name in _OF_THE_MAIN_ONE or name.startswith("modules/") or kind_of(name) == "operation"):
                return ""
        # `git gc` expires the logs of every worktree, under a lock file as usual.
        expiring = name.startswith("logs/") and os.path.lexists(f"{path}.lock")
        return "" if expiring or name.endswith(".lock") else self._unseen_tree(git_dir)

    def _branch_owner(self, path: str, mode: Mode, source: str) -> str:
        shared, _, branch = path.partition("/refs/heads/")
        if path.endswith("/packed-refs") and (source or not os.path.lexists(f"{path}.lock")):
            shared = os.path.dirname(path)
            old, new = files.packed_refs(shared), files.refs_in(files.read_text(source))
            refs = [ref for ref, value in old.items() if new.get(ref) != value]
            refs = [
                ref for ref in refs if ref.startswith("refs/heads/") and not files.loose_value(shared, ref)
            ]
        elif branch and not branch.endswith(".lock") and files.is_git_dir(shared):
            ref = f"refs/heads/{branch}"
            packing = mode is Mode.DELETE and files.packed_refs(shared).get(ref) == files.loose_value(
                shared, ref
            )
            refs = [] if packing else [ref]
        else:
            return ""
        users = (shared + user for ref in refs for user in files.users_of(shared, ref))
        return next(filter(None, map(self._unseen_tree, users)), "")

    def _unseen_tree(self, git_dir: str) -> str:
        """The folder that is checked out from this git directory, if that exists and is not served."""
        tree = named_work_tree(git_dir)
        return tree if tree and not self._serves(tree) and points_here(tree, git_dir) else ""


def named_work_tree(git_dir: str) -> str:
    """Where the directory says that it is checked out. An agent may have written that."""
    if git_dir.endswith("/.git"):
        return os.path.dirname(git_dir)
    marker = files.loose_value(git_dir, "gitdir")
    named = os.path.dirname(marker) if marker else setting(git_dir, "core.worktree")
    return os.path.normpath(os.path.join(git_dir, named)) if named and "\0" not in named else ""


def points_here(tree: str, git_dir: str) -> bool:
    # A worktree that was made through a bare mount is named by its path there. Looking would hang the mount.
    if any(within(tree, mountpoint) for mountpoint in pincerfs_mountpoints()):
        return False
    pointer = files.loose_value(tree, ".git").removeprefix("gitdir: ") or ".git"
    return os.path.normpath(os.path.join(tree, pointer)) == git_dir
