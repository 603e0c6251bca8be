"""Held files on the disk: a small record for each path, and beside it the agent's version as a plain file.

Mounts and `mountctl review` share the folder. Each record is replaced in one rename, so none needs a lock.
"""

import errno
import hashlib
import itertools
import json
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pincerfs.git.outside import outside_git_dirs
from pincerfs.held.merging.git_settings import LONGEST, is_git_configuration
from pincerfs.held.version import ABSENT, LARGEST_HELD, Version, version_at
from pincerfs.host import disk
from pincerfs.host.atomic import write_atomically
from twin.paths import within

MOST_HELD = 10_000
_HELD, _MASKED, _SET_ASIDE = ".held", ".masked", ".aside"


class HeldFile(NamedTuple):
    path: str
    data: str
    """The name of the agent's version in the store. Empty if the agent removed the path."""
    base: str
    """The digest of the real file when the hold began."""
    reason: str = ""
    """Empty until the agent's version has been judged."""
    workspace: str = ""
    """Of the mount that held it. The path may lie outside, as in the git directory of a worktree."""
    base_settings: str = ""
    """The text that `base` stands for, if this is a git configuration."""
    moved_to: str = ""
    """Of a removal that is one half of a move."""


class HeldStore:
    def __init__(self, state: Path, workspace: str = "") -> None:
        self._workspace = workspace
        self.touched: dict[str, int] = {}
        """Paths whose held version this process has changed, with a number that grows each time."""
        self._changes = itertools.count(1)
        self._folder = state / "held"
        self.files: dict[str, HeldFile] = {}
        self.folders: dict[bytes, set[str]] = {}
        """The held paths in each folder, whose own path has a final slash."""
        self.masked: set[str] = set()
        """Files of which an agent has been served a masked copy, or that it has moved unread."""
        self.reload()

    def reload(self) -> set[str]:
        """Take in what other processes did. Returns the paths that now lead elsewhere."""
        self._seen = self._stamp()
        before = {(held.path, held.data) for held in self.files.values()}
        self.files, self.folders = {}, {}
        for record in self._records(_HELD):
            self._index(HeldFile(*record))
        self.masked = {path for (path,) in self._records(_MASKED)}
        return {path for path, _ in before ^ {(held.path, held.data) for held in self.files.values()}}

    def changed_elsewhere(self) -> bool:
        return self._stamp() != self._seen

    def _stamp(self) -> int:
        status = disk.status_if_present(str(self._folder))
        return disk.stamp(status) if status else 0

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Our own changes must not pass for somebody else's, nor hide theirs."""
        up_to_date = not self.changed_elsewhere()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        yield
        if up_to_date:
            self._seen = self._stamp()

    def below(self, top: str) -> list[HeldFile]:
        return sorted(held for held in self.files.values() if within(held.path, top))

    def of_workspace(self, workspace: str) -> list[HeldFile]:
        """Linked worktrees share a git directory, and with it what is held there."""
        tops = (workspace, *outside_git_dirs(workspace)) if self.files else ()
        return sorted(
            held
            for held in self.files.values()
            if held.workspace == workspace or any(within(held.path, top) for top in tops)
        )

    def drop_settled(self, workspace: str) -> None:
        """The user may have made the same change themselves, say by running the same installer.

        Or they have undone the other half of a move, and the removal alone would lose the file.
        """
        for held in self.of_workspace(workspace):
            with suppress(OSError):
                real, version = version_at(held.path), self.version(held)
                is_made = (real.content, real.git_mode) == (version.content, version.git_mode)
                if held.reason and (is_made or self._lacks_destination(held)):
                    self.drop(held.path)

    def _lacks_destination(self, held: HeldFile) -> bool:
        if not (held.moved_to and held.path in self.masked):
            return False
        there, visited = held.moved_to, {held.path}
        while (onward := self.files.get(there)) and onward.moved_to and there not in visited:
            visited.add(there)
            there = onward.moved_to
        if onward and onward.data:
            return False
        return not version_at(there).content.startswith(version_at(held.path).content)

    def touch(self, path: str) -> None:
        self.touched[path] = next(self._changes)

    def data_path(self, data: str) -> str:
        return f"{self._folder}/{data}"

    def version(self, held: HeldFile, limit: int = LARGEST_HELD) -> Version:
        return version_at(self.data_path(held.data), limit) if held.data else ABSENT

    def add_data(self, version: Version) -> str:
        if len(version.content) > LARGEST_HELD:
            raise OSError(errno.EFBIG, "the file is too large to hold")
        data = secrets.token_hex(12)
        with self._changing(), disk.opened(str(self._folder), disk.FOLDER) as folder:
            # The owner must be able to read it, or it could not be reviewed.
            make(folder, data, Version(version.content, version.mode | stat.S_IRUSR, version.mtime_ns))
        return data

    def put(self, held: HeldFile) -> None:
        held = held._replace(workspace=self._workspace or held.workspace)
        self.touch(held.path)
        if held.path not in self.files and len(self.files) >= MOST_HELD:
            raise OSError(errno.ENOSPC, "too many files wait for `mountctl review`")
        self._keep(held._replace(base_settings=self._base_settings(held)))

    def _base_settings(self, held: HeldFile) -> str:
        if not is_git_configuration(held.path):
            return ""
        real, earlier = version_at(held.path, LONGEST), self.files.get(held.path, held)
        texts = (os.fsencode(held.base_settings), os.fsencode(earlier.base_settings), real.content)
        return next(
            (os.fsdecode(text) for text in texts if Version(text, real.mode).digest() == held.base), ""
        )

    def rebase(self, held: HeldFile, base: Version, version: Version) -> None:
        """The agent's change is the same as before, and is now one to `base`."""
        settings = held.base_settings and os.fsdecode(base.content)
        self._keep(held._replace(data=self.add_data(version), base=base.digest(), base_settings=settings))

    def _keep(self, held: HeldFile) -> None:
        earlier = self.files.get(held.path)
        self._write(held.path, _HELD, held)
        self._index(held)
        if earlier and earlier.data != held.data:
            self._remove_data(earlier)

    def move(self, held: HeldFile, path: str, base: str) -> None:
        self.put(held._replace(path=path, base=base))
        self._unlist(held.path)

    def drop(self, path: str) -> None:
        self._remove_data(self._unlist(path))

    def note_masked(self, path: str) -> None:
        if path not in self.masked:
            self._write(path, _MASKED, (path,))
            self.masked.add(path)

    def note_set_aside(self, path: str, version: Version) -> None:
        """git has taken the user's uncommitted version off the disk, as for a stash."""
        self._write(path + version.digest(), _SET_ASIDE, (path,))

    def take_set_aside(self, path: str, version: Version) -> bool:
        """Is it that version? It may come back only once, since the user may revise it afterwards."""
        if is_there := (record := self._record(path + version.digest(), _SET_ASIDE)).exists():
            with self._changing():
                record.unlink(missing_ok=True)
        return is_there

    def relocate(self, old: str, new: str) -> None:
        """A folder has been moved."""
        for held in self.below(old):
            self.move(held, new + held.path[len(old) :], held.base)
        for path in [path for path in self.masked if within(path, old)]:
            self.note_masked(new + path[len(old) :])
            self._record(path, _MASKED).unlink(missing_ok=True)
            self.masked.remove(path)

    def _record(self, path: str, suffix: str) -> Path:
        return self._folder / (hashlib.sha256(os.fsencode(path)).hexdigest()[:32] + suffix)

    def _records(self, suffix: str) -> Iterator[list[str]]:
        for record in self._folder.glob(f"*{suffix}"):
            # A power cut can leave a record empty. The real file is untouched then, as by any hold.
            with suppress(FileNotFoundError, ValueError):
                yield json.loads(record.read_bytes())

    def _write(self, path: str, suffix: str, fields: tuple[str, ...]) -> None:
        with self._changing():
            write_atomically(self._record(path, suffix), json.dumps(fields).encode(), durable=False)

    def _index(self, held: HeldFile) -> None:
        self.files[held.path] = held
        self.folders.setdefault(_folder_of(held.path), set()).add(held.path)

    def _unlist(self, path: str) -> HeldFile:
        with self._changing():
            self._record(path, _HELD).unlink(missing_ok=True)
        self.touched.pop(path, None)
        neighbours = self.folders[_folder_of(path)]
        neighbours.remove(path)
        if not neighbours:
            del self.folders[_folder_of(path)]
        return self.files.pop(path)

    def _remove_data(self, held: HeldFile) -> None:
        if held.data:
            with self._changing():
                Path(self.data_path(held.data)).unlink(missing_ok=True)


def _folder_of(path: str) -> bytes:
    return os.fsencode(path[: path.rindex("/") + 1])


def make(folder: int, name: str, version: Version) -> None:
    """A new file, folder or link."""
    if version.is_folder:
        os.mkdir(name, stat.S_IMODE(version.mode), dir_fd=folder)
        return
    if version.is_link:
        os.symlink(version.content, name, dir_fd=folder)
        return
    fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        fill(fd, version)
    except OSError:
        os.unlink(name, dir_fd=folder)
        raise
    finally:
        os.close(fd)


def fill(fd: int, version: Version) -> None:
    with open(fd, "wb", closefd=False) as file:
        file.write(version.content)
        file.truncate()
    if (mode := version.mode & 0o777) != os.fstat(fd).st_mode & 0o777:
        os.chmod(fd, mode)
    if version.mtime_ns is not None:
        with suppress(PermissionError):  # Only its owner may, and anybody with write access may get here.
            os.utime(fd, ns=(version.mtime_ns, version.mtime_ns))
