"""The link: one line of JSON a message, over a socket in the mount's private folder."""

import itertools
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import trio

Message = dict[str, Any]

LINK_SOCKET = "network"


class TwoWayLine:
    """Either side calls, and any number of calls can wait at once."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._sending = trio.Lock()
        self._ids = itertools.count()
        self._waiting: dict[int, trio.MemorySendChannel[Any]] = {}

    async def call(self, verb: str, **arguments: Any) -> Any:
        id = next(self._ids)
        self._waiting[id], result = trio.open_memory_channel[Any](1)
        try:
            await self._send({"id": id, "verb": verb, **arguments})
            return await result.receive()
        except trio.EndOfChannel:
            raise ConnectionAbortedError from None
        finally:
            del self._waiting[id]

    async def serve(self, handle: Callable[[Message], Awaitable[Any]]) -> None:
        """Until the other side hangs up."""

        async def reply_to(message: Message) -> None:
            await self._send({"id": message["id"], "result": await handle(message)})

        try:
            async with trio.open_nursery() as nursery:
                async for message in self._messages():
                    if "verb" in message:
                        nursery.start_soon(reply_to, message)
                    elif waiting := self._waiting.get(message["id"]):
                        waiting.send_nowait(message["result"])
                nursery.cancel_scope.cancel()
        except* (trio.BrokenResourceError, ConnectionError):
            pass
        finally:
            self._stream.socket.close()
            for waiting in self._waiting.values():
                waiting.close()

    async def _messages(self) -> AsyncIterator[Message]:
        unread = b""
        async for received in self._stream:
            *lines, unread = (unread + received).split(b"\n")
            for line in lines:
                yield json.loads(line)

    async def _send(self, message: Message) -> None:
        try:
            async with self._sending:
                with trio.CancelScope(shield=True):  # Half a line would spoil all that follow.
                    await self._stream.send_all(json.dumps(message).encode() + b"\n")
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            raise ConnectionAbortedError from None
