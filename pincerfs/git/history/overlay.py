"""What git is shown beside a pack that is served with zeros in it."""

import os
import re
from contextlib import suppress

import trio

from pincerfs.git.callers import git_command
from pincerfs.git.history.checking import HistoryChecker, PackFile
from pincerfs.git.history.gate import HistoryGate, Withheld
from pincerfs.git.history.objects import Damaged, as_loose
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay

REPACKS = frozenset({"gc", "repack", "maintenance", "multi-pack-index"})
_LOOSE = re.compile(r"/objects/([0-9a-f]{2})(?:/([0-9a-f]{38,62}))?\Z")
_MOST_FILES_KEPT = 16


class PackedAsLoose(Overlay):
    """A loose file for each withheld object, and a `.keep` file that makes `gc` leave their pack alone."""

    def __init__(self, history: HistoryGate) -> None:
        super().__init__()
        self._history = history
        self._files: dict[str, Backing] = {}
        self._kept: dict[str, Backing] = {}

    def covers(self, folder: bytes) -> bool:
        return b"/objects/" in folder

    async def find(self, path: str, pid: int) -> Backing | None:
        if path.endswith(".keep"):
            return await self._keep(path, pid)
        withheld = self._history.withheld
        if not withheld or not (loose := _LOOSE.search(path)) or os.path.lexists(path):
            return None
        if not loose[2]:
            if any(oid.startswith(loose[1]) and _is_beside(path, each) for oid, each in withheld.items()):
                # A real one, since git may write there too. It removes empty ones in time.
                with suppress(OSError), disk.parent_of(path) as (folder, name):
                    os.mkdir(name, dir_fd=folder)
            return None
        found = withheld.get(loose[1] + loose[2])
        return await self._loose(path, found) if found and _is_beside(os.path.dirname(path), found) else None

    async def _loose(self, path: str, withheld: Withheld) -> Backing | None:
        if path not in self._files:
            try:
                with disk.opened(withheld.pack, disk.READING) as fd:
                    file = PackFile.of(withheld.pack, fd)
                    blob = await withheld.history.check(HistoryChecker.unpack, file, withheld.start)
            except (Damaged, FileNotFoundError):
                return None
            backing = GitMemoryFile(await trio.to_thread.run_sync(as_loose, blob))
            if len(self._files) >= _MOST_FILES_KEPT:
                del self._files[next(iter(self._files))]
            self._files.setdefault(path, backing)
        return self._files[path] if os.path.lexists(withheld.pack) else None

    async def _keep(self, path: str, pid: int) -> Backing | None:
        command = git_command(pid)
        repacks = command and (command[0] in REPACKS or "--honor-pack-keep" in command)
        if not repacks or os.path.lexists(path):
            return None
        # Once shown it stays, or one step of a `gc` could drop objects that the next takes for packed.
        if path not in self._kept and await self._history.holds_closed(path.removesuffix("keep") + "pack"):
            self._kept[path] = GitMemoryFile(b"")
        return self._kept.get(path)

    def keeps(self, path: str) -> bool:
        """Is it a kept pack, or the index of one?"""
        stem, _, ending = path.rpartition(".")
        return ending in ("pack", "idx") and f"{stem}.keep" in self._kept


def _is_beside(folder: str, withheld: Withheld) -> bool:
    return withheld.pack.startswith(os.path.dirname(folder) + "/pack/")
