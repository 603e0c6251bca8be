"""git removes a file and makes an empty one before it reads the new version. A refusal then kills it."""

import errno
import os
from typing import TYPE_CHECKING

from pincerfs.held.version import ABSENT, LARGEST_HELD, Version, version_behind
from pincerfs.host import disk
from pincerfs.inodes.node import Handle
from twin.modes import Mode

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate


class CutShortCheckouts:
    def __init__(self, gate: "Gate") -> None:
        self._gate = gate
        self._removed: tuple[int, str, int] | None = None
        self._doubted: tuple[int, str] | None = None

    def removing(self, path: str, pid: int) -> None:
        """The file is kept open until git removes the next."""
        if self._removed and self._removed[:2] == (pid, path) and self.was_refused(pid):
            raise OSError(errno.EBUSY, "the file is being put back")
        fd = disk.open_path(path, os.O_PATH)
        if self._removed:
            os.close(self._removed[2])
        self._removed = pid, path, fd

    def doubting(self, file: str, pid: int) -> None:
        """git has asked for a closed version of this file."""
        self._doubted = pid, file

    def original(self, handle: Handle) -> Version | None:
        """What to put back in place of a file that is being closed, if git could not fill it."""
        # Without O_EXCL it is no file of git's, but where a shell sent its output.
        if not (handle.flags & os.O_EXCL and self.was_refused(handle.pid)):
            return None
        status = os.fstat(handle.fd)
        if status.st_size or not status.st_nlink or not self._gate.facts.own(status):
            return None
        if self._removed and self._removed[:2] == (handle.pid, os.fsdecode(handle.path)):
            original = version_behind(self._removed[2])
            return original if len(original.content) <= LARGEST_HELD else ABSENT
        return None if b"/.git/" in handle.path else ABSENT

    def was_refused(self, pid: int) -> bool:
        """Then it ends before it writes another file."""
        doubted = self._doubted
        return (
            doubted is not None
            and doubted[0] == pid
            and (doubted[1], Mode.READ) in self._gate.authorizer.refusals
        )
