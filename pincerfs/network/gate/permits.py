"""The gate's side of a verdict: asking once for many connections, and cutting them when it is withdrawn."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

import trio

from pincerfs.network.gate.opening import Forbidden, Stopped
from pincerfs.network.terms import Permit
from twin.hosts.destination import Destination

RETRY_SECONDS = 300


class Decider(Protocol):
    async def decide(self, destination: Destination, client: int) -> Permit:
        """It may wait for the user. `client` is the port from which the connection comes, or 0."""

    async def foresee(self, destination: Destination) -> str:
        """The verdict, as a dry run. With nobody to ask, a question counts as a refusal."""

    async def drop(self, destination: Destination) -> None:
        """The question about it is no longer needed."""

    async def report(self, destination: Destination, why: Forbidden) -> None:
        """The gate refused something by itself."""


class _Asking:
    def __init__(self, withdrawals: int) -> None:
        self.withdrawals = withdrawals
        self.answered = trio.Event()
        self.permit = Permit(False, "the verdict could not be had")
        self.clients: list[Callable[[], bool]] = []


class Permits:
    def __init__(self, decider: Decider, nursery: trio.Nursery) -> None:
        self.decider = decider
        self._nursery = nursery
        self._lasting: dict[Destination, Permit] = {}
        self._asking: dict[Destination, _Asking] = {}
        self._for_retry: dict[Destination, tuple[Permit, float]] = {}
        self._held: dict[trio.CancelScope, dict[Destination, Permit]] = {}
        self._withdrawals: Counter[Destination] = Counter()

    async def get(
        self, destination: Destination, gave_up: Callable[[], bool] = bool, client: int = 0
    ) -> Permit:
        while True:
            if permit := self._lasting.get(destination):
                return permit
            permit, until = self._for_retry.pop(destination, (None, 0))
            if permit and trio.current_time() < until:
                return permit
            asking = self._asking.get(destination)
            if asking is None:
                asking = self._asking[destination] = _Asking(self._withdrawals[destination])
                # The question is not this connection's: it stays when the client gives up.
                self._nursery.start_soon(self._ask, destination, asking, client)
            asking.clients.append(gave_up)
            await asking.answered.wait()
            # A verdict that was withdrawn before this task woke must not be used.
            if not asking.permit.lasts or asking.withdrawals == self._withdrawals[destination]:
                return asking.permit

    async def _ask(self, destination: Destination, asking: _Asking, client: int) -> None:
        try:
            asking.permit = permit = await self.decider.decide(destination, client)
            if permit.lasts and asking.withdrawals == self._withdrawals[destination]:
                self._lasting[destination] = permit
            elif permit.once and all(gave_up() for gave_up in asking.clients):
                self._for_retry[destination] = permit, trio.current_time() + RETRY_SECONDS
        finally:
            del self._asking[destination]
            asking.answered.set()

    @contextmanager
    def holding(self, gave_up: Callable[[], bool], client: int = 0) -> Iterator["HeldPermits"]:
        """The block is cancelled if a permit that it got is withdrawn."""
        with trio.CancelScope() as scope:
            self._held[scope] = {}
            try:
                yield HeldPermits(self, self._held[scope], gave_up, client)
            finally:
                del self._held[scope]

    def withdraw(self, destinations: Iterable[Destination]) -> None:
        """All else is asked anew too, so that each task's log shows where it went."""
        withdrawn = set(destinations)
        self._withdrawals.update(withdrawn)
        self._lasting.clear()
        for destination in withdrawn:
            self._for_retry.pop(destination, None)
        for scope, held in self._held.items():
            if not withdrawn.isdisjoint(held):
                scope.cancel()


class HeldPermits:
    """Those of one connection."""

    def __init__(
        self, permits: Permits, held: dict[Destination, Permit], gave_up: Callable[[], bool], client: int
    ) -> None:
        self._permits, self._held, self._gave_up, self._client = permits, held, gave_up, client

    async def require(self, destination: Destination, *, again: bool = False) -> Permit:
        """With `again`, an earlier answer of `once` on this connection does not count."""
        if again or destination not in self._held:
            started = trio.current_time()
            permit = await self._permits.get(destination, self._gave_up, self._client)
            if not permit.allowed:
                raise Stopped(f"refused {destination.address}: {permit.reason}")
            # Its retry would send the same again.
            if (permit.once or trio.current_time() - started > 1) and self._gave_up():
                raise ConnectionAbortedError
            self._held[destination] = permit
        return self._held[destination]
