"""Who decides for a gate: its mount, or for a helper that has none, a fixed list."""

import socket
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import trio

from pincerfs.host.sockets import socket_address
from pincerfs.network.gate.opening import Forbidden, Unreadable
from pincerfs.network.link.lines import LINK_SOCKET, Message, TwoWayLine
from pincerfs.network.terms import Permit
from twin.hosts.destination import Destination, parse
from twin.request import Verdict


class MountDecider:
    def __init__(self, folder: Path, program_at: Callable[[int], str]) -> None:
        line = socket.socket(socket.AF_UNIX)
        with socket_address(folder, LINK_SOCKET) as address:
            line.connect(address)
        self._line = TwoWayLine(trio.SocketStream(trio.socket.from_stdlib_socket(line)))
        self._program_at = program_at

    async def listen(self, withdraw: Callable[[Iterable[Destination]], None]) -> None:
        async def handle(message: Message) -> None:
            withdraw(Destination(*each) for each in message["destinations"])

        await self._line.serve(handle)
        raise ConnectionAbortedError

    async def decide(self, destination: Destination, client: int) -> Permit:
        program = await trio.to_thread.run_sync(self._program_at, client) if client else ""
        return Permit(*await self._line.call("decide", destination=destination, program=program))

    async def foresee(self, destination: Destination) -> str:
        return str(await self._line.call("foresee", destination=destination))

    async def drop(self, destination: Destination) -> None:
        await self._line.call("drop", destination=destination)

    async def report(self, destination: Destination, why: Forbidden) -> None:
        await self._line.call(
            "report", destination=destination, reason=str(why), unreadable=isinstance(why, Unreadable)
        )


class ListedHosts:
    """The same rule decides, with these as its only grants and nobody to ask."""

    def __init__(self, hosts: Sequence[str]) -> None:
        from twin.hosts.decider import HostDecider, blank_policy
        from twin.hosts.rules import HostRules
        from twin.modes import Mode
        from twin.rules.rules import Rule
        from twin.sanitize.prf import Prf

        prf, rules = (
            Prf(bytes(32)),
            (Rule("", "allow", str(parse(each)), (Mode.CONNECT,), "task") for each in hosts),
        )
        self._decider = HostDecider(HostRules(rules, prf), blank_policy(prf))

    async def decide(self, destination: Destination, client: int) -> Permit:
        from twin.hosts.rules import request_for

        decision = await self._decider.decide(request_for(destination))
        return Permit(decision.verdict is Verdict.ALLOW, decision.reason, lasts=True)

    async def foresee(self, destination: Destination) -> str:
        return Verdict.DENY

    async def drop(self, destination: Destination) -> None:
        pass

    async def report(self, destination: Destination, why: Forbidden) -> None:
        pass
