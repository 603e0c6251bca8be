"""The parts of a repository that lie outside its workspace, and are served through the same gate.

A `.git` file can name any folder, so the folder must show that it belongs to this workspace. Otherwise an
archive with such a file in it would have any of the user's repositories served.
"""

import os
from contextlib import suppress

from pincerfs.git.closed.index import LOW_BITS, read_entries
from pincerfs.git.dirs import (
    borrowed_objects,
    common_dir,
    git_dir_of,
    own_git_dirs,
    points_back,
    setting,
    with_submodules,
    work_trees,
)
from pincerfs.git.run import GitFailed, SafeGit
from twin.paths import within


def outside_git_dirs(workspace: str) -> list[str]:
    """The git directory, if it is outside, and each object folder that is borrowed from outside."""
    if not (git_dir := git_dir_of(workspace)):
        return []
    common = common_dir(git_dir)
    if within(git_dir, workspace):
        own = []
    elif points_back(git_dir, workspace):
        own = [common] if git_dir in own_git_dirs(common) and not within(workspace, common) else [git_dir]
    elif not within(workspace, git_dir) and _is_separate(git_dir, workspace):
        own = [git_dir]
    else:
        return []
    if not any(within(common, top) for top in (workspace, *own)):
        return own
    lent = {store for each in with_submodules(common) for store in borrowed_objects(each)}
    apart = (store for store in lent if not within(workspace, store))
    return own + sorted(store for store in apart if not any(within(store, top) for top in (workspace, *own)))


def _is_separate(git_dir: str, workspace: str) -> bool:
    """`--separate-git-dir` leaves no pointer back, but the index notes the inode of each file."""
    if common_dir(git_dir) != git_dir or setting(git_dir, "core.bare") != "false":
        return False
    if git_dir.endswith("/.git") or setting(git_dir, "core.worktree") or workspace in work_trees(git_dir):
        return False
    if not os.path.lexists(git_dir + "/index"):
        return not any(names for _, _, names in os.walk(git_dir + "/objects"))
    with suppress(GitFailed):
        for entry in read_entries(SafeGit(git_dir)):
            with suppress(OSError):
                if entry.inode == os.lstat(os.path.join(workspace, entry.name)).st_ino & LOW_BITS:
                    return True
    return False
