"""Shows the agent its own versions of held files."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import trio

from pincerfs.held.merging.updates import updated
from pincerfs.held.store import HeldFile, HeldStore
from pincerfs.held.version import Version, version_at
from pincerfs.host import disk
from pincerfs.inodes.backing import Backing, Overlay


@dataclass(frozen=True)
class HeldBacking(Backing):
    """Reads are judged as the real file's would be, since the copy may hold its secrets."""

    file: str
    writable = True
    held = True

    def open(self, flags: int) -> int:
        return disk.open_path(self.file, flags)


class HeldOverlay(Overlay):
    # git renames these onto its configuration, and the kernel goes on trusting the name as long as before.
    varying_names = frozenset({b"config.lock", b"config.worktree.lock"})

    def __init__(self, store: HeldStore, may_see_values: Callable[[str], bool]) -> None:
        super().__init__()
        self.store = store
        self._may_see_values = may_see_values
        self._up_to_date: dict[str, tuple[Version, Version]] = {}

    def refresh(self) -> set[str]:
        """After a review, or another mount, may have changed the store."""
        changed = self.store.reload()
        for path in changed:
            self.outdated(path)
        return changed

    def covers(self, folder: bytes) -> bool:
        return folder in self.store.folders

    def backing(self, data: str) -> HeldBacking:
        return HeldBacking(self.store.data_path(data))

    async def find(self, path: str, pid: int) -> Backing | None:
        held = self.store.files.get(path)
        if held and (self.store.changed_elsewhere() or not os.path.lexists(self.store.data_path(held.data))):
            self.refresh()
            held = self.store.files.get(path)
        held = held and await self.up_to_date(path)
        if held and not held.data:
            raise FileNotFoundError
        return self.backing(held.data) if held else None

    async def up_to_date(self, path: str) -> HeldFile | None:
        store = self.store
        while (held := store.files.get(path)) and (held.base_settings or self._may_see_values(path)):
            real, seen = state = version_at(path), store.version(held)
            if self._up_to_date.get(path) == state:
                break
            update = await trio.to_thread.run_sync(updated, held, real, seen, self._may_see_values(path))
            if store.changed_elsewhere():
                self.refresh()
            if (store.files.get(path), version_at(path), store.version(held)) != (held, real, seen):
                continue
            self._up_to_date[path] = real, update.version if update else seen
            if update and update.version.content == real.content:
                store.drop(path)
            elif update:
                store.rebase(held, *update)
        return held

    async def listing(self, folder: bytes, names: list[bytes], pid: int) -> list[bytes]:
        paths = self.store.folders.get(folder, ())
        held = {os.fsencode(path)[len(folder) :]: self.store.files[path].data for path in paths}
        return [name for name in names if name not in held] + [name for name, data in held.items() if data]
