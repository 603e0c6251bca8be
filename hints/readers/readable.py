"""What the agent may see and has done. A reader is shown this and the document, and nothing else."""

import os
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from pincerfs.host import disk

SOURCE_BYTES = 1 << 20

Permits = Callable[[str], Awaitable[bool]]


class TaskSoFar(NamedTuple):
    task: str
    accesses: Sequence[str]
    written: Collection[str] = ()
    """Paths that this task wrote. The agent may have chosen the symbols in them."""
    task_id: int | None = None


@dataclass(frozen=True)
class ReadableFiles:
    workspace: str
    readable: Permits
    """The gate's whole verdict on a real path, from its bytes too."""
    nameable: Permits
    """Cheap: no rule or vote closes the path by its name, and no agent chose that name."""

    def absolute(self, path: str) -> str:
        return os.path.join(self.workspace, path)

    async def read(self, path: str) -> bytes | None:
        """The bytes of a source file, if the agent may read exactly these now."""
        real = self.absolute(path)
        try:
            before = disk.stamp(disk.status_of(real))
            return read_unchanged(real, before) if await self.readable(real) else None
        except OSError:
            return None


def read_unchanged(path: str, stamp: int) -> bytes | None:
    with suppress(OSError), disk.opened(path, disk.READING) as fd:
        source = os.read(fd, SOURCE_BYTES)
        if disk.stamp(os.fstat(fd)) == stamp:
            return source
    return None
