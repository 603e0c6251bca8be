"""What a sandbox sees of the host's files. It is an allow-list: nothing is there unless it is shown.

Nothing is ever covered up, because a cover falls off when the host renames a new file over the old one.
A shown folder that holds something hidden is rebuilt from its other entries instead.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from twin.paths import lineage, within

MOST_LINKS = 40


class Layer(NamedTuple):
    """One step in building the root, named by bubblewrap's option for it."""

    option: str
    destination: str
    source: str = ""


class VisiblePaths:
    def __init__(self, gated: Iterable[str] = (), sealed: Iterable[str] = ()) -> None:
        self.gated = set(gated)
        """Seen through the mount only. An agent can write there, so no link found there is followed."""
        self.sealed = set(sealed)
        """Never seen, whoever asks."""
        self.hidden: set[str] = set()
        """Left out of any shown folder, though something deeper may be shown."""
        self.rebuilt: set[str] = set()
        """Folders to rebuild even if they hide nothing."""
        self.passes_gate: Callable[[str], bool] = lambda _: False
        """May this gated toolchain or setting be shown all the same?"""
        self._shown: set[str] = set()
        self._links: dict[str, str] = {}

    @property
    def shown(self) -> list[str]:
        return [*self._shown]

    def is_gated(self, path: str) -> bool:
        return not self.gated.isdisjoint(lineage(path))

    def is_shown(self, path: str) -> bool:
        for folder in lineage(path):
            if folder in self._shown:
                return True
            if folder in self.hidden or folder in self.gated or folder in self.sealed:
                break
        return False

    def follow(self, path: str, *, users_own: bool = False) -> str | None:
        """The real path, if it exists and may be shown. `users_own` asks `passes_gate` about a gated one."""
        real = self._walk(path, {})
        if real is None or not self.sealed.isdisjoint(lineage(real)):
            return None
        return real if not self.is_gated(real) or (users_own and self.passes_gate(real)) else None

    def show(self, path: str, *, users_own: bool = False) -> str | None:
        """Show a file or a tree read-only, with the links that lead to it. Returns its real path."""
        self.show_links(path)
        real = self.follow(path, users_own=users_own)
        if real and not self.is_shown(real):
            self._shown.add(real)
        return real

    def show_links(self, path: str) -> None:
        """Let `path` lead where it does on the host, without showing what is there."""
        links: dict[str, str] = {}
        if self._walk(path, links):
            self._links.update(links)

    def add_link(self, path: str, target: str) -> None:
        """One that the host does not have."""
        self._links[path] = target

    def _walk(self, path: str, links: dict[str, str]) -> str | None:
        real, steps, budget = "/", path.split("/")[::-1], MOST_LINKS
        while steps:
            step = os.path.normpath(os.path.join(real, steps.pop()))
            try:
                is_link = stat.S_ISLNK(os.lstat(step).st_mode)
            except OSError:
                return None
            if not is_link:
                real = step
                continue
            if self.is_gated(step) or not (budget := budget - 1):
                return None
            target = links[step] = os.readlink(step)
            real = "/" if target.startswith("/") else real
            steps += target.split("/")[::-1]
        return real

    def layers(self) -> Iterator[Layer]:
        """In no order: sort them by depth, with whatever else goes into the root."""
        absent = self.hidden | self.gated | self.sealed
        holders = {folder for path in absent for folder in lineage(os.path.dirname(path))}
        holders.update(folder for path in self.rebuilt for folder in lineage(path))
        for path in self._shown:
            if path not in absent and self.is_shown(os.path.dirname(path)):
                continue
            if path in holders and os.path.isdir(path):
                yield Layer("--tmpfs", path)
                yield from _entries(path, absent, holders)
            else:
                yield Layer("--ro-bind", path, path)
        for path, target in self._links.items():
            if not self.is_shown(path):
                yield Layer("--symlink", path, target)


def _entries(folder: str, absent: set[str], holders: set[str]) -> Iterator[Layer]:
    for entry in entries(folder):
        if entry.path in absent:
            continue
        if entry.is_symlink():
            yield Layer("--symlink", entry.path, os.readlink(entry.path))
        elif entry.is_dir() and entry.path in holders:
            yield Layer("--dir", entry.path)
            yield from _entries(entry.path, absent, holders)
        elif entry.is_dir() or entry.is_file():
            yield Layer("--ro-bind-try", entry.path, entry.path)


def entries(folder: str) -> list[os.DirEntry[str]]:
    """A folder that cannot be listed has nothing to show."""
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def holds_any(folder: str, paths: Iterable[str]) -> bool:
    return any(within(path, folder) for path in paths)
