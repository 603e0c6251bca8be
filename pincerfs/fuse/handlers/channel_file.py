"""The mount's side of the agent's channel: a file that takes one message and gives one reply."""

import errno
import itertools
import os
import stat
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import pyfuse3

from pincerfs.channel import MESSAGE_LIMIT

# Far above any inode number, and any descriptor.
CHANNEL_ID = 1 << 62
MOST_OPEN = 32

Responder = Callable[[bytes, int], Awaitable[bytes]]


@dataclass
class _Exchange:
    pid: int
    message: bytearray = field(default_factory=bytearray)
    reply: bytes | None = None
    sent: int = 0


class ChannelFile:
    def __init__(self, respond: Responder) -> None:
        self._respond = respond
        self._numbers = itertools.count(CHANNEL_ID)
        self._exchanges: dict[int, _Exchange] = {}

    def attributes(self) -> pyfuse3.EntryAttributes:
        entry: Any = pyfuse3.EntryAttributes()
        entry.st_ino, entry.st_mode = CHANNEL_ID, stat.S_IFREG | 0o600
        entry.st_uid, entry.st_gid = os.getuid(), os.getgid()
        return entry  # type: ignore[no-any-return]

    def open(self, pid: int) -> pyfuse3.FileInfo:
        if len(self._exchanges) >= MOST_OPEN:
            raise OSError(errno.EBUSY, "too many messages at once")
        number = next(self._numbers)
        self._exchanges[number] = _Exchange(pid)
        return pyfuse3.FileInfo(pyfuse3.FileHandleT(number), direct_io=True, nonseekable=True)

    def write(self, number: int, data: bytes) -> int:
        message = self._exchanges[number].message
        if len(message) + len(data) > MESSAGE_LIMIT:
            raise OSError(errno.EFBIG, "the message is too long")
        message += data
        return len(data)

    async def read(self, number: int, size: int) -> bytes:
        """The wait is here, because the kernel would hold up every other caller during a write."""
        exchange = self._exchanges[number]
        if exchange.reply is None:
            exchange.reply = b""
            exchange.reply = await self._respond(bytes(exchange.message), exchange.pid)
        part = exchange.reply[exchange.sent : exchange.sent + size]
        exchange.sent += len(part)
        return part

    def release(self, number: int) -> None:
        del self._exchanges[number]
