"""Just enough netlink to add an address, a route and a few rules, and to list sockets."""

import os
import socket
import struct
from collections.abc import Iterator, Sequence

ROUTE, SOCK_DIAG, NETFILTER = 0, 4, 12
ACKNOWLEDGE, DUMP, CREATE, APPEND = 0x4, 0x300, 0x400, 0x800
_REQUEST, _ERROR, _DONE, _NESTED = 1, 2, 3, 0x8000
_HEADER = struct.Struct("IHHII")
_REPLY_SECONDS = 5


def open_netlink(family: int) -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, family)


def attribute(kind: int, value: bytes) -> bytes:
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def nested(kind: int, *attributes: bytes) -> bytes:
    return attribute(kind | _NESTED, b"".join(attributes))


def message(kind: int, flags: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return _HEADER.pack(_HEADER.size + len(body), kind, flags | _REQUEST, 0, 0) + body


def exchange(line: socket.socket, messages: Sequence[bytes]) -> Iterator[bytes]:
    """The bodies of the replies, up to the end of a dump or the first acknowledgement."""
    line.settimeout(_REPLY_SECONDS)
    line.send(b"".join(messages))
    while True:
        received, start = line.recv(1 << 16), 0
        while start < len(received):
            length, kind, *_ = _HEADER.unpack_from(received, start)
            body = received[start + _HEADER.size : start + length]
            if kind in (_ERROR, _DONE):
                if code := -struct.unpack_from("i", body)[0]:
                    raise OSError(code, os.strerror(code))
                return
            yield body
            start += length + -length % 4


def change(line: socket.socket, *messages: bytes) -> None:
    for _ in exchange(line, messages):
        pass
