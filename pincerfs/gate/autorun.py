"""Files that the host would load and run unasked. A write to one is judged by the bytes that it leaves."""

import os
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from pincerfs.git.includes import IncludedFiles
from pincerfs.host import disk
from pincerfs.host.itself import PACKAGES, SOURCE_FOLDER
from twin.request import Request
from twin.roots import Roots
from twin.votes.content.autorun.table import guards

LARGEST = 1 << 20
UNKNOWN_BYTES = b"?"
_OWN_CODE = tuple(
    os.path.realpath(folder) + "/"
    for folder in (sys.prefix, *(f"{SOURCE_FOLDER}/{name}" for name in PACKAGES))
)


class AutorunFiles:
    def __init__(self, roots: Roots) -> None:
        self.patterns: Sequence[str] = ()
        """What the attached agent's profile adds to those that the content vote knows."""
        self.included = IncludedFiles(roots)

    def covers(self, path: str) -> bool:
        if guards(path) or path.startswith(_OWN_CODE) or path in self.included:
            return True
        return bool(self.patterns) and self._added(path)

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
        if content != replaces and request.path.startswith(_OWN_CODE):
            return request._replace(objection="it is part of the installation that pincerfs runs from")
        if content and content != replaces and any(map(self._added, (request.path, *request.origins))):
            return request._replace(objection="the agent runs this file on the host")
        if any(place in self.included for place in (request.path, *request.origins)):
            as_configuration = f"{os.path.dirname(request.path)}/.gitconfig"
            request = request._replace(origins=(*request.origins, as_configuration))
        return request._replace(content=content, replaces=replaces)

    def uncheckable(self, request: Request) -> Request:
        """Through a hard link or a FIFO, as through a symbolic link, any bytes could come later."""
        return self.with_bytes(request._replace(kind="link"), UNKNOWN_BYTES, None)

    def arrivals(self, old: str, new: str) -> Iterator[tuple[str, str]]:
        """Each file that moving a folder would bring to a guarded path: where it is now, and that path."""
        for source, entry in disk.walk(old):
            destination = new + source[len(old) :]
            if not entry.is_dir(follow_symlinks=False) and self.covers(destination):
                yield source, destination
