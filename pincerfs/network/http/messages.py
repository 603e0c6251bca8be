"""h11 on a wire. Each side of each request has a state of its own, so a long body can pass around h11."""

import h11

from pincerfs.network.gate.wire import Wire
from pincerfs.network.http.acts import Headers

_LONGEST_HEAD = 1 << 18


class HttpSide:
    def __init__(self, wire: Wire, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.wire = wire
        self.state = h11.Connection(role, _LONGEST_HEAD)

    async def next(self) -> object:
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(await self.wire.receive())
        return event

    async def piece(self) -> bytes:
        """Of the body. Empty at its end; trailers are dropped."""
        event = await self.next()
        return bytes(event.data) if isinstance(event, h11.Data) else b""

    async def send(self, *events: h11.Event) -> None:
        await self.wire.send(b"".join(self.state.send(event) or b"" for event in events))

    def hand_back(self) -> None:
        """What was received and not parsed returns to the wire."""
        self.wire.unread = self.state.trailing_data[0] + self.wire.unread


def value_of(headers: Headers, name: bytes) -> bytes:
    return b", ".join(value for each, value in headers if each.lower() == name)


def without(headers: Headers, *names: bytes) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in names]


def body_length(headers: Headers) -> int | None:
    """None if the headers do not say."""
    length = value_of(headers, b"content-length")
    return int(length) if length and not value_of(headers, b"transfer-encoding") else None


def framed_once(headers: Headers) -> Headers:
    """With two lengths, the server might find a second request where the gate saw a body."""
    return without(headers, b"content-length") if value_of(headers, b"transfer-encoding") else headers


def closes(message: h11.Request | h11.Response) -> bool:
    return message.http_version < b"1.1" or b"close" in value_of([*message.headers], b"connection").lower()
