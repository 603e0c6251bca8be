"""Putting the requests that wait at one time into one call, and keeping the verdicts for reuse."""

from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, TypeVar

import trio

from twin.claude.api.errors import TOO_SLOW, ModelFailure

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_IN_A_CALL = 16
GATHER_SECONDS = 0.005
"""Opens that start together reach the twin a moment apart."""


@asynccontextmanager
async def turn(lock: trio.Lock, deadline: float) -> AsyncIterator[None]:
    with trio.move_on_at(deadline) as waiting:
        await lock.acquire()
    if waiting.cancelled_caught:
        raise ModelFailure(TOO_SLOW)
    try:
        yield
    finally:
        lock.release()


@dataclass(eq=False)
class Waiter(Generic[Item]):
    key: Hashable
    item: Item
    failure: str = ""


class Batcher(Generic[Item, Answer]):
    """One call is in flight at a time, and whatever arrives meanwhile shares the next.

    There is no background task. The waiter whose turn it is calls for all; if it is cancelled, the next does.
    """

    def __init__(self, call: Callable[[Sequence[Item], float], Awaitable[Sequence[Answer]]]) -> None:
        self.kept: dict[Hashable, Answer] = {}
        self._call = call
        self._waiting: dict[Waiter[Item], None] = {}
        self._calling = trio.Lock()

    async def ask(self, key: Hashable, item: Item, deadline: float) -> Answer:
        """Items with equal keys share an answer. A failure reaches those in its call, and is not kept."""
        if key in self.kept:
            return self.kept[key]
        waiter = Waiter(key, item)
        self._waiting[waiter] = None
        try:
            async with turn(self._calling, deadline):
                if self._unanswered(waiter):
                    await self._call_for_all(waiter, deadline)
        finally:
            del self._waiting[waiter]
        if waiter.failure:
            raise ModelFailure(waiter.failure)
        return self.kept[key]

    def _unanswered(self, waiter: Waiter[Item]) -> bool:
        return waiter.key not in self.kept and not waiter.failure

    async def _call_for_all(self, first: Waiter[Item], deadline: float) -> None:
        await trio.sleep(GATHER_SECONDS)
        waiting = {each.key: each.item for each in chain([first], filter(self._unanswered, self._waiting))}
        items = dict(islice(waiting.items(), MOST_IN_A_CALL))
        try:
            self.kept.update(zip(items, await self._call(list(items.values()), deadline), strict=True))
        except ModelFailure as failure:
            for waiter in self._waiting:
                if waiter.key in items:
                    waiter.failure = str(failure)
