"""What a client's first bytes say: its protocol, and which server it asks for."""

import re
import ssl
from contextlib import suppress
from functools import cache

from pincerfs.network.gate.wire import Wire
from twin.hosts.destination import Destination, plain_host

_LONGEST_OPENING = 1 << 17
_CLIENT_SPEAKS_FIRST = (80, 443, 5432, 8443)
_METHOD = rb"[\r\n]*[\w!#$%&'*+.^`|~-]+"
is_http = re.compile(_METHOD + rb" \S+ HTTP/1\.\d\r?\n").match
_looks_like_http = re.compile(rb"[^\n]*\sHTTP/1\.\d", re.IGNORECASE).match


class Stopped(Exception):
    """The connection may not go on. The text is for the agent."""

    def __init__(self, reason: str, *, refused: bool = True) -> None:
        super().__init__(reason)
        self.refused = refused
        """False where it was allowed, but the host cannot be reached."""

    @staticmethod
    def first_of(errors: BaseException) -> "Stopped":
        while isinstance(errors, BaseExceptionGroup):
            errors = errors.exceptions[0]
        assert isinstance(errors, Stopped)
        return errors


class Forbidden(Stopped):
    """The gate itself stops it, whatever the verdict. The mount has yet to hear of that."""


class Unreadable(Forbidden):
    """The gate could not get between the client and the server, so only opening the host as a whole helps."""


def opening_seconds(port: int) -> float:
    """How long to wait for a client's first bytes. In MySQL and SMTP it waits for the server's."""
    return 60 if port in _CLIENT_SPEAKS_FIRST else 1


def is_tls(opening: bytes) -> bool:
    return opening[:1] == b"\x16" and opening[1:2] in (b"\x03", b"")


def check_name(asked_for: str, destination: Destination) -> None:
    """Many sites share one address, and the name that the client gives picks among them."""
    if plain_host(asked_for) != destination.host:
        shown = plain_host(asked_for) or "another site"
        raise Forbidden(f"the client connected to {destination.host}, but asked it for {shown}")


async def pass_opening(client: Wire, server: Wire, destination: Destination, reads: bool) -> None:
    """Relay the client's bytes until it is clear that they ask for no other site.

    `reads`: TLS and HTTP to this host must be read by the gate, for which it is now too late.
    """
    data = await client.receive()
    try:
        await _pass_from(data, client, server, destination, reads)
    except Forbidden:
        client.unread = data  # So that it is refused in its own protocol.
        raise


async def _pass_from(data: bytes, client: Wire, server: Wire, destination: Destination, reads: bool) -> None:
    if is_tls(data):
        if reads:
            raise Forbidden("TLS began after the server had spoken, so its requests cannot be read")
        await server.send(await _checked_hello(client, data, destination))
        return
    line, total = b"", 0
    while data:
        line, total = (line + data).lstrip(b"\r\n"), total + len(data)
        # A request that arrives whole is read as HTTP. No ordinary client sends its first line in pieces.
        if _looks_like_http(line) or (reads and line.startswith(b"PRI * HTTP/")):
            raise Forbidden("the HTTP request is malformed, so the site that it asks for cannot be checked")
        await server.send(data)
        if b"\n" in line or total > _LONGEST_OPENING or not line.isascii() or b"\0" in line:
            return
        data = await client.receive()


async def _checked_hello(client: Wire, data: bytes, destination: Destination) -> bytes:
    context, names = _hello_reader()
    incoming = ssl.MemoryBIO()
    reader, hello = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True), b""
    while data and len(hello) < _LONGEST_OPENING:
        incoming.write(data)
        hello += data
        with suppress(ssl.SSLError):
            try:
                reader.do_handshake()
            except ssl.SSLWantReadError:
                if not names:
                    data = await client.receive()
                    continue
        break
    if not names:
        raise Forbidden("the TLS greeting is malformed, so the site that it asks for cannot be checked")
    if (name := names.pop()) is not None:
        check_name(name, destination)
    return hello


@cache
def _hello_reader() -> tuple[ssl.SSLContext, list[str | None]]:
    """A server that gives up once it has the name, and the list to which it adds that."""
    names: list[str | None] = []

    def note(_line: object, name: str | None, _context: object) -> int:
        names.append(name)
        return ssl.ALERT_DESCRIPTION_INTERNAL_ERROR

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.sni_callback = note
    return context, names
