"""The host's loopback ports lead to the gate, and the sandbox's servers are published on the host's.

A server inside hides the host's on the same port. A page that it serves runs in the user's browser, outside
the gate, so publishing is a decision.
"""

import socket
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from functools import partial

import trio

from pincerfs.network.gate.dial import connect
from pincerfs.network.gate.opening import Stopped
from pincerfs.network.gate.permits import HeldPermits, Permits
from pincerfs.network.gate.wire import Wire, relay
from pincerfs.network.namespace.entrances import Entrances
from twin.hosts.destination import LOCALHOST, Act, Destination
from twin.request import Verdict

LOOK_SECONDS, AGAIN_SECONDS = 0.1, 0.5
# Tests open ports all the time. One that stays so long, and that its program chose, is asked about at once.
SETTLED_SECONDS = 2.0
FIRST_RANDOM_PORT = 32768
MOST_PUBLISHED = 50

Serve = Callable[[socket.socket], Awaitable[None]]


async def accept_all(listener: socket.socket, serve: Serve, nursery: trio.Nursery) -> None:
    listener.setblocking(False)
    while True:
        await trio.lowlevel.wait_readable(listener)
        try:
            nursery.start_soon(serve, listener.accept()[0])
        except BlockingIOError:
            pass
        except OSError:
            await trio.sleep(LOOK_SECONDS)  # Out of descriptors, for now.


class Loopback:
    def __init__(self, entrances: Entrances, permits: Permits, nursery: trio.Nursery) -> None:
        self._entrances, self._permits, self._nursery = entrances, permits, nursery
        self._inside: dict[int, str] = {}
        self._on_host: dict[int, str] = {}
        self._publishing: dict[int, trio.CancelScope] = {}
        self._bound_on_host: set[int] = set()
        self._bound_inside: dict[int, trio.CancelScope] = {}

    async def follow(self, serve: Serve) -> None:
        while True:
            self._look()
            _keep_running(
                self._publishing, set(sorted(self._inside)[:MOST_PUBLISHED]), self._publish, self._nursery
            )
            if not self._entrances.redirects:
                listen = partial(self._listen_inside, serve)
                _keep_running(self._bound_inside, self._entrances.host_ports, listen, self._nursery)
            await trio.sleep(LOOK_SECONDS)

    def _look(self) -> None:
        entrances = self._entrances
        self._inside = {
            port: at for port, at in entrances.listening_inside().items() if port not in self._bound_inside
        }
        self._on_host = entrances.listening_on_host()
        entrances.lead_to_host(self._on_host.keys() - self._inside.keys() - self._bound_on_host)

    def on_host(self, port: int) -> str | None:
        return self._on_host.get(port)

    async def own_server(self, port: int) -> Wire | None:
        """The sandbox's own server on a port of the host's, if it started since the last look."""
        if not self._entrances.redirects or port not in self._entrances.listening_inside():
            return None
        self._look()
        return await self._connect_inside(port)

    async def _connect_inside(self, port: int) -> Wire:
        if port not in self._inside:
            raise ConnectionRefusedError
        return await connect([self._inside[port]], port, self._entrances.sockets.make)

    async def _listen_inside(self, serve: Serve, port: int) -> None:
        with suppress(OSError), self._entrances.sockets.listener("127.0.0.1", port) as listener:
            await accept_all(listener, serve, self._nursery)

    async def _publish(self, port: int) -> None:
        destination = Destination(LOCALHOST, port, Act.PUBLISH)
        try:
            while True:
                if await self._permits.decider.foresee(destination) != Verdict.DENY:
                    with self._permits.holding(bool) as held:
                        await self._listen_on_host(destination, held)
                await trio.sleep(AGAIN_SECONDS)
        finally:
            self._nursery.start_soon(self._permits.decider.drop, destination)

    async def _listen_on_host(self, destination: Destination, held: HeldPermits) -> None:
        """The port is taken at once, and each visitor waits for the verdict."""
        port, wanted, allowed = destination.port, trio.Event(), trio.Event()

        async def serve(accepted: socket.socket) -> None:
            visitor = Wire(accepted)
            with ExitStack() as closing:
                closing.callback(visitor.close)
                wanted.set()
                await allowed.wait()
                with suppress(OSError, ExceptionGroup):
                    server = await self._connect_inside(port)
                    closing.callback(server.close)
                    await relay(visitor, server)

        with ExitStack() as bound:
            try:
                listeners = [bound.enter_context(socket.create_server(("127.0.0.1", port)))]
            except OSError:
                return  # The host has a server of its own there.
            with suppress(OSError):
                listeners.append(
                    bound.enter_context(socket.create_server(("::1", port), family=socket.AF_INET6))
                )
            self._bound_on_host.add(port)
            bound.callback(self._bound_on_host.discard, port)
            async with trio.open_nursery() as visitors:
                for listener in listeners:
                    visitors.start_soon(accept_all, listener, serve, visitors)
                with trio.move_on_after(SETTLED_SECONDS if port < FIRST_RANDOM_PORT else float("inf")):
                    await wanted.wait()
                try:
                    await held.require(destination)
                    allowed.set()
                except Stopped:
                    visitors.cancel_scope.cancel()
        if not allowed.is_set():
            # Not asked again until the server restarts, or the user allows it of their own accord.
            while await self._permits.decider.foresee(destination) != Verdict.ALLOW:
                await trio.sleep(AGAIN_SECONDS)


def _keep_running(
    running: dict[int, trio.CancelScope],
    ports: frozenset[int] | set[int],
    job: Callable[[int], Awaitable[None]],
    nursery: trio.Nursery,
) -> None:
    """One job for each of `ports`, and none for any other."""

    async def run(port: int, scope: trio.CancelScope) -> None:
        with scope:
            await job(port)

    for port in running.keys() - ports:
        running.pop(port).cancel()
    for port in ports - running.keys():
        running[port] = trio.CancelScope()
        nursery.start_soon(run, port, running[port])
