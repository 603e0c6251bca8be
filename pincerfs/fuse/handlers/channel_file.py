"""The mount's side of the agent's channel: a file that takes one message and gives one reply."""

import errno
import os
import stat
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pincerfs.channel import MESSAGE_LIMIT
from pincerfs.inodes.backing import Backing
from pincerfs.inodes.node import Handle

MOST_OPEN = 32

Responder = Callable[[bytes, int], Awaitable[bytes]]


@dataclass
class _Exchange:
    message: bytearray = field(default_factory=bytearray)
    reply: bytes | None = None
    sent: int = 0


class ChannelFile(Backing):
    gated = False
    stream = True

    def __init__(self, respond: Responder) -> None:
        self._respond = respond
        self._exchanges: dict[int, _Exchange] = {}
        # No disk has device 0, so the number is nobody else's.
        fields = (stat.S_IFREG | 0o600, 1, 0, 1, os.getuid(), os.getgid(), 0, 0, 0, 0)
        zeros = ("st_atime_ns", "st_mtime_ns", "st_ctime_ns", "st_blocks", "st_rdev")
        self._status = os.stat_result(fields, dict.fromkeys(zeros, 0))

    def open(self, flags: int) -> int:
        if flags & os.O_PATH:
            return os.open(os.devnull, os.O_PATH)
        if len(self._exchanges) >= MOST_OPEN:
            raise OSError(errno.EBUSY, "too many messages at once")
        fd = os.open(os.devnull, os.O_RDONLY)
        self._exchanges[fd] = _Exchange()
        return fd

    def status(self, fd: int) -> os.stat_result:
        return self._status

    def write(self, handle: Handle, data: bytes) -> int:
        message = self._exchanges[handle.fd].message
        if len(message) + len(data) > MESSAGE_LIMIT:
            raise OSError(errno.EFBIG, "the message is too long")
        message += data
        return len(data)

    async def read(self, handle: Handle, offset: int, size: int) -> bytes:
        """The wait is here, because the kernel would hold up every other caller during a write."""
        exchange = self._exchanges[handle.fd]
        if exchange.reply is None:
            exchange.reply = b""
            exchange.reply = await self._respond(bytes(exchange.message), handle.pid)
        part = exchange.reply[exchange.sent : exchange.sent + size]
        exchange.sent += len(part)
        return part

    def release(self, handle: Handle) -> None:
        del self._exchanges[handle.fd]
