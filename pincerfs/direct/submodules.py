"""Keeps the user's git out of a direct folder.

A dependency folder may hold anything but one thing: a repository that the index lists as a submodule,
whose settings `git status` would run. Direct writes cannot be checked, so the index is.
"""

import os
import re

from pincerfs.git.dirs import git_dir_of
from pincerfs.git.run import SafeGit
from pincerfs.host import disk
from twin.paths import lineage, within

_SUBMODULE_MODE = (0o160000).to_bytes(4)
_INDEX = re.compile(r"/(index|sharedindex\.\w+)\Z")


def is_index(path: str) -> bool:
    return bool(_INDEX.search(path)) and os.path.lexists(os.path.dirname(path) + "/HEAD")


def may_list_a_submodule(index: str) -> bool:
    with open(disk.open_path(index, disk.READING), "rb") as file:
        return os.fstat(file.fileno()).st_nlink > 1 or _SUBMODULE_MODE in (file.read() or b"")


def git_may_enter(folder: str) -> bool:
    """Blocks. Raises GitFailed if an index cannot be read."""
    for top in lineage(folder):
        if (git_dir := git_dir_of(top)) and (index := disk.status_if_present(f"{git_dir}/index")):
            if index.st_nlink > 1:
                return True
            shared = (f"{git_dir}/{name}" for name in os.listdir(git_dir) if _INDEX.search(f"/{name}"))
            for mode, _, path in SafeGit(git_dir).staged() if any(map(may_list_a_submodule, shared)) else ():
                if mode == b"160000" and within(os.path.join(top, os.fsdecode(path)), folder):
                    return True
    return False
