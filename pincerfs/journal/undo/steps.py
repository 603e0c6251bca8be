"""The single steps of an undo. Each is journalled as an agent's would be, so an undo can be undone.

Paths are resolved without following any link: the agent may have left one wherever a folder was.
"""

import errno
import os
import stat
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pincerfs.host.disk import RENAME_NOREPLACE, by_descriptor, opened, parent_of, rename, status_if_present
from pincerfs.host.xdg import state_folder
from pincerfs.journal.copies import (
    link_descriptor,
    reopen,
)
from pincerfs.journal.hooks import ChangeHooks, Unsaved
from pincerfs.journal.saving import at_once
from pincerfs.journal.undo.net_effect import File
from pincerfs.journal.undo.remaking import NO_ROOM, describe, fill, make, need_room, write_new


def spare_name() -> str:
    return f".pincerfs-undo-{os.urandom(6).hex()}"


def reason_of(error: OSError | Unsaved) -> str:
    if isinstance(error, Unsaved):
        return f"{error}; free space in {state_folder()}, or pass --force"
    if error.errno in NO_ROOM and error.strerror == os.strerror(error.errno):
        return "no room; free some space on the disk that holds it, and undo again"
    return error.strerror or str(error)


class Edits:
    def __init__(self, journal: ChangeHooks, anyway: bool) -> None:
        self._journal, self._anyway = journal, anyway
        self._spent: list[str] = []
        self.remade: list[tuple[int, int]] = []

    def remove(self, path: str) -> None:
        with parent_of(path) as (folder, name):
            self._saved(lambda anyway: self._journal.removing(path, folder, name, anyway))
            with self._journalled(path):
                is_folder = stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
                (os.rmdir if is_folder else os.unlink)(name, dir_fd=folder)

    def move(self, old: str, new: str, replacing: bool = False) -> None:
        with parent_of(old) as (source, old_name), parent_of(new) as (target, new_name):
            if replacing:
                self._saved(lambda anyway: self._journal.removing(new, target, new_name, anyway))
            with self._journalled(new):
                self._journal.moving(old, new, False, self._anyway)
                flags = 0 if replacing else RENAME_NOREPLACE
                rename(source, os.fsencode(old_name), target, os.fsencode(new_name), flags)

    def make_folder(self, path: str, mode: int) -> None:
        with parent_of(path) as (folder, name), self._creating(path):
            os.mkdir(name, mode, dir_fd=folder)

    def make_folders_above(self, path: str) -> None:
        if not status_if_present(folder := os.path.dirname(path)):
            self.make_folders_above(folder)
            self.make_folder(folder, 0o777)

    @contextmanager
    def drafted(
        self, draft: str, content: bytes, mode: int | None = None, mtime_ns: int = 0
    ) -> Iterator[None]:
        """A new file, or a link if `mode` says so. It goes again unless it is moved into place meanwhile."""
        with parent_of(draft) as (folder, name):
            with self._creating(draft):
                write_new(folder, name, content, mode, mtime_ns)
            made = os.lstat(name, dir_fd=folder)
            try:
                yield
            finally:
                if (found := status_if_present(draft)) and os.path.samestat(found, made):
                    self.remove(draft)

    def put(self, file: File, path: str, replacing: bool, link_to: str | None = None) -> None:
        """Make the file as it was, or one more name for `link_to`. It appears whole or not at all."""
        try:
            self._put(file, path, replacing, link_to)
        except OSError as error:
            if error.errno not in NO_ROOM or not file.blob:
                raise
            # There is no room for both versions. The present one is saved before it gives up its blocks.
            present = status_if_present(path) if replacing else None
            is_file = present is not None and stat.S_ISREG(present.st_mode)
            need_room(path, file.blob, present if is_file else None, error.errno)
            self.rewrite(file, path)

    def _put(self, file: File, path: str, replacing: bool, link_to: str | None) -> None:
        spare, lent = f"{path.rpartition('/')[0]}/{spare_name()}", False
        with parent_of(spare) as (folder, name):
            try:
                with self._creating(spare):
                    if link_to:
                        with opened(link_to, os.O_PATH) as fd:
                            link_descriptor(fd, name, folder)
                    else:
                        lent = make(file, folder, name)
                inode = os.lstat(name, dir_fd=folder).st_ino
                self.move(spare, path, replacing)
            except BaseException:
                with suppress(FileNotFoundError):
                    os.unlink(name, dir_fd=folder)
                raise
        if file.first and not link_to:
            self.remade.append((file.first.st_ino, inode))
        if file.blob and not link_to:
            if lent:
                os.unlink(file.blob)
            else:
                self._spent.append(file.blob)

    def rewrite(self, file: File, path: str) -> None:
        """Put the file right where it is, which reaches all of its names."""
        with opened(path, os.O_PATH) as fd:
            if file.blob:
                need_room(path, file.blob, os.fstat(fd), errno.ENOSPC)
            self._saved(lambda anyway: self._journal.changing(path, fd, bool(file.blob), anyway))
            try:
                if file.blob:
                    with open(reopen(fd, os.O_WRONLY | os.O_TRUNC), "wb") as target:
                        fill(target.fileno(), file.blob)
                describe(fd, file)
            finally:
                self._journal.changed(path, os.fstat(fd))

    def set_mode(self, path: str, mode: int) -> None:
        with opened(path, os.O_PATH | os.O_DIRECTORY) as fd:
            at_once(self._journal.changing(path, fd, False, anyway=True))
            try:
                os.chmod(by_descriptor(fd), stat.S_IMODE(mode))
            finally:
                self._journal.changed(path, os.fstat(fd))

    def _saved(self, save: Callable[[bool], Coroutine[Any, Any, None]]) -> None:
        try:
            at_once(save(False))
        except Unsaved:
            # The disk is full. What is back in the workspace need not stay in the journal too.
            while self._spent:
                with suppress(FileNotFoundError):
                    os.unlink(self._spent.pop())
            at_once(save(self._anyway))

    @contextmanager
    def _creating(self, path: str) -> Iterator[None]:
        self._journal.creating(path)
        with self._journalled(path):
            yield

    @contextmanager
    def _journalled(self, path: str) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._journal.failed(path)
            raise
        self._journal.changed(path, status_if_present(path))
