"""Files that the host would load and run unasked. A write to one is judged by the bytes that it leaves."""

import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from pincerfs.host import disk
from twin.request import Request
from twin.votes.content.autorun.table import guards

LARGEST = 1 << 20
UNKNOWN_BYTES = b"?"


class AutorunFiles:
    def __init__(self) -> None:
        self.patterns: Sequence[str] = ()
        """What the attached agent's profile adds to those that the content vote knows."""

    def covers(self, path: str) -> bool:
        return guards(path) or (bool(self.patterns) and self._added(path))

    def _added(self, path: str) -> bool:
        # The folders above count too: a link there would bring any file to this path.
        tops = (
            pattern.rsplit("/", depth)[0]
            for pattern in self.patterns
            for depth in range(pattern.count("/") + 1)
        )
        return (
            not guards(path)
            and any(fnmatch(path, f"*/{top}") for top in tops)
            and "/node_modules/" not in path
        )

    def with_bytes(self, request: Request, content: bytes, replaces: bytes | None) -> Request:
        if len(content) > LARGEST:
            return request._replace(objection="the host may run this file, and it is too large to check")
        if content and content != replaces and any(map(self._added, (request.path, *request.origins))):
            return request._replace(objection="the agent runs this file on the host")
        return request._replace(content=content, replaces=replaces)

    def uncheckable(self, request: Request) -> Request:
        """Through a hard link or a FIFO, as through a symbolic link, any bytes could come later."""
        return self.with_bytes(request._replace(kind="link"), UNKNOWN_BYTES, None)

    def arrivals(self, old: str, new: str, folder: bool) -> Iterator[tuple[str, str]]:
        """Each file that a move would bring to a guarded path: where it is now, and that path."""
        if not folder:
            if self.covers(new):
                yield old, new
            return
        for source, entry in disk.walk(old):
            if not entry.is_dir(follow_symlinks=False) and self.covers(
                destination := new + source[len(old) :]
            ):
                yield source, destination

    def arriving(self, request: Request, source: str) -> Request:
        """The request, with the bytes of the file at `source` that is about to take its path."""
        status, content = _bytes_of(source)
        if status.st_nlink > 1 or not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return self.uncheckable(request)
        present = disk.status_if_present(request.path)
        # The same bytes are a change all the same if they become executable.
        alike = present and stat.S_ISREG(present.st_mode) and not status.st_mode & ~present.st_mode & 0o111
        request = request._replace(kind="link" if stat.S_ISLNK(status.st_mode) else "file")
        return self.with_bytes(request, content, _bytes_of(request.path)[1] if alike else None)


def _bytes_of(path: str) -> tuple[os.stat_result, bytes]:
    """A file's contents, or a link's target."""
    with disk.opened(path, os.O_PATH) as fd:
        status = os.fstat(fd)
        if stat.S_ISLNK(status.st_mode):
            return status, os.readlink(b"", dir_fd=fd)
        return status, disk.read_at(fd, 0, LARGEST + 1) if stat.S_ISREG(status.st_mode) else b""
