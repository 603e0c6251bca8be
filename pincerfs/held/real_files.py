"""The changes that the mount itself makes to real files. Each is saved for undo like the agent's own."""

import os
import stat
from collections.abc import Callable

from pincerfs.gate.gate import Gate
from pincerfs.held.store import fill, make
from pincerfs.held.version import Version
from pincerfs.host import disk

Done = Callable[[str, os.stat_result | None], None]
"""Told what a change has left at a path."""


class RealFiles:
    def __init__(self, gate: Gate, done: Done) -> None:
        self._done = done
        self._gate = gate

    async def set(self, path: str, version: Version, pid: int) -> None:
        """Make `path` hold this version, or nothing."""
        status = disk.status_if_present(path)
        if status and version.is_file and _can_be_rewritten(status):
            await self._rewrite(path, version, pid)
            return
        if status:
            await self._remove(path, stat.S_ISDIR(status.st_mode), pid)
        if version.mode:
            self._create(path, version)

    async def _rewrite(self, path: str, version: Version, pid: int) -> None:
        with disk.opened(path, os.O_WRONLY | os.O_NONBLOCK) as fd:
            await self._gate.saver.changing(path, fd, True, pid)
            try:
                fill(fd, version)
            finally:
                self._done(path, os.fstat(fd))

    async def _remove(self, path: str, is_folder: bool, pid: int) -> None:
        with disk.parent_of(path) as (folder, name):
            await self._gate.saver.removing(path, folder, name, pid)
            try:
                (os.rmdir if is_folder else os.unlink)(name, dir_fd=folder)
            except OSError:
                self._gate.journal.failed(path)
                raise
        self._done(path, None)

    def _create(self, path: str, version: Version) -> None:
        with disk.parent_of(path) as (folder, name):
            self._gate.journal.creating(path)
            try:
                make(folder, name, version)
            except OSError:
                self._gate.journal.failed(path)
                raise
            self._done(path, os.lstat(name, dir_fd=folder))


def _can_be_rewritten(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and bool(status.st_mode & stat.S_IWUSR)
