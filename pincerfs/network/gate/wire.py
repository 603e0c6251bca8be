"""One end of a connection, plain or TLS, and the relaying of bytes between two."""

import select
import socket
import ssl
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio
from trio.lowlevel import checkpoint, notify_closing, wait_readable, wait_writable

# All connections share it, so an idle one costs no memory. Its bytes are good until the next `await`.
_BUFFER = memoryview(bytearray(1 << 19))
_TLS_RECORD = 1 << 14
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)

Bytes = bytes | memoryview
Rewrite = Callable[[bytes], bytes]
"""Gets each piece of a stream, then an empty one at its end, and returns what to send. It may raise."""


class Wire:
    def __init__(self, plain: socket.socket) -> None:
        plain.setblocking(False)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = plain
        self.secure = False
        self.unread = b""
        """Received too early. It comes first."""

    async def start_tls(self, context: ssl.SSLContext, server_name: str | None = None) -> None:
        """As a client if `server_name` is given."""
        self.socket = secured = context.wrap_socket(
            self.socket, server_name is None, do_handshake_on_connect=False, server_hostname=server_name
        )
        self.secure = True
        while True:
            try:
                return secured.do_handshake()
            except ssl.SSLWantReadError:
                await wait_readable(secured)
            except ssl.SSLWantWriteError:
                await wait_writable(secured)

    async def readable(self) -> None:
        if not self.unread:
            await wait_readable(self.socket)

    def peek(self) -> bytes:
        """What has arrived on a plain wire, without taking it."""
        with suppress(OSError):
            return self.unread or bytes(_BUFFER[: self.socket.recv_into(_BUFFER, 1 << 16, socket.MSG_PEEK)])
        return b""

    def events(self) -> int:
        poller = select.poll()
        poller.register(self.socket, select.POLLIN | select.POLLRDHUP)
        return sum(events for _, events in poller.poll(0))

    @property
    def hung_up(self) -> bool:
        return bool(self.events() & ~select.POLLIN)

    async def receive(self) -> bytes:
        return bytes(await self._receive())

    async def _receive(self) -> Bytes:
        if self.unread:
            unread, self.unread = self.unread, b""
            return unread
        if self.secure:
            await checkpoint()
        else:
            await wait_readable(self.socket)
        filled = 0
        while True:
            try:
                count = self.socket.recv_into(_BUFFER[filled:])
                filled += count
                # TLS gives one record a call.
                if not (count and self.secure and filled <= len(_BUFFER) - _TLS_RECORD):
                    return _BUFFER[:filled]
            except OSError as error:
                if filled:
                    return _BUFFER[:filled]
                if not isinstance(error, BlockingIOError | ssl.SSLWantReadError):
                    raise
                await wait_readable(self.socket)

    async def send(self, data: Bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self.socket.send(rest) :]
            except (BlockingIOError, ssl.SSLWantWriteError):
                if rest.obj is _BUFFER.obj:
                    rest = memoryview(bytes(rest))
                await wait_writable(self.socket)

    async def copy_to(self, sink: "Wire", most: float = float("inf")) -> bool:
        """Pass on `most` bytes. False if the stream ended first."""
        while most > 0:
            if not (data := await self._receive()):
                return False
            if len(data) > most:
                data, self.unread = data[: int(most)], bytes(data[int(most) :])
            most -= len(data)
            await sink.send(data)
        return True

    def end(self) -> None:
        """Nothing more will be sent."""
        with suppress(OSError, ValueError):  # TLS may have ended already.
            if isinstance(self.socket, ssl.SSLSocket):
                self.socket.unwrap()
            else:
                self.socket.shutdown(socket.SHUT_WR)

    def close(self, *, reset: bool = False) -> None:
        """A reset tells the peer that what it got is not all."""
        if self.socket.fileno() >= 0:
            if reset:
                with suppress(OSError):
                    self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            notify_closing(self.socket)
            self.socket.close()


async def relay(
    client: Wire,
    server: Wire,
    *,
    opening: Callable[[], Awaitable[None]] | None = None,
    replies: Rewrite | None = None,
) -> None:
    """Until both have ended. `opening` passes on the client's first bytes, or raises."""

    async def forward() -> None:
        if opening:
            await opening()
        try:
            await client.copy_to(server)
        except BrokenPipeError:
            return  # What the server said before it left is still passed on.
        server.end()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(forward)
        if replies:
            while data := await server.receive():
                await client.send(replies(data))
            await client.send(replies(b""))
        else:
            await server.copy_to(client)
        client.end()
