"""The files that git's configuration includes. git reads them as it reads that configuration."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from pincerfs.git.dirs import common_dir, git_dir_of, own_git_dirs, read_small, with_submodules
from twin.paths import lineage, within
from twin.roots import Root, Roots
from twin.votes.content.autorun.gitconfig import Malformed, settings_in

MOST_FILES = 100
FRESH_SECONDS = 0.25
"""Every write asks, so the files are not read each time."""
_INCLUDE = re.compile(r"include(?:if\..*)?\.path", re.DOTALL)


class IncludedFiles:
    """Whatever their conditions, and if missing too. A folder above one counts, as it could be a link."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._places: set[str] = set()
        self._expires, self._read_for = 0.0, list[Root]()

    def __contains__(self, path: str) -> bool:
        if time.monotonic() > self._expires or self._read_for != list(self._roots):
            self.refresh()
        return path in self._places

    def refresh(self) -> None:
        places = (place for file in self._files() for place in lineage(file))
        self._places = {place for place in places if not within(self._roots.workspace, place)}
        self._expires, self._read_for = time.monotonic() + FRESH_SECONDS, list(self._roots)

    def _files(self) -> set[str]:
        files, found = list(self._configurations()), set[str]()
        while files and len(found) < MOST_FILES:
            file = files.pop()
            with suppress(ValueError):
                for name in _named_in(read_small(os.path.realpath(file))):
                    path = os.path.normpath(os.path.join(os.path.dirname(file), os.path.expanduser(name)))
                    files += [] if path in found else [path]
                    found |= {path, os.path.realpath(path)}
        return found

    def _configurations(self) -> Iterator[str]:
        users = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        yield from (os.path.expanduser("~/.gitconfig"), f"{users}/git/config")
        for git_dir in filter(None, (git_dir_of(root.path) for root in self._roots if root.role != "git")):
            for common in with_submodules(common_dir(git_dir)):
                yield f"{common}/config"
                yield from (f"{each}/config.worktree" for each in own_git_dirs(common))


@lru_cache(maxsize=MOST_FILES)
def _named_in(configuration: bytes) -> list[str]:
    names: list[str] = []
    if b"include" in configuration.lower():
        with suppress(Malformed):
            names.extend(value for key, value in settings_in(configuration) if _INCLUDE.fullmatch(key))
    return names
