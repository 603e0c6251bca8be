"""Telling a client why it is turned away, in its own protocol. Any other client gets a reset."""

import struct
from contextlib import suppress

import trio

from pincerfs.network.gate.opening import Stopped, is_http, is_tls, opening_seconds
from pincerfs.network.gate.wire import Wire

_LEAVING_SECONDS, _SSH_PORT = 2, 22
_ACCESS_DENIED = b"\x15\x03\x03\x00\x02\x02\x31"
_POSTGRES_ENCRYPTION = b"\0\0\0\x08\x04\xd2\x16"
_POSTGRES_START = b"\0\3"


async def turn_away(client: Wire, why: Stopped, port: int) -> None:
    text = _words(why)
    if port == _SSH_PORT and not client.peek():
        return await say_last(client, _ssh_refusal(text))
    with suppress(OSError), trio.move_on_after(opening_seconds(port)):
        opening = await client.receive()
        # Only after declining encryption is a server's error shown.
        while opening.startswith(_POSTGRES_ENCRYPTION):
            await client.send(b"N")
            opening = await client.receive()
        if is_http(opening):
            return await say_last(client, http_refusal(why))
        if is_tls(opening) and why.refused:
            return await say_last(client, _ACCESS_DENIED)
        if opening.startswith(b"SSH-"):
            return await say_last(client, _ssh_refusal(text))
        if opening[4:6] == _POSTGRES_START and int.from_bytes(opening[:4]) == len(opening):
            fields = b"SFATAL\0C08004\0M%s\0\0" % text
            return await say_last(client, b"E" + (len(fields) + 4).to_bytes(4) + fields)
    client.close(reset=True)


async def say_last(client: Wire, words: bytes) -> None:
    """Closing with bytes unread would send a reset, which may overtake the words."""
    with suppress(OSError), trio.move_on_after(_LEAVING_SECONDS):
        await client.send(words)
        if not client.secure:
            client.end()
        while await client.receive():
            pass
    client.close()


def http_refusal(why: Stopped) -> bytes:
    status = b"403 Refused by pincerfs" if why.refused else b"502 Not reached by pincerfs"
    body = _words(why) + b"\n"
    head = b"HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
    return head % (status, len(body)) + body


def _words(why: Stopped) -> bytes:
    return f"pincerfs: {why}".encode(errors="replace")


def _ssh_refusal(text: bytes) -> bytes:
    """A greeting, then a message of the kind "disconnect: host not allowed"."""
    message = struct.pack(">BII", 1, 1, len(text)) + text + bytes(4)
    padding = 4 + -(len(message) + 9) % 8
    return (
        b"SSH-2.0-pincerfs\r\n"
        + struct.pack(">IB", len(message) + padding + 1, padding)
        + message
        + bytes(padding)
    )
