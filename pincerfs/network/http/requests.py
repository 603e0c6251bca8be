"""Carrying HTTP request by request: each is checked, decided if need be, and given its secret."""

import re
import zlib
from contextlib import suppress
from typing import Any

import h11
import trio

from pincerfs.network.gate.explain import http_refusal, say_last
from pincerfs.network.gate.opening import Forbidden, Stopped, check_name
from pincerfs.network.gate.permits import Decider
from pincerfs.network.gate.visit import Visit
from pincerfs.network.gate.wire import Wire
from pincerfs.network.http import acts
from pincerfs.network.http.acts import Headers
from pincerfs.network.http.credentials import Credentials, carries, swapped
from pincerfs.network.http.echoes import EchoScrubber, forms_of
from pincerfs.network.http.messages import HttpSide, body_length, framed_once, value_of, without
from pincerfs.network.http.replies import ReplyCarrier
from pincerfs.network.terms import LentSecret
from twin.hosts.destination import LOCALHOST, Act

_split_absolute = re.compile(rb"(?i)https?://([^/?#]*)(.*)").fullmatch
# A token that an agent has just refreshed reaches the user's own file within this time.
_LOGIN_SHARED_SECONDS, _LOGIN_LOOKS = 3, 6


class Requests:
    """Those of one connection."""

    def __init__(
        self, client: Wire, visit: Visit, credentials: Credentials, web_filter: Any, decider: Decider
    ) -> None:
        self._client, self._visit, self._credentials = client, visit, credentials
        self._web_filter, self._decider = web_filter, decider
        self._lent = credentials.lent_to(visit.destination)

    async def serve(self) -> None:
        goes_on = True
        while goes_on:
            client, stopped = HttpSide(self._client, h11.SERVER), []
            try:
                request = await client.next()
                goes_on = isinstance(request, h11.Request) and await self._carry(client, request)
            except* Stopped as errors:
                stopped.append(Stopped.first_of(errors))
            except* (h11.ProtocolError, zlib.error) as errors:
                raise ConnectionAbortedError from errors
            for why in stopped:
                if isinstance(why, Forbidden):
                    await self._decider.report(self._visit.destination, why)
                if client.state.our_state is not h11.SEND_RESPONSE:
                    raise ConnectionAbortedError
                return await say_last(self._client, http_refusal(why))
        self._client.end()

    async def _carry(self, client: HttpSide, request: h11.Request) -> bool:
        visit, method = self._visit, request.method
        target, headers = self._addressed(request)
        length = (
            body_length(headers) if value_of(headers, b"transfer-encoding") else body_length(headers) or 0
        )
        body = None
        decides_acts = visit.permit.fetch_only or any(secret.fetch for secret in self._lent)
        if length == 0 or (decides_acts and acts.needs_body(method, target, length)):
            body, headers = await _whole_body(client), without(headers, b"expect")
        act = acts.act_of(method, target, headers, body) if decides_acts else ""
        headers, scrubber = await self._with_secrets(target, headers, act)
        scheme, screening = "https" if self._client.secure else "http", None
        if self._web_filter:
            host, port, _ = visit.destination
            screening = self._web_filter.exchange(
                scheme, host, port, method, target, headers, visit.permit.role
            )
            target, headers = screening.target, screening.headers
        wire = visit.server
        if wire is None or wire.socket.fileno() < 0 or wire.hung_up:
            wire = await visit.reach(scheme, tls=self._client.secure)
        if visit.forwarding:
            target, headers = (
                b"http://" + value_of(headers, b"host") + target,
                headers + visit.forwarding.headers,
            )
        server = HttpSide(wire, h11.CLIENT)
        await server.send(h11.Request(method=method, target=target, headers=headers))
        carrier = ReplyCarrier(client, server, scrubber, screening)
        if body is None:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_send_body, client, server, screening)
                goes_on = await carrier.carry(request)
                nursery.cancel_scope.cancel()
        else:
            if screening and body:
                screening.sent(body)
            await server.send(*([h11.Data(data=body)] if body else []), h11.EndOfMessage())
            goes_on = await carrier.carry(request)
        if client.state.their_state is h11.SEND_BODY:
            await say_last(self._client, b"")
            return False
        if goes_on:
            client.hand_back()
        return goes_on

    def _addressed(self, request: h11.Request) -> tuple[bytes, Headers]:
        """The target and headers to send, once it is sure that they name the decided host."""
        destination, target = self._visit.destination, request.target
        headers = without(
            framed_once(request.headers.raw_items()), b"proxy-authorization", b"proxy-connection"
        )
        if not value_of(headers, b"host"):
            headers = [(b"Host", destination.address.encode()), *without(headers, b"host")]
        sites = [value_of(headers, b"host")]
        if absolute := _split_absolute(target):
            sites.append(absolute[1])
            target = absolute[2] if absolute[2].startswith(b"/") else b"/" + absolute[2]
        if request.method == b"CONNECT" or not target.startswith((b"/", b"*")):
            raise Forbidden("the request asks the host to act as a proxy")
        if self._lent or not (self._visit.permit.unchecked or destination.host == LOCALHOST):
            for site in sites:
                check_name(re.sub(r":\d*\Z", "", site.decode("latin-1")), destination)
        return target, headers

    async def _with_secrets(
        self, target: bytes, headers: Headers, act: str
    ) -> tuple[Headers, EchoScrubber | None]:
        visit, lent = self._visit, self._lent
        if visit.permit.fetch_only or any(not secret.fetch for secret in lent):
            await self._check_account(target, headers)
        used = [secret for secret in lent if carries(headers, secret)]
        for secret in used:
            await self._make_ready(secret)
        # With the user's login, a push is a question even where the host is open as a whole.
        if act and (visit.permit.fetch_only or any(secret.fetch for secret in used)):
            await visit.held.require(visit.destination.doing(act), again=True)
        echoes = forms_of(lent)
        for secret in used:
            headers = swapped(headers, secret, echoes)
        if not echoes:
            return headers, None
        # A reply in pieces or packed could hold a secret unseen.
        headers = without(
            headers, b"accept-encoding", b"te", b"sec-websocket-extensions", b"range", b"if-range"
        )
        return [*headers, (b"Accept-Encoding", b"identity")], EchoScrubber(echoes)

    async def _check_account(self, target: bytes, headers: Headers) -> None:
        if not self._credentials.has_foreign(target, headers):
            return
        if all(secret.fetch for secret in self._lent):
            await self._visit.held.require(self._visit.destination.doing(Act.CREDENTIAL))
            return
        for _ in range(_LOGIN_LOOKS if self._credentials.has_login else 0):
            await trio.sleep(_LOGIN_SHARED_SECONDS / _LOGIN_LOOKS)
            if not self._credentials.has_foreign(target, headers):
                return
        raise Forbidden("the request carries a credential that is not the user's")

    async def _make_ready(self, secret: LentSecret) -> None:
        destination = self._visit.destination
        if not (self._client.secure or secret.in_clear or destination.host == LOCALHOST):
            raise Forbidden(f"{secret.name} is not sent over plain HTTP; use https://")
        if secret.fetch:
            await self._visit.held.require(secret.hosts[0].doing(Act.LOGIN))
            secret.real = secret.real or await trio.to_thread.run_sync(secret.fetch, abandon_on_cancel=True)
            if not secret.real:
                raise Forbidden("the user is not logged in there; they can run `gh auth login`")


async def _whole_body(client: HttpSide) -> bytes:
    if client.state.they_are_waiting_for_100_continue:
        await client.send(h11.InformationalResponse(status_code=100, headers=[]))
    body = b""
    while piece := await client.piece():
        body += piece
    return body


async def _send_body(client: HttpSide, server: HttpSide, screening: Any) -> None:
    while True:
        piece = await client.piece()
        if piece and screening:
            screening.sent(piece)
        # A server may answer and leave before it has all. Its answer is still passed on.
        with suppress(OSError):
            await server.send(h11.Data(data=piece) if piece else h11.EndOfMessage())
            if piece:
                continue
        return
