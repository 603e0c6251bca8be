"""Asking the model one question: on time, within the daily cap, and checked. Else `ModelFailure`."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

import trio

from twin.claude.api.errors import TOO_SLOW, ModelFailure, Unreachable
from twin.claude.api.settings import ModelSettings
from twin.claude.api.token_cap import DailyTokenCap
from twin.claude.api.usage import Usage
from twin.errors import Problem
from twin.store.connection import Store

if TYPE_CHECKING:
    from twin.claude.api.messages import MessageFormat

Reply = TypeVar("Reply")

BYTES_PER_TOKEN = 2
"""Low on purpose: PRF tokens and code are dense, and a reservation should not fall short."""
RETRY_SECONDS = 0.25
REST_SECONDS = 30.0
"""After an outage, calls fail at once for this long, so that not every open waits out the deadline."""


class ModelClient:
    def __init__(self, store: Store, settings: ModelSettings) -> None:
        self.settings = settings
        self._ledger = DailyTokenCap(store, settings.daily_tokens)
        self._wire: MessageFormat | None = None
        self._loading = trio.Lock()
        self._outage = ""
        self._resting_until = -math.inf

    async def complete(
        self,
        system: str | Sequence[str],
        user: str,
        *,
        schema: type[Reply],
        max_tokens: int = 2048,
        deadline: float = math.inf,
        accept: Callable[[Reply], bool] = lambda reply: True,
    ) -> Reply:
        """The reply as an instance of `schema`, a dataclass, if it passes `accept` too.

        `system` may come in up to four parts, the most stable first: the prompt is cached after each.
        `max_tokens` includes thinking. `deadline`, on trio's clock, can only shorten the configured one.
        """
        if trio.current_time() < self._resting_until:
            raise ModelFailure(self._outage)
        parts = [system] if isinstance(system, str) else system
        seconds = min(deadline - trio.current_time(), self.settings.deadline)
        try:
            with trio.move_on_after(max(seconds, 0)):
                reply = await self._try_twice(parts, user, schema, max_tokens)
                if not accept(reply):
                    raise ModelFailure("the model's reply did not answer what was asked")
                return reply
            # What is left of a decision's time may be too little to say anything about the service.
            raise (Unreachable if seconds > self.settings.deadline / 2 else ModelFailure)(TOO_SLOW)
        except Exception as error:
            raise self._failed(error) from error

    async def _try_twice(self, system: Sequence[str], user: str, schema: type[Reply], limit: int) -> Reply:
        try:
            return await self._exchange(system, user, schema, limit)
        except Unreachable as failure:
            if not failure.passing:
                raise
        await trio.sleep(RETRY_SECONDS)
        return await self._exchange(system, user, schema, limit)

    async def _exchange(self, system: Sequence[str], user: str, schema: type[Reply], limit: int) -> Reply:
        wire = await self._connect()
        request = wire.request(system, user, schema, limit)
        await self._ledger.writable()
        reserved = self._ledger.reserve(len(json.dumps(request)) // BYTES_PER_TOKEN, limit)
        # A call that is abandoned may be billed all the same.
        used = Usage(input_tokens=reserved.input_tokens)
        try:
            message = await wire.send(request)
            used = message.used()
            await self._ledger.writable()
        except Unreachable:
            used = Usage()
            raise
        finally:
            self._ledger.settle(reserved, used)
        return message.reply(schema)

    async def _connect(self) -> "MessageFormat":
        async with self._loading:
            self._wire = await trio.to_thread.run_sync(self._load, abandon_on_cancel=True)
            return self._wire

    def _load(self) -> "MessageFormat":
        key = self.settings.read_key()
        from twin.claude.api.messages import MessageFormat

        return self._wire if self._wire and self._wire.key == key else MessageFormat(self.settings, key)

    def _failed(self, error: Exception) -> ModelFailure:
        """Whatever went wrong, in the SDK too, is a refusal and never the end of the mount."""
        cause = str(error) if isinstance(error, Problem) else f"the call failed ({type(error).__name__})"
        if isinstance(error, Unreachable):
            self._outage, self._resting_until = cause, trio.current_time() + REST_SECONDS
        with suppress(Problem):
            self._ledger.note_failure(cause)
        return ModelFailure(cause)
