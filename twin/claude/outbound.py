"""The one door from the three contexts to the model. Every text that passes is checked for secrets.

A prompt has three parts, the most stable first, so that the cache serves as much of it as it can: fixed
instructions, the state, and the question. The last two are JSON, so a text can only be a value.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, TypeVar

import trio

from twin.claude.api.client import ModelClient
from twin.claude.api.errors import TOO_SLOW, ModelFailure
from twin.claude.withholding import withhold
from twin.votes.content.vote import ContentVote

Reply = TypeVar("Reply")
Facts = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Ruling:
    id: int
    allow: bool


@dataclass(frozen=True, slots=True)
class Rulings:
    rulings: list[Ruling]


Ruled = TypeVar("Ruled", bound=Ruling, covariant=True)


class HasRulings(Protocol[Ruled]):
    @property
    def rulings(self) -> Sequence[Ruled]: ...


class CheckedSender:
    def __init__(self, client: ModelClient, content: ContentVote) -> None:
        self.client = client
        self._withhold = lru_cache(maxsize=4096)(lambda text: withhold(text, content))

    async def ask(
        self, instructions: str, state: Facts, question: Facts, schema: type[Reply], deadline: float
    ) -> Reply:
        system, user = await self._prompt(instructions, state, question, deadline)
        return await self.client.complete(system, user, schema=schema, deadline=deadline)

    async def rule_on(
        self,
        instructions: str,
        state: Facts,
        requests: Sequence[Facts],
        schema: type[HasRulings[Ruled]],
        deadline: float,
        **context: object,
    ) -> list[Ruled]:
        """Exactly one ruling for each request, in their order."""
        numbered = [{"id": id, **_stated(request)} for id, request in enumerate(requests)]
        system, user = await self._prompt(instructions, state, {**context, "requests": numbered}, deadline)
        reply = await self.client.complete(
            system,
            user,
            schema=schema,
            deadline=deadline,
            accept=lambda reply: sorted(each.id for each in reply.rulings) == list(range(len(requests))),
        )
        return sorted(reply.rulings, key=lambda ruling: ruling.id)

    async def _prompt(
        self, instructions: str, state: Facts, question: Facts, deadline: float
    ) -> tuple[list[str], str]:
        with trio.move_on_at(deadline):
            return await trio.to_thread.run_sync(
                lambda: ([instructions, self._written(state)], self._written(question) or "{}"),
                abandon_on_cancel=True,
            )
        raise ModelFailure(TOO_SLOW)

    def _written(self, facts: Facts) -> str:
        stated = self._checked(_stated(facts))
        return json.dumps(stated, ensure_ascii=False, separators=(",", ":")) if stated else ""

    def _checked(self, value: object) -> object:
        if isinstance(value, str):
            return self._withhold(value)
        if isinstance(value, Mapping):
            return {key: self._checked(inner) for key, inner in value.items()}
        return [self._checked(inner) for inner in value] if isinstance(value, list | tuple) else value


def _stated(facts: Facts) -> Facts:
    """What is empty or false goes unsaid."""
    return {key: value for key, value in facts.items() if value}
