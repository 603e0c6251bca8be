"""What is at a path at one moment."""

import hashlib
import os
import stat
from dataclasses import dataclass, field

from pincerfs.host import disk

LARGEST_HELD = 64 << 20


@dataclass(frozen=True, slots=True)
class Version:
    content: bytes
    """A file's bytes, or a link's target."""
    mode: int
    """As in `st_mode`. It is 0 where there is nothing."""
    mtime_ns: int | None = field(default=None, compare=False)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def git_mode(self) -> int:
        """All of the mode that bears on whether the host runs it."""
        if self.is_file:
            return 0o100755 if self.mode & 0o111 else 0o100644
        return stat.S_IFMT(self.mode)

    def digest(self) -> str:
        return f"{self.git_mode:o}:{hashlib.sha256(self.content).hexdigest()}"


ABSENT = Version(b"", 0)


def version_behind(fd: int, limit: int = LARGEST_HELD) -> Version:
    """With one byte more than `limit` of a longer file."""
    status = os.fstat(fd)
    content = b""
    if stat.S_ISLNK(status.st_mode):
        content = os.readlink(b"", dir_fd=fd)
    elif stat.S_ISREG(status.st_mode) and status.st_size:
        content = disk.read_at(fd, 0, min(status.st_size, limit) + 1)
    return Version(content, status.st_mode, status.st_mtime_ns)


def version_at(path: str, limit: int = LARGEST_HELD) -> Version:
    if disk.status_if_present(path) is None:
        return ABSENT
    with disk.opened(path, os.O_PATH) as fd:
        return version_behind(fd, limit)
