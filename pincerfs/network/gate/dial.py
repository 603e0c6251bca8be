"""Reaching an allowed destination. Only now is its name looked up, and only what was checked is dialled."""

import errno
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address

import trio

from pincerfs.network.gate.opening import Forbidden, Stopped
from pincerfs.network.gate.permits import HeldPermits
from pincerfs.network.gate.wire import Wire
from twin.hosts.addresses import AddressKind, kind_of
from twin.hosts.destination import LOCALHOST, Act, Destination, literal

LOOKUP_LASTS_SECONDS, CONNECT_SECONDS, NEXT_ADDRESS_SECONDS = 30, 60, 0.25
_ACTS = {AddressKind.PRIVATE: Act.PRIVATE, AddressKind.LOOPBACK: Act.LOCAL}

MakeSocket = Callable[[int], socket.socket]


class Dialler:
    def __init__(self, on_host: Callable[[int], str | None]) -> None:
        """`on_host` gives the loopback address at which a port of the host's was last seen."""
        self._on_host = on_host
        self._known: dict[str, tuple[float, dict[str, AddressKind]]] = {}
        self._looking: dict[str, trio.Lock] = {}

    async def dial(self, destination: Destination, held: HeldPermits) -> Wire:
        if destination.host == LOCALHOST:
            addresses = [seen] if (seen := self._on_host(destination.port)) else ["127.0.0.1", "::1"]
        elif literal(destination.host):
            addresses = [destination.host]
        else:
            addresses = await self._checked(destination, held)
        try:
            return await connect(addresses, destination.port)
        except OSError as error:
            raise Stopped(f"cannot reach {destination.address}: {error.strerror}", refused=False) from None

    async def _checked(self, destination: Destination, held: HeldPermits) -> list[str]:
        found = await self.look_up(destination.host)
        for kinds in (
            (AddressKind.PUBLIC, AddressKind.EXAMPLE),
            (AddressKind.PRIVATE,),
            (AddressKind.LOOPBACK,),
        ):
            if addresses := [address for address, kind in found.items() if kind in kinds]:
                if act := _ACTS.get(kinds[0]):
                    await held.require(destination.doing(act))
                return addresses
        raise Forbidden(f"{destination.host} leads to a link-local or cloud metadata address")

    async def look_up(self, host: str) -> dict[str, AddressKind]:
        if self._known.get(host, (0,))[0] < trio.current_time():
            async with self._looking.setdefault(host, trio.Lock()):
                if self._known.get(host, (0,))[0] < trio.current_time():
                    try:
                        found = await trio.socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)
                    except OSError as error:
                        raise Stopped(f"cannot look {host} up: {error.strerror}", refused=False) from None
                    kinds = {str(entry[4][0]): _kind(str(entry[4][0])) for entry in found}
                    self._known[host] = trio.current_time() + LOOKUP_LASTS_SECONDS, kinds
        return self._known[host][1]


def _kind(address: str) -> AddressKind:
    """An address of this machine's own reaches what listens on its loopback."""
    kind = kind_of(ip_address(address))
    if kind in (AddressKind.PUBLIC, AddressKind.PRIVATE):
        with suppress(OSError), socket.socket(_family(address), socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))  # This sends nothing.
            if probe.getsockname()[0] == address:
                return AddressKind.LOOPBACK
    return kind


def _family(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


async def connect(addresses: Sequence[str], port: int, make: MakeSocket = socket.socket) -> Wire:
    """To the first that answers. One that is silent, as broken IPv6 is, delays the next only briefly."""
    with trio.move_on_after(CONNECT_SECONDS):
        if len(addresses) == 1:
            return await _connect(addresses[0], port, make)
        results: list[Wire | OSError] = []

        async def attempt(address: str, failed: trio.Event) -> None:
            try:
                results.append(await _connect(address, port, make))
                nursery.cancel_scope.cancel()
            except OSError as error:
                results.append(error)
                failed.set()

        try:
            async with trio.open_nursery() as nursery:
                for address in addresses:
                    nursery.start_soon(attempt, address, failed := trio.Event())
                    with trio.move_on_after(NEXT_ADDRESS_SECONDS):
                        await failed.wait()
            first = next((each for each in results if isinstance(each, Wire)), results[0])
            results.remove(first)
        finally:
            for spare in results:
                if isinstance(spare, Wire):
                    spare.close()
        if isinstance(first, OSError):
            raise first
        return first
    raise OSError(errno.ETIMEDOUT, os.strerror(errno.ETIMEDOUT))


async def _connect(address: str, port: int, make: MakeSocket) -> Wire:
    wire = Wire(make(_family(address)))
    try:
        if (code := wire.socket.connect_ex((address, port))) == errno.EINPROGRESS:
            await trio.lowlevel.wait_writable(wire.socket)
            code = wire.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if code:
            raise OSError(code, os.strerror(code))
    except BaseException:
        wire.close()
        raise
    return wire
