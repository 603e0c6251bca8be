"""The agent's private home, as the host touches it.

The agent may have left anything there: a link to the real home, a FIFO, a folder with no permissions.
So no link is followed, only small regular files are read, and whatever is in the way is removed.
"""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from pincerfs.host.atomic import write_atomically
from pincerfs.host.disk import FOLDER, READING, by_descriptor, open_path, opened, parent_of
from twin.paths import lineage

LARGEST_FILE = 8 << 20


class PrivateHome:
    """Names are relative to the home."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        os.makedirs(folder, mode=0o700, exist_ok=True)
        os.chmod(folder, stat.S_IRWXU)
        self._mountpoints = Path(folder).with_name("mountpoints")
        self.is_first_user = False

    def enter(self) -> None:
        """Mark it as in use until this process ends. Its first user clears what earlier ones mounted on.

        That cannot be done sooner: removing a mountpoint takes the mount from any sandbox that has it.
        """
        lock = os.open(self._mountpoints, os.O_RDWR | os.O_CREAT, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.is_first_user = True
            for name in sorted(set(self._mountpoints.read_bytes().split(b"\0")[:-1]), reverse=True):
                self._clear_mountpoint(os.fsdecode(name))
            os.truncate(lock, 0)
        fcntl.flock(lock, fcntl.LOCK_SH)

    def note_mountpoint(self, name: str) -> None:
        with open(self._mountpoints, "ab") as record:
            record.write(os.fsencode(name) + b"\0")

    def _clear_mountpoint(self, name: str) -> None:
        """And the folders that were made to hold it. Nothing with any content goes."""
        with suppress(OSError):
            for path in takewhile(self.folder.__ne__, lineage(f"{self.folder}/{name}")):
                with parent_of(path) as (folder, leaf):
                    status = os.lstat(leaf, dir_fd=folder)
                    if stat.S_ISDIR(status.st_mode):
                        os.rmdir(leaf, dir_fd=folder)
                    elif stat.S_ISLNK(status.st_mode) or not status.st_size:
                        os.unlink(leaf, dir_fd=folder)

    def read(self, name: str) -> bytes | None:
        with suppress(OSError), opened(f"{self.folder}/{name}", os.O_PATH) as fd:
            status = os.fstat(fd)
            # Root could read a file with no permissions, but inside it cannot.
            if (
                stat.S_ISREG(status.st_mode)
                and status.st_mode & stat.S_IRUSR
                and status.st_size <= LARGEST_FILE
            ):
                with open(os.open(by_descriptor(fd), READING), "rb") as file:
                    return file.read(LARGEST_FILE)
        return None

    def is_leased(self, name: str) -> bool:
        """Does another run hold a lease on it? Then `read` finds nothing."""
        with suppress(OSError), opened(f"{self.folder}/{name}", os.O_PATH) as fd:
            try:
                if stat.S_ISREG(os.fstat(fd).st_mode):
                    os.close(os.open(by_descriptor(fd), READING))
            except BlockingIOError:
                return True
        return False

    def write(self, name: str, content: bytes, mode: int = 0o600) -> None:
        """By renaming a new file into place, which is atomic and goes through no link of either kind."""
        with self._parent(name) as (folder, leaf):
            if _kind(folder, leaf) == stat.S_IFDIR:
                _remove(folder, leaf)
            write_atomically(leaf, content, mode=mode, dir_fd=folder, durable=False)

    def remove(self, name: str) -> None:
        with self._parent(name) as (folder, leaf):
            _remove(folder, leaf)

    def link(self, name: str, target: str) -> None:
        with self._parent(name) as (folder, leaf):
            if _kind(folder, leaf) != stat.S_IFLNK or os.readlink(leaf, dir_fd=folder) != target:
                _remove(folder, leaf)
                os.symlink(target, leaf, dir_fd=folder)
                self.note_mountpoint(name)

    def make_mountpoint(self, name: str, is_folder: bool) -> None:
        """bubblewrap would follow a link that it found on the way, and some releases onto the host."""
        with self._parent(name) as (folder, leaf):
            kind = _kind(folder, leaf)
            if is_folder:
                _make_folder(folder, leaf)
            elif kind != stat.S_IFREG:
                self.write(name, b"")
            if kind != _kind(folder, leaf):
                self.note_mountpoint(name)

    @contextmanager
    def _parent(self, name: str) -> Iterator[tuple[int, str]]:
        *steps, leaf = name.split("/")
        folder = open_path(self.folder, FOLDER)
        try:
            for step in steps:
                _make_folder(folder, step)
                folder, above = open_path(step, FOLDER, folder), folder
                os.close(above)
            yield folder, leaf
        finally:
            os.close(folder)


def _kind(folder: int, name: str) -> int:
    try:
        return stat.S_IFMT(os.lstat(name, dir_fd=folder).st_mode)
    except FileNotFoundError:
        return 0


def _make_folder(folder: int, name: str) -> None:
    if _kind(folder, name) != stat.S_IFDIR:
        _remove(folder, name)
        with suppress(FileExistsError):
            os.mkdir(name, 0o700, dir_fd=folder)
    with opened(name, FOLDER, folder) as fd:
        if ~os.fstat(fd).st_mode & stat.S_IRWXU:
            os.chmod(by_descriptor(fd), stat.S_IRWXU)


def _remove(folder: int, name: str) -> None:
    with suppress(FileNotFoundError):
        if _kind(folder, name) != stat.S_IFDIR:
            os.unlink(name, dir_fd=folder)
            return
        # A tree that cannot be emptied can still be moved out of the way.
        aside = f".{os.urandom(8).hex()}.old"
        os.rename(name, aside, src_dir_fd=folder, dst_dir_fd=folder)
        with suppress(OSError, RecursionError):
            # Go leaves its modules' folders read-only.
            for _, folders, _, above in os.fwalk(aside, dir_fd=folder):
                for each in folders:
                    if _kind(above, each) == stat.S_IFDIR:
                        _make_folder(above, each)
        with suppress(RecursionError):
            shutil.rmtree(aside, ignore_errors=True, dir_fd=folder)
