"""Lets `git gc` succeed without the bytes of closed objects: git never copies what a kept pack holds.

A real pack that holds one is shown with a `.keep` file. Closed loose objects are left out of listings, and
put in a kept pack with no contents, which only the step that chooses what to copy can see.
"""

import os
import re

from pincerfs.git.callers import git_command
from pincerfs.git.closed.files import ClosedFiles
from pincerfs.git.dirs import hash_name, subfolders
from pincerfs.git.history.containers import is_loose
from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.history.objects import pack_without_contents
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.inodes.backing import Backing, Overlay

_HOUSEKEEPING = frozenset({"multi-pack-index", "prune", "prune-packed", "repack"})
# These only start the others. One follows each commit, which must not wait for a check of the whole history.
_PLANNING = frozenset({"gc", "maintenance"})
_CONTAINER = re.compile(rb"/objects/(?:[0-9a-f]{2}|pack)/\Z")


class KeptFromRepack(Overlay):
    def __init__(self, history: HistoryGate, files: ClosedFiles) -> None:
        super().__init__()
        self._history = history
        self._files = files
        self._keep_files: dict[str, Backing] = {}
        self._closed_loose: dict[str, Backing] = {}

    def covers(self, folder: bytes) -> bool:
        return b"/objects/" in folder and bool(_CONTAINER.search(folder))

    def keeps(self, path: str) -> bool:
        """Is it a kept pack, or the index of one?"""
        stem, _, ending = path.rpartition(".")
        return ending in ("pack", "idx") and f"{stem}.keep" in self._keep_files

    async def find(self, path: str, pid: int) -> Backing | None:
        if path in self._closed_loose:
            return self._closed_loose[path] if _chooses(git_command(pid)) else None
        if not path.endswith(".keep") or os.path.lexists(path):
            return None
        command, pack = git_command(pid), path.removesuffix("keep") + "pack"
        if not _keeps_house(command):
            return None
        # Once shown it stays, or one step of a `gc` could drop objects that the next takes for packed.
        unknown = path not in self._keep_files and command[0] not in _PLANNING
        if unknown and await self._history.holds_closed(pack):
            self._keep_files[path] = GitMemoryFile(b"")
        return self._keep_files.get(path)

    async def listing(self, folder: bytes, names: list[bytes], pid: int) -> list[bytes]:
        command, path = git_command(pid), os.fsdecode(folder[:-1])
        if not path.endswith("/pack"):
            hidden = await self._closed_in(path) if _keeps_house(command) else []
            return [name for name in names if os.fsdecode(name) not in map(os.path.basename, hidden)]
        store = os.path.dirname(path)
        folders = subfolders(store) if _chooses(command) else []
        if not (closed := [file for each in folders for file in await self._closed_in(each)]):
            return names
        oids = [bytes.fromhex("".join(file.split("/")[-2:])) for file in closed]
        contents = (*pack_without_contents(oids, hash_name(os.path.dirname(store))), b"")
        files = dict(zip(("pack-closed.pack", "pack-closed.idx", "pack-closed.keep"), contents, strict=True))
        self._closed_loose |= {f"{path}/{name}": GitMemoryFile(files[name], gated=False) for name in files}
        return [*names, *map(os.fsencode, files)]

    async def _closed_in(self, folder: str) -> list[str]:
        files = (f"{folder}/{name}" for name in os.listdir(folder))
        return [file for file in files if is_loose(file) and await self._files.judge(file)]


def _keeps_house(command: list[str]) -> bool:
    return _chooses(command) or (bool(command) and command[0] in _HOUSEKEEPING | _PLANNING)


def _chooses(command: list[str]) -> bool:
    return command[:1] == ["pack-objects"] and "--honor-pack-keep" in command
