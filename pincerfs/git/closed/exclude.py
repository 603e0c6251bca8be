"""Which untracked files a git command may read or remove, and how to list them in `info/exclude`."""

import os
import re
from collections.abc import Iterable

from pincerfs.git.tracking import untracked_files

_TAKES_UNTRACKED = re.compile(r"-[a-z]*[ua][a-z]*|--include-untracked|--all")
_MORE_THAN_A_NAME = re.compile(r"[*?\[:]|^/|(?:^|/)\.\.(?:/|$)")


def takes_untracked(command: list[str]) -> bool:
    verb, *arguments = command
    if verb == "stash":
        return any(map(_TAKES_UNTRACKED.fullmatch, arguments))
    return verb == "clean" or (verb == "add" and {"-u", "--update"}.isdisjoint(arguments))


def untracked_for(command: list[str], root: str) -> list[str]:
    """Without regard to its paths, `git add FILE` would have every untracked file scanned."""
    names, paths = untracked_files(root), [word for word in command[1:] if not word.startswith("-")]
    ends = {os.path.basename(os.path.normpath(path)) for path in paths}
    if command[0] != "add" or not ends or "." in ends or any(map(_MORE_THAN_A_NAME.search, paths)):
        return names
    return [name for name in names if not ends.isdisjoint(name.split("/"))]


def as_patterns(names: Iterable[str]) -> bytes:
    quoted = (re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", name)) for name in names)
    return os.fsencode("".join(f"\n/{name}" for name in quoted))
