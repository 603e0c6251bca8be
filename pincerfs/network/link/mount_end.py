"""A mount's side of the network: each destination goes through the same authorizer as a file."""

import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.callers import Caller
from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import Refused
from pincerfs.host.sockets import socket_address
from pincerfs.network.advice import UNSETTLED
from pincerfs.network.link.lines import LINK_SOCKET, Message, TwoWayLine
from pincerfs.network.standing.hosts import StandingHosts
from pincerfs.network.terms import Permit
from twin.hosts.destination import EVERY_HOST, LOCALHOST, Act, Destination
from twin.hosts.rules import request_for
from twin.hosts.standing import FETCH_ONLY, HostRole
from twin.paths import relative
from twin.request import Decision, Request, Verdict
from twin.store.connection import Store

log = logging.getLogger("pincerfs")

WITHDRAWAL_SECONDS = 5
# From its first connection, an agent takes about so long to get its first tool call.
START_SECONDS = 4


class NetworkVerdicts:
    def __init__(self, authorizer: Authorizer, store: Store, made: Callable[[str], bool]) -> None:
        self._authorizer, self._hosts = authorizer, authorizer.twin.hosts
        self.standing = StandingHosts(self._hosts, store, made)
        self._serving = trio.CancelScope()
        self._line: TwoWayLine | None = None
        self._given: dict[Destination, tuple[Permit, int]] = {}
        """Each permit that a connection may still hold, with the number of its task."""
        self._started_by: float | None = None
        self._dropped: set[Destination] = set()
        authorizer.before_secret = self._before_secret

    def open(self, folder: Path, nursery: trio.Nursery) -> None:
        """For one gate, which may connect from now on."""
        listener = socket.socket(socket.AF_UNIX)
        with socket_address(folder, LINK_SOCKET) as address:
            with suppress(FileNotFoundError):
                os.unlink(address)
            listener.bind(address)
        listener.listen()
        self._serving = trio.CancelScope()
        nursery.start_soon(self._serve, trio.socket.from_stdlib_socket(listener), self._serving)

    def close(self) -> None:
        self._serving.cancel()
        self._line, self._given, self._started_by = None, {}, None
        self.standing.end()

    async def _serve(self, listener: trio.socket.SocketType, serving: trio.CancelScope) -> None:
        with serving, listener:
            while True:
                self._line = line = TwoWayLine(trio.SocketStream((await listener.accept())[0]))
                await line.serve(self._handle)
                self._line = None

    async def _handle(self, message: Message) -> Any:
        destination = Destination(*message["destination"])
        try:
            match message["verb"]:
                case "decide":
                    return await self._permit(destination, message["program"])
                case "foresee":
                    verdict = (await self.rehearse(destination)).verdict
                    nobody = self._authorizer.questions.nobody_to_ask()
                    return Verdict.DENY if verdict is Verdict.ASK and nobody else verdict
                case "drop":
                    self._dropped.add(destination)
                case "report":
                    settles = message["unreadable"] and self._hosts.role(destination) in FETCH_ONLY
                    scope = str(destination) if settles else UNSETTLED
                    refusal = Outcome(False, "twin", message["reason"], scope=scope)
                    self._authorizer.conclude(request_for(destination), refusal)
        except Refused as refused:
            return Permit(False, refused.reason) if message["verb"] == "decide" else None
        except Exception:
            log.exception("a connection could not be decided")
            return Permit(False, "the verdict could not be had") if message["verb"] == "decide" else None

    async def rehearse(self, destination: Destination) -> Decision:
        await self.standing.complete_for(destination)
        return await self._authorizer.decide(request_for(destination))

    async def _permit(self, destination: Destination, program: str) -> Permit:
        authorizer, request = self._authorizer, request_for(destination)._replace(program=program)
        self._dropped.discard(destination)
        self._started_by = self._started_by or trio.current_time() + START_SECONDS
        starting = authorizer.questions.starting or trio.current_time() < self._started_by
        decision = await self.rehearse(destination)
        if decision.verdict is Verdict.ASK and starting and destination.host in self.standing.at_start:
            authorizer.twin.record(request, False, decision.by)
            return Permit(False, "nothing is asked about it while the agent starts; try again")
        if decision.verdict is Verdict.DENY and self._hosts.role(destination) is HostRole.TELEMETRY:
            authorizer.twin.record(request, False, decision.by)
            return Permit(False, decision.reason, lasts=True)
        if decision.verdict is Verdict.ASK:
            outcome = await authorizer.outcome(
                request, 0, decision, Caller(program), lambda: destination in self._dropped
            )
        else:
            outcome = Outcome(decision.verdict is Verdict.ALLOW, decision.by, decision.reason)
        # A name that leads here is settled by a grant on this machine's port.
        scope = Destination(LOCALHOST, destination.port) if destination.act == Act.LOCAL else destination
        try:
            authorizer.conclude(request, outcome._replace(scope=str(scope)))
        except Refused as refused:
            return Permit(False, refused.reason, once=outcome.once)
        permit = self._allowed(destination, outcome.reason, outcome.once)
        self._given[destination] = permit, authorizer.task
        return permit

    def _allowed(self, destination: Destination, reason: str, once: bool) -> Permit:
        role, rules = self._hosts.role(destination), self._hosts.rules
        whole = rules.ruling(destination.doing(Act.UPLOAD))
        # A rule on uploads alone leaves a push and a stranger's credential to be decided.
        open_as_a_whole = whole is not None and whole.effect == "allow" and "/" not in whole.path
        fetch_only = role in FETCH_ONLY and not open_as_a_whole
        unchecked = (
            open_as_a_whole and whole is not None and whole.path == EVERY_HOST and not rules.denies_any
        )
        return Permit(True, reason, role or "", fetch_only, unchecked, lasts=not once, once=once)

    async def recheck(self) -> None:
        """Returns once the gate has cut each connection that is no longer granted."""
        if self._line is None:
            return
        withdrawn = []
        for destination, (permit, task) in list(self._given.items()):
            try:
                verdict = (await self._authorizer.decide(request_for(destination))).verdict
            except Refused:
                verdict = Verdict.DENY
            answered = permit.once and task == self._authorizer.task and verdict is Verdict.ASK
            read_more_closely = self._allowed(destination, "", False).fetch_only > permit.fetch_only
            if read_more_closely or not (answered or verdict is Verdict.ALLOW):
                withdrawn.append(destination)
                self._given.pop(destination, None)
        # A gate that is slow to answer still finds this before any later verdict.
        with suppress(ConnectionError), trio.move_on_after(WITHDRAWAL_SECONDS):
            if self._line:
                await self._line.call("withdraw", destinations=withdrawn)

    async def _before_secret(self, request: Request) -> None:
        if not self._hosts.secret_read:
            self._hosts.secret_read = relative(request.path, self._authorizer.twin.workspace)
            await self.recheck()
