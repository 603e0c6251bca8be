"""A loose file for each object that a pack was served without. Its open is judged like any other."""

import os
import re
from contextlib import suppress

import trio

from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.history.objects import Damaged, as_loose
from pincerfs.git.history.packs import Withheld
from pincerfs.git.history.scan.checking import HistoryChecker, PackFile
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay

_LOOSE = re.compile(r"/objects/([0-9a-f]{2})(?:/([0-9a-f]{38,62}))?\Z")
_MOST_FILES_KEPT = 16


class PackedAsLoose(Overlay):
    def __init__(self, history: HistoryGate) -> None:
        super().__init__()
        self._history = history
        self._files: dict[str, Backing] = {}

    def covers(self, folder: bytes) -> bool:
        return bool(self._history.withheld) and b"/objects/" in folder

    async def find(self, path: str, pid: int) -> Backing | None:
        withheld = self._history.withheld
        if not (loose := _LOOSE.search(path)) or os.path.lexists(path):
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


def _is_beside(folder: str, withheld: Withheld) -> bool:
    return withheld.pack.startswith(os.path.dirname(folder) + "/pack/")
