"""All private homes: where each is, when it was last used, and what of it may go."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pincerfs.host.xdg import state_folder
from pincerfs.sandbox.home import PrivateHome
from pincerfs.workspaces.registry import known_folders, stable_name

DAY = 24 * 60 * 60
CACHE_DAYS = 14
ORPHAN_DAYS = 90
LARGEST_CACHES = 5 << 30
# Each can be downloaded or built again. Conversations and memory are in none of them.
CACHES = """
    .cache .npm .bun/install/cache .cargo/registry .cargo/git .codex/packages .gradle/caches .m2/repository
    .local/share/claude/versions .local/share/pnpm/store .yarn/berry/cache go/pkg/mod
""".split()  # noqa: SIM905


class StoredHome(NamedTuple):
    folder: Path
    area: str
    """Empty for a home that has not been used since areas were recorded."""

    @property
    def agent(self) -> str:
        return self.folder.name

    @property
    def used(self) -> float:
        return self.folder.stat().st_mtime

    def size(self, *names: str) -> int:
        """In bytes on the disk: of these parts of it, or else of all."""
        total = 0
        for top in [self.folder / "home" / name for name in names] or [self.folder]:
            with suppress(OSError, RecursionError):
                for _, _, files, folder in os.fwalk(top):
                    total += sum(os.lstat(name, dir_fd=folder).st_blocks * 512 for name in files)
        return total

    @contextmanager
    def unused(self) -> Iterator[bool]:
        """Whether no run has it. If so, none can take it meanwhile."""
        with open(self.folder / "mountpoints", "a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                yield True

    def remove(self) -> None:
        PrivateHome(str(self.folder.parent)).remove(self.agent)
        with suppress(OSError):
            self.folder.parent.rmdir()


def top() -> Path:
    return state_folder() / "homes"


def folder_for(area: str, agent: str) -> Path:
    """Each agent has its own, so that none finds another's login."""
    folder = top() / stable_name(area) / agent
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.utime(folder)
    return folder


def stored_homes() -> list[StoredHome]:
    areas = {each.name: each.path for each in known_folders().values()}
    return [
        StoredHome(home.parent, areas.get(home.parent.parent.name, ""))
        for home in sorted(top().glob("*/*/home"))
    ]


def pruning_is_due() -> bool:
    """Once a day. A true answer is taken as the pruning done."""
    mark = top() / "pruned"
    with suppress(FileNotFoundError):
        if abs(time.time() - mark.stat().st_mtime) < DAY:
            return False
    mark.touch()
    return True


def prune() -> None:
    """Drop caches that are old or too large, and the long-unused homes of projects that are gone."""
    for home in stored_homes():
        with suppress(OSError):
            used = home.used
            with home.unused() as is_unused:
                idle = (time.time() - used) / DAY
                if is_unused and idle > ORPHAN_DAYS and home.area and not os.path.lexists(home.area):
                    home.remove()
                    continue
                if is_unused and (idle > CACHE_DAYS or home.size(*CACHES) > LARGEST_CACHES):
                    for name in CACHES:
                        if os.path.lexists(home.folder / "home" / name):
                            PrivateHome(str(home.folder / "home")).remove(name)
            os.utime(home.folder, (used, used))


def main() -> None:
    os.nice(19)
    prune()
