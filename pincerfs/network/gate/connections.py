"""The path of each connection: its destination, the verdict, and how closely it is then read."""

import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from pincerfs.network.addresses import GATE_PORT
from pincerfs.network.gate.explain import turn_away
from pincerfs.network.gate.loopback import Loopback
from pincerfs.network.gate.opening import Forbidden, Stopped, is_http, is_tls, opening_seconds, pass_opening
from pincerfs.network.gate.permits import Permits
from pincerfs.network.gate.proxy import read_head
from pincerfs.network.gate.resolver import StubResolver
from pincerfs.network.gate.visit import Visit, WayOut
from pincerfs.network.gate.wire import Wire, relay
from pincerfs.network.http.credentials import Credentials
from pincerfs.network.http.requests import Requests
from pincerfs.network.namespace.redirect import original_destination
from pincerfs.network.terms import NetworkTerms
from twin.errors import Problem
from twin.hosts.destination import LOCALHOST, Act, Destination, of_url, parse
from twin.hosts.standing import HostRole

log = logging.getLogger("pincerfs")


class Connections:
    def __init__(
        self, terms: NetworkTerms, permits: Permits, names: StubResolver, loopback: Loopback
    ) -> None:
        self._permits, self._names, self._loopback = permits, names, loopback
        self._way = WayOut(terms, loopback.on_host)
        self._credentials = Credentials(terms)
        self._web_filter = terms.web_filter() if terms.web_filter else None

    async def serve(self, accepted: socket.socket) -> None:
        client, finished = Wire(accepted), False
        try:
            finished = await self._serve(client)
        except* (OSError, trio.BusyResourceError, trio.ClosedResourceError):
            pass
        except* Exception:
            log.exception("a connection failed")
        finally:
            client.close(reset=not finished)

    async def _serve(self, client: Wire) -> bool:
        address, port = original_destination(client.socket)
        destination, accept = Destination(self._names.host_at(address), port), None
        if destination.host == LOCALHOST and (server := await self._loopback.own_server(port)):
            try:
                await relay(client, server)
            finally:
                server.close()
            return True
        # A tool that is set to use the user's proxy gets the gate in its place.
        if destination == (LOCALHOST, GATE_PORT, "") or destination in self._way.proxies.places:
            destination, accept = await _asked_of_proxy(client)
        stopped, finished = None, False
        try:
            finished = await self._visit(client, destination, accept)
        except* Stopped as errors:
            stopped = Stopped.first_of(errors)
        if isinstance(stopped, Forbidden):
            await self._permits.decider.report(destination, stopped)
        if stopped:
            await turn_away(client, stopped, destination.port)
        return finished

    async def _visit(
        self, client: Wire, destination: Destination, accept: Callable[[], Awaitable[None]] | None
    ) -> bool:
        with self._permits.holding(partial(_gave_up, client), client.socket.getpeername()[1]) as held:
            visit, finished = Visit(self._way, destination, await held.require(destination), held), False
            try:
                if accept:
                    await accept()
                await self._carry(client, visit)
                finished = True
            finally:
                visit.close(reset=not finished)
            return True
        return False

    async def _carry(self, client: Wire, visit: Visit) -> None:
        destination, permit = visit.destination, visit.permit
        web_filter = None if permit.role in (HostRole.SERVICE, HostRole.REGISTRY) else self._web_filter
        reads = bool(permit.fetch_only or web_filter or self._credentials.lent_to(destination))
        if reads or self._way.proxies.places:
            # The protocol says how to reach the server, so it is learned first if that is possible.
            with trio.move_on_after(opening_seconds(destination.port)):
                await client.readable()
        if not (client.peek() or client.hung_up) or not (reads or self._way.proxies.places):
            server = await visit.reach()
            if not reads and (permit.unchecked or destination.host == LOCALHOST):
                return await relay(client, server)
            await _until_either_speaks(client, server)
        opening = client.peek()
        if is_http(opening) or (reads and is_tls(opening)):
            if is_tls(opening):
                visit.close()
                await self._way.certificates.accept(client, destination)
            await Requests(client, visit, self._credentials, web_filter, self._permits.decider).serve()
        elif opening or not client.hung_up:
            await self._relay(client, visit, opening, reads, screened=bool(web_filter))

    async def _relay(self, client: Wire, visit: Visit, opening: bytes, reads: bool, screened: bool) -> None:
        """A protocol that the gate does not read."""
        destination, permit = visit.destination, visit.permit
        over_ssh = permit.role in (HostRole.GIT, HostRole.GIT_BY_SSH) and opening.startswith(b"SSH-")
        if screened and destination.host != LOCALHOST and not over_ssh:
            raise Forbidden("under --untrusted only HTTP and HTTPS may be spoken, since replies are screened")
        if permit.fetch_only and opening[4:20] != b"git-upload-pack ":
            await visit.held.require(destination.doing(Act.UPLOAD))
        server = visit.server or await visit.reach("https" if is_tls(opening) else "")
        checks = reads or not (permit.unchecked or destination.host == LOCALHOST)
        await relay(
            client,
            server,
            opening=partial(pass_opening, client, server, destination, reads) if checks else None,
        )


async def _asked_of_proxy(client: Wire) -> tuple[Destination, Callable[[], Awaitable[None]] | None]:
    """The destination of a client that takes the gate for a proxy, and how to tell it to go ahead."""
    await client.readable()
    method, target, *_ = [*client.peek()[:4096].decode("latin-1").split(" ", 2), ""]
    if method != "CONNECT" and (destination := of_url(target)):
        return destination, None
    with suppress(Problem):
        destination = parse(target)
        if method == "CONNECT" and destination.port and not destination.act and "*" not in destination.host:

            async def accept() -> None:
                await read_head(client)
                await client.send(b"HTTP/1.1 200 OK\r\n\r\n")

            return destination, accept
    raise ConnectionAbortedError


async def _until_either_speaks(client: Wire, server: Wire) -> None:
    async def wait(wire: Wire) -> None:
        await wire.readable()
        nursery.cancel_scope.cancel()

    if not client.events():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(wait, server)
            await wait(client)


def _gave_up(client: Wire) -> bool:
    """A client of another protocol may only have finished sending."""
    if client.socket.fileno() < 0:
        return True
    if not client.hung_up:
        return False
    opening = b"" if client.secure else client.peek()
    return not opening or is_tls(opening) or bool(is_http(opening)) or opening.startswith((b"SSH-", b"\0"))
