"""The files that a repository's configuration includes. git reads them as it reads that configuration."""

import os
import re
from contextlib import suppress

from pincerfs.git.dirs import common_dir, git_dir_of, read_small
from twin.votes.content.autorun.gitconfig import Malformed, settings_in

MOST_FILES = 100
_INCLUDE = re.compile(r"include(?:if\..*)?\.path", re.DOTALL)


def included_files(work_tree: str) -> set[str]:
    """Whatever their conditions, and whether or not they exist. Each also by its real path."""
    users = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    files = [os.path.expanduser("~/.gitconfig"), f"{users}/git/config"]
    if git_dir := git_dir_of(work_tree):
        files += [f"{common_dir(git_dir)}/config", f"{git_dir}/config.worktree"]
    found: set[str] = set()
    while files and len(found) < MOST_FILES:
        file = files.pop()
        with suppress(Malformed, ValueError):
            for key, value in settings_in(read_small(os.path.realpath(file))):
                if _INCLUDE.fullmatch(key):
                    path = os.path.normpath(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
                    files += [] if path in found else [path]
                    found |= {path, os.path.realpath(path)}
    return found
