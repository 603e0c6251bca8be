"""Which git command is behind a request. A program can call itself anything, so this may only narrow."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase

from pincerfs.approval.callers import command_of, shells_folder
from twin.paths import within

_RESTORING = re.compile(
    "bisect|checkout(-index)?|cherry-pick|merge(-recursive)?|pull|read-tree|rebase|reset|restore|revert"
    "|sparse-checkout|stash|switch|worktree"
)
_COPIERS = frozenset({"cp", "mv", "rsync", "tar", "bsdtar", "cpio", "zip"})
_TAKES_A_VALUE = frozenset({"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env"})


def git_command(pid: int) -> list[str]:
    """Such as `["add", "-A"]`. Empty for another program. jj counts as an `add`, which it begins with."""
    program, arguments = command_of(pid)
    if program == "jj":
        return ["add", "-A"]
    if program.startswith("git-"):
        return [program.removeprefix("git-"), *filter(None, arguments)]
    if program != "git":
        return []
    words = iter(arguments)
    for word in words:
        if word in _TAKES_A_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return [word, *filter(None, words)]
    return [""]


def named_among(names: Iterable[str], pid: int) -> set[str]:
    """Those files of its work tree that the command's paths take in. With no paths, all."""
    paths = [word for word in git_command(pid)[1:] if not word.startswith("-")] or [":/"]
    start = ""
    with suppress(OSError):
        top, folder = os.readlink(f"/proc/{pid}/cwd"), shells_folder(pid)  # git has gone to the top by now.
        start = folder.removeprefix(top) if within(folder, top) else ""
    wanted = [os.path.normpath(each[1:] if each.startswith(":/") else f"{start}/{each}") for each in paths]
    places = (f"/{name}" for name in names)
    return {at[1:] for at in places if any(within(at, each) or fnmatchcase(at, each) for each in wanted)}


def copies_packs(pid: int) -> bool:
    """Would it take a pack as a whole, and never notice a part that is missing?"""
    return command_of(pid)[0] in _COPIERS or git_command(pid)[:1] == ["clone"]


def walks_history(pid: int) -> bool:
    """Would it go on to the versions of other files?"""
    command = git_command(pid)
    return command[:1] in (["log"], ["whatchanged"], ["fsck"]) and "--" not in command


def is_git(pid: int) -> bool:
    return bool(git_command(pid))


def restores_history(pid: int) -> bool:
    """Is this git itself, putting into the work tree what its history holds?

    Alone here, it widens: it spares a change its mark, and lets git remove a file that a branch holds. Both
    are saved for undo, so a program that fooled it would read nothing and plant nothing.
    """
    with suppress(OSError, IndexError):
        is_gits_program = os.path.basename(os.readlink(f"/proc/{pid}/exe")) == "git"
        return is_gits_program and _RESTORING.fullmatch(git_command(pid)[0]) is not None
    return False
