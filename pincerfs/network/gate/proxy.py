"""The user's own proxy, which the gate uses in the sandbox's place. Its password stays outside."""

import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pincerfs.network.gate.opening import Stopped
from pincerfs.network.gate.wire import Wire
from twin.hosts.destination import LOCALHOST, Destination, literal, plain_host

_PORTS = {"http": 80, "https": 443}
_SOCKS_PORT, _LONGEST_REPLY = 1080, 1 << 16


class Proxy(NamedTuple):
    scheme: str
    at: Destination
    user: bytes
    password: bytes

    @property
    def speaks_http(self) -> bool:
        return self.scheme in _PORTS

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        login = b64encode(self.user + b":" + self.password)
        return [(b"Proxy-Authorization", b"Basic " + login)] if self.user else []

    async def tunnel(self, wire: Wire, destination: Destination) -> None:
        if not await (self._connect if self.speaks_http else self._socks)(wire, destination):
            raise Stopped(f"the user's proxy would not connect to {destination.address}", refused=False)

    async def _connect(self, wire: Wire, destination: Destination) -> bool:
        target, login = destination.address.encode(), b"".join(b"%s: %s\r\n" % each for each in self.headers)
        await wire.send(b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (target, target, login))
        return bool(re.match(rb"HTTP/1\.\d 2", await read_head(wire)))

    async def _socks(self, wire: Wire, destination: Destination) -> bool:
        def counted(text: bytes) -> bytes:
            return bytes([len(text)]) + text

        await wire.send(b"\5" + counted(b"\0\2" if self.user else b"\0"))
        if (await _read(wire, 2))[1:] == b"\2":
            await wire.send(b"\1" + counted(self.user) + counted(self.password))
            await _read(wire, 2)
        await wire.send(b"\5\1\0\3" + counted(destination.host.encode()) + destination.port.to_bytes(2))
        _, failure, _, kind, first = await _read(wire, 5)
        await _read(wire, {1: 3, 4: 15}.get(kind, first) + 2)
        return not failure


class Proxies:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._by_scheme = {each: _parsed(variables.get(f"{each}_proxy")) for each in ("http", "https", "all")}
        self._exempt = variables.get("no_proxy", "").lower().replace(",", " ").split()
        self.places = {proxy.at for proxy in self._by_scheme.values() if proxy}

    def towards(self, destination: Destination, scheme: str) -> Proxy | None:
        """As for programs outside: a protocol that is neither HTTP nor TLS has only ALL_PROXY."""
        proxy = self._by_scheme.get(scheme) or self._by_scheme["all"]
        if (
            not proxy
            or destination.host == LOCALHOST
            or any(_covers(each, destination) for each in self._exempt)
        ):
            return None
        return proxy


def _parsed(url: str | None) -> Proxy | None:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in (url or "") else f"http://{url or ''}")
        if host := plain_host(str(parts.hostname or "")):
            scheme = str(parts.scheme)
            user, password = (unquote(each or "").encode() for each in (parts.username, parts.password))
            return Proxy(
                scheme, Destination(host, parts.port or _PORTS.get(scheme, _SOCKS_PORT)), user, password
            )
    return None


def _covers(entry: str, destination: Destination) -> bool:
    if (address := literal(destination.host)) is not None:
        with suppress(ValueError):
            return address in ip_network(entry, strict=False)
    suffix = "." + entry.lstrip("*.")
    return entry == "*" or any(
        f".{each}".endswith(suffix) for each in (destination.host, destination.address)
    )


async def read_head(wire: Wire) -> bytes:
    head = b""
    while b"\r\n\r\n" not in head and len(head) < _LONGEST_REPLY:
        head += await _more(wire)
    head, _, wire.unread = head.partition(b"\r\n\r\n")
    return head


async def _read(wire: Wire, count: int) -> bytes:
    data = b""
    while len(data) < count:
        data += await _more(wire)
    wire.unread = data[count:]
    return data[:count]


async def _more(wire: Wire) -> bytes:
    if data := await wire.receive():
        return data
    raise ConnectionAbortedError
