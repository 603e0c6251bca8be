"""Carrying one reply to the client: as it is, without echoes of a secret, or through the web filter."""

from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import Any

import h11
import trio

from pincerfs.network.gate.opening import Forbidden
from pincerfs.network.gate.wire import relay
from pincerfs.network.http.acts import Headers
from pincerfs.network.http.echoes import EchoScrubber, Inflater
from pincerfs.network.http.messages import HttpSide, body_length, closes, framed_once, value_of, without

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class ReplyCarrier:
    def __init__(
        self, client: HttpSide, server: HttpSide, scrubber: EchoScrubber | None, screening: Any
    ) -> None:
        """`screening` is the web filter's state for this request, or None."""
        self._client, self._server, self._scrubber, self._screening = client, server, scrubber, screening

    async def carry(self, request: h11.Request) -> bool:
        """Returns whether the connection can take another request."""
        client, server = self._client, self._server
        while isinstance(reply := await server.next(), h11.InformationalResponse):
            switches = reply.status_code == HTTPStatus.SWITCHING_PROTOCOLS
            if switches and (
                self._screening
                or (
                    self._scrubber
                    and b"deflate" in value_of(self._headers(reply), b"sec-websocket-extensions")
                )
            ):
                raise Forbidden("the server switched to a protocol whose replies cannot be checked")
            headers = [] if self._screening else self._headers(reply)
            if request.http_version >= b"1.1":
                await client.send(
                    h11.InformationalResponse(
                        status_code=reply.status_code,
                        headers=headers,
                        reason=_PHRASES.get(reply.status_code, ""),
                    )
                )
            if switches:
                client.hand_back()
                server.hand_back()
                await relay(client.wire, server.wire, replies=self._scrubber)
                return False
        if not isinstance(reply, h11.Response):
            raise ConnectionAbortedError
        has_body = request.method != b"HEAD" and reply.status_code not in (204, 304)
        if self._scrubber or self._screening:
            await self._rewritten(reply, has_body)
        elif has_body and (length := body_length([*reply.headers])):
            await client.send(
                h11.Response(status_code=reply.status_code, headers=reply.headers, reason=reply.reason)
            )
            server.hand_back()
            if not await server.wire.copy_to(client.wire, length):
                raise ConnectionAbortedError
            return self._goes_on(request, reply)
        else:
            await client.send(
                h11.Response(status_code=reply.status_code, headers=self._headers(reply), reason=reply.reason)
            )
            while piece := await server.piece():
                await client.send(h11.Data(data=piece))
            await client.send(h11.EndOfMessage())
        server.hand_back()
        return self._goes_on(request, reply)

    def _goes_on(self, request: h11.Request, reply: h11.Response) -> bool:
        if closes(reply):
            self._server.wire.close()
        return not closes(request) and b"close" not in value_of([*reply.headers], b"connection").lower()

    def _headers(self, reply: h11.Response | h11.InformationalResponse) -> Headers:
        headers = framed_once(reply.headers.raw_items())
        if self._scrubber:
            return [(self._scrubber.whole(name), self._scrubber.whole(value)) for name, value in headers]
        return headers

    async def _rewritten(self, reply: h11.Response, has_body: bool) -> None:
        status, headers, screening = reply.status_code, self._headers(reply), self._screening
        inflater, encoding = None, value_of(headers, b"content-encoding").lower()
        if self._scrubber and has_body and encoding not in (b"", b"identity"):
            inflater, headers = Inflater(encoding), without(headers, b"content-encoding", b"content-length")
        if screening:
            status, headers = await trio.to_thread.run_sync(screening.respond, status, headers)
        await self._client.send(
            h11.Response(status_code=status, headers=headers, reason=_PHRASES.get(status, ""))
        )
        async for piece in self._scrubbed(inflater):
            if piece and screening:
                piece = await trio.to_thread.run_sync(screening.feed, piece, abandon_on_cancel=True)
            if piece and has_body:
                await self._client.send(h11.Data(data=piece))
        last = await trio.to_thread.run_sync(screening.finish, abandon_on_cancel=True) if screening else b""
        await self._client.send(*([h11.Data(data=last)] if last and has_body else []), h11.EndOfMessage())

    async def _scrubbed(self, inflater: Inflater | None) -> AsyncIterator[bytes]:
        scrub = self._scrubber or bytes
        while data := await self._server.piece():
            for piece in inflater.pieces(data) if inflater else (data,):
                yield scrub(piece)
        yield scrub(b"")
