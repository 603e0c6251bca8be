"""Lets `git gc` succeed without the bytes of closed objects: git never copies what a kept pack holds.

A real pack that holds one is shown with a `.keep` file. Closed loose objects are listed in a kept pack
with no contents, which only the step that chooses what to copy can see.
"""

import os

from pincerfs.git.callers import git_command
from pincerfs.git.closed.files import ClosedFiles
from pincerfs.git.dirs import hash_name, subfolders
from pincerfs.git.history.containers import loose_path, oids_in
from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.history.objects import pack_without_contents
from pincerfs.git.memory_file import GitMemoryFile
from pincerfs.inodes.backing import Backing, Overlay

_REPACKS = frozenset({"gc", "repack", "maintenance", "multi-pack-index"})
_CLOSED_LOOSE = "pack-closed"


class KeptFromRepack(Overlay):
    def __init__(self, history: HistoryGate, files: ClosedFiles) -> None:
        super().__init__()
        self._history = history
        self._files = files
        self._keep_files: dict[str, Backing] = {}
        self._closed_loose: dict[str, Backing] = {}

    def covers(self, folder: bytes) -> bool:
        return folder.endswith(b"/objects/pack/")

    def keeps(self, path: str) -> bool:
        """Is it a kept pack, or the index of one?"""
        stem, _, ending = path.rpartition(".")
        return ending in ("pack", "idx") and f"{stem}.keep" in self._keep_files

    async def find(self, path: str, pid: int) -> Backing | None:
        if path in self._closed_loose:
            return self._closed_loose[path] if _chooses(git_command(pid)) else None
        if not path.endswith(".keep") or not (command := git_command(pid)) or os.path.lexists(path):
            return None
        if command[0] not in _REPACKS and not _chooses(command):
            return None
        # Once shown it stays, or one step of a `gc` could drop objects that the next takes for packed.
        if path not in self._keep_files and await self._history.holds_closed(
            path.removesuffix("keep") + "pack"
        ):
            self._keep_files[path] = GitMemoryFile(b"")
        return self._keep_files.get(path)

    async def listing(self, folder: bytes, names: list[bytes], pid: int) -> list[bytes]:
        if not _chooses(git_command(pid)):
            return names
        store = os.fsdecode(folder).removesuffix("/pack/")
        hashing = hash_name(os.path.dirname(store))
        loose = (oid for each in subfolders(store) if each[-3] == "/" for oid in oids_in(each, hashing))
        if not (closed := [oid for oid in loose if await self._files.judge(loose_path(store, oid))]):
            return names
        files = dict(
            zip(("pack", "idx", "keep"), (*pack_without_contents(closed, hashing), b""), strict=True)
        )
        for ending, content in files.items():
            self._closed_loose[f"{store}/pack/{_CLOSED_LOOSE}.{ending}"] = GitMemoryFile(content, gated=False)
        return [*names, *(f"{_CLOSED_LOOSE}.{ending}".encode() for ending in files)]


def _chooses(command: list[str]) -> bool:
    return command[:1] == ["pack-objects"] and "--honor-pack-keep" in command
