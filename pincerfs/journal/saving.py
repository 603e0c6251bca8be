"""Keeping a file's bytes in the journal, within the room that there is."""

import errno
import os
from collections.abc import Callable, Coroutine
from itertools import count
from typing import Any, TypeVar

from pincerfs.host.disk import READING
from pincerfs.journal import copies
from pincerfs.journal.pruning import Pruner
from pincerfs.journal.writer import LogWriter

# A larger copy would hold up other requests for more than a fraction of a millisecond.
MOST_BYTES_ON_THE_LOOP = 256 << 10
# Mounts share the limit. Each looks at the others' use again after taking this share of it.
SURVEYS = 64

Result = TypeVar("Result")


class FileKeeper:
    """With no pruner it serves a command of the user's: there is no limit, and nothing ever waits."""

    def __init__(self, pruner: Pruner | None) -> None:
        self._pruner = pruner
        self._room = self._saved_again = 0
        self._serials = count(1)

    def new_name(self) -> str:
        return str(next(self._serials))

    def start_task(self) -> None:
        self._room = self._saved_again = 0

    def allow_again(self, size: int, bulk: bool) -> None:
        """For a file that the task itself wrote, which only the undo of one prompt needs.

        Builds and installs must leave room for the user's own files, and small edits outlast both.
        """
        if pruner := self._pruner:
            share = 4 if bulk or size > MOST_BYTES_ON_THE_LOOP else 2
            if self._saved_again + size > pruner.limit // share:
                raise OSError(errno.EDQUOT, "the task's own files have had their share")
            self._saved_again += size

    async def keep(self, writer: LogWriter, group: str, fd: int, name: str, last_name: bool) -> bool:
        """Put the file's bytes under `name` in the writer's folder. True if that took only a link."""
        status, blob = os.fstat(fd), f"{writer.folder}/{name}"
        size = copies.space_used(status)
        source = copies.reopen(fd, READING)
        try:
            await self._take_room(group, size)
            writer.count_saved(size)
            try:
                if last_name and copies.link_if_unshared(source, blob):
                    return True
                if self._pruner and size > MOST_BYTES_ON_THE_LOOP:
                    await _in_thread(copies.copy_to, source, blob, status.st_size)
                else:
                    copies.copy_to(source, blob, status.st_size)
            except BaseException:
                writer.count_saved(-size)
                raise
            return False
        finally:
            os.close(source)

    async def _take_room(self, group: str, size: int) -> None:
        if not (pruner := self._pruner):
            return
        if size > self._room:
            room = await _in_thread(pruner.make_room, group, size)
            if size > room:
                raise OSError(errno.EDQUOT, f"it would grow past its {pruner.limit / 2**20:,g} MB")
            self._room = min(room, size + pruner.limit // SURVEYS)
        self._room -= size


async def _in_thread(function: Callable[..., Result], *arguments: Any) -> Result:
    import trio  # `mountctl undo` never gets here, and is quicker than this import.

    return await trio.to_thread.run_sync(function, *arguments)


def at_once(step: Coroutine[Any, Any, None]) -> None:
    """Run a hook of a journal that has no pruner, with no event loop."""
    try:
        step.send(None)
    except StopIteration:
        return
    raise RuntimeError("a hook waited outside a mount")
