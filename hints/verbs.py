"""The requests for hints, judged by the gate. A mount and `hints` with no mount both come through here."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from hints.processes.helpers import Helpers
from hints.readers.readable import ReadableFiles, TaskSoFar
from hints.service import HintService, Reply
from pincerfs.approval.refused import Refused
from pincerfs.config.settings import Settings
from pincerfs.gate.gate import Gate
from pincerfs.untrusted.packing import unpacked
from twin.errors import Problem
from twin.modes import Mode
from twin.paths import relative
from twin.request import Verdict
from twin.store.connection import Store
from twin.twin import Twin

Message = Mapping[str, Any]
Settle = Callable[[str], Awaitable[None]]
"""Has the gate decide on reading a path, perhaps by asking the user. Raises `Refused`."""


def text_in(message: Message, key: str, default: str | None = None) -> str:
    value = message.get(key, default)
    if not isinstance(value, str):
        raise Problem(f"the message needs '{key}', as text")
    return value


class HintVerbs:
    def __init__(self, gate: Gate, twin: Twin, store: Store, settings: Settings, helpers: Helpers) -> None:
        self.gate, self._twin, self.helpers = gate, twin, helpers
        view = ReadableFiles(gate.workspace, partial(self._allows, with_bytes=True), self._is_nameable)
        self.new_service = partial(HintService, store, settings, helpers, view, self._so_far)
        self.service = self.new_service()

    async def answer(self, message: Message, path: Callable[[], str], settle: Settle) -> Reply:
        """`path` gives the real path of the file that the message names."""
        question = text_in(message, "question", "" if message["verb"] == "digest" else None)
        if message["verb"] == "digest":
            output = text_in(message, "output")
            return await self.service.about_text(lambda: output.encode(errors="replace"), question, True)
        if "handle" in message:
            return await self.service.about_handle(text_in(message, "handle"), question)
        if "text" in message:
            return await self.service.about_text(partial(unpacked, text_in(message, "text")), question, False)
        await self._open_to_reader(real := path(), settle)
        return await self.service.about_file(real, question)

    async def _open_to_reader(self, path: str, settle: Settle) -> None:
        rules = (self._twin.ruling(place, Mode.READ) for place in (path, *self.gate.provenance.origins(path)))
        if any(rule and rule.effect == "deny" for rule in rules):
            shown = relative(path, self.gate.workspace)
            raise Problem(f"{shown} is denied, also to hints; the user can run `mountctl quarantine` on it")
        try:
            await settle(path)
        except Refused as refused:
            raise Problem(f"that file is closed, also to hints: {refused.reason}") from None

    async def _is_nameable(self, path: str) -> bool:
        return not self.gate.provenance.made(path) and await self._allows(path, with_bytes=False)

    async def _allows(self, path: str, with_bytes: bool) -> bool:
        try:
            _, decision = await self.gate.rehearse(path, Mode.READ, with_bytes=with_bytes)
        except (OSError, Problem, Refused):
            return False
        return decision.verdict is Verdict.ALLOW

    def _so_far(self) -> TaskSoFar:
        task, changes = self._twin.task, self.gate.journal.summary()
        accesses = [
            f"{mode} {relative(path, self.gate.workspace)}" for mode, path in self.gate.authorizer.recent
        ]
        return TaskSoFar(task.text, accesses, {*changes["created"], *changes["changed"]}, task.id or None)
