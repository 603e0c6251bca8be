"""A model client that counts what is sent, and may answer from a script instead of sending it."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from bench.claude.scripted import context_of
from bench.claude.standin import Call, Response
from bench.replay import TwinFactory
from twin.areas.tree import TreeReader
from twin.claude.api.client import ModelClient
from twin.claude.api.errors import ModelFailure
from twin.claude.api.messages import MESSAGE, MessageFormat
from twin.claude.api.settings import ModelSettings
from twin.request import Decision, Request
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.vote import ContentVote

UNSENT = ModelSettings("claude-haiku-5-5", "http://127.0.0.1:1", lambda: "unused", "low", 600, 10**12)


class Meter:
    """The totals of one run. With a `script`, no request leaves the process."""

    def __init__(
        self, settings: ModelSettings = UNSENT, script: Callable[[Call], Response] | None = None
    ) -> None:
        self.settings = settings
        self.script = script
        self.calls = Counter[str]()
        """By context."""
        self.bytes = 0
        self.decisions = 0
        self.unaided = 0
        """Decisions that made no call."""
        self.failures = Counter[str]()
        self.wire = MessageFormat(settings, "unused")

    def factory(self, judge: Callable[..., Twin]) -> TwinFactory:
        """Makes judges that use a metered client, and whose decisions are counted."""

        def make(store: Store, workspace: str, layout: TreeReader, content: ContentVote) -> Twin:
            twin = judge(store, workspace, layout, content, _MeteredClient(store, self))
            twin.decide = partial(self._counted, twin.decide)
            return twin

        return make

    async def _counted(self, decide: Callable[[Request], Awaitable[Decision]], request: Request) -> Decision:
        before = self.calls.total()
        decision = await decide(request)
        self.decisions += 1
        self.unaided += self.calls.total() == before
        return decision


class _MeteredClient(ModelClient):
    def __init__(self, store: Store, meter: Meter) -> None:
        super().__init__(store, meter.settings)
        self._meter = meter

    async def complete(self, system: Sequence[str], user: str, *, schema: Any, **options: Any) -> Any:
        meter = self._meter
        body = meter.wire.request(system, user, schema, 2048)
        call = Call("", {}, json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode())
        meter.calls[context_of(call)] += 1
        meter.bytes += len(call.raw)
        if meter.script:
            return MESSAGE.validate_json(meter.script(call).body).reply(schema)
        try:
            return await super().complete(system, user, schema=schema, **options)
        except ModelFailure as failure:
            meter.failures[str(failure)] += 1
            raise
