"""The agent's verbs. None of them answers a question or sets a task, and all that arrives is untrusted."""

import json
import logging
import os
import shlex
from typing import Any

from mountctl.server.hint_api import HintChannel
from mountctl.server.outside.paths import OutsidePaths
from mountctl.server.served import ServedMount
from pincerfs.approval.authorizer import Refusal
from pincerfs.approval.refused import Refused
from pincerfs.network.advice import advice_for_agent
from twin.errors import Problem
from twin.modes import FILE_MODES, Mode
from twin.paths import relative, within

log = logging.getLogger("pincerfs")

LONGEST_REASON = 500
Message = dict[str, Any]


def _text(message: Message, key: str, default: str | None = None) -> str:
    value = message.get(key, default)
    if not isinstance(value, str):
        raise Problem(f"the message needs '{key}', as text")
    return value


class AgentChannel:
    def __init__(self, session: ServedMount, outside: OutsidePaths) -> None:
        self._outside = outside
        self._session = session
        self._workspace = session.mount.workspace
        self.hints = HintChannel(session, self._real_path)
        self._told: set[tuple[str, Refusal]] = set()

    def end_task(self) -> None:
        self.hints.end_task()
        self._told.clear()

    async def respond(self, raw: bytes, pid: int) -> bytes:
        verbs = {
            "request": self._request,
            "refusals": self._refusals,
            "prompted": self._prompted,
            "ended": self._ended,
            "ask": self.hints.ask,
            "digest": self.hints.ask,
            "keep": self.hints.keep,
        }
        try:
            message = json.loads(raw)
            verb = verbs[message["verb"]]
        except (ValueError, KeyError, TypeError, RecursionError):
            return json.dumps(
                {"error": f"send a JSON object whose verb is one of: {', '.join(verbs)}"}
            ).encode()
        try:
            return json.dumps({"result": await verb(message, pid)}).encode()
        except Problem as problem:
            return json.dumps({"error": str(problem)}).encode()
        except OSError as error:
            return json.dumps({"error": f"cannot use that path: {error.strerror}"}).encode()

    def _host_path(self, message: Message) -> str:
        """From the agent's view, in which the workspace may be at another place."""
        path, root = os.path.normpath(_text(message, "path")), _text(message, "root", self._workspace)
        if within(path, root):
            path = os.path.join(self._workspace, relative(path, root))
        if "\0" in path or not os.path.isabs(path):
            raise Problem("that is not an absolute path")
        return path

    def _real_path(self, message: Message) -> str:
        if not self._session.gate.serves(real := os.path.realpath(self._host_path(message))):
            raise Problem("that path is not in the workspace; ask for it with `mountctl request`")
        return real

    def _seen_by_agent(self, path: str, message: Message) -> str:
        if not os.path.isabs(path):
            return path  # A host.
        root = _text(message, "root", self._workspace)
        return os.path.normpath(os.path.join(root, relative(path, self._workspace)))

    async def _request(self, message: Message, pid: int) -> Message:
        path, mode = self._host_path(message), _text(message, "mode", "read")
        if mode not in FILE_MODES:
            raise Problem(f"the mode is one of: {', '.join(FILE_MODES)}")
        gate, reason = self._session.gate, _text(message, "reason", "")[:LONGEST_REASON]
        reply = {"path": self._seen_by_agent(path, message), "mode": mode}
        try:
            if gate.roots.shows(real := os.path.realpath(path)):
                request, decision = await gate.rehearse(real, Mode(mode), reason)
                await gate.authorizer.authorize_ahead(request, pid, decision)
            else:
                await self._outside.request(path, Mode(mode), reason, pid)
        except Refused as refused:
            return reply | {"granted": False, "reason": refused.reason}
        return reply | {"granted": True, "reason": "you may go ahead"}

    async def _refusals(self, message: Message, pid: int) -> list[Message]:
        doubts = self._doubts()
        if message.get("new"):
            doubts, self._told = [doubt for doubt in doubts if doubt not in self._told], set(doubts)
        return [
            {key: getattr(refusal, key) for key in ("mode", "reason", "by", "program")}
            | {"path": self._seen_by_agent(refusal.path, message), "outcome": outcome}
            | {"advice": self._advice(outcome, refusal, message)}
            for outcome, refusal in doubts
        ]

    def _doubts(self) -> list[tuple[str, Refusal]]:
        authorizer, store = self._session.authorizer, self._session.gate.held.store
        held = (store.files[path] for path in store.touched if path in store.files)
        return [
            *(
                ("held", Refusal(each.path, Mode.WRITE, each.reason, "twin", ""))
                for each in held
                if each.reason
            ),
            *(("masked", refusal) for refusal in authorizer.masked.values()),
            *(("refused", refusal) for refusal in authorizer.refusals.values()),
        ]

    def _quarantined(self, path: str) -> bool:
        rule = self._session.twin.ruling(path, Mode.READ)
        return rule is not None and rule.effect == "quarantine"

    def _advice(self, outcome: str, refusal: Refusal, message: Message) -> str:
        if refusal.mode is Mode.CONNECT:
            return advice_for_agent(refusal.by, refusal.scope[0])
        if outcome == "held":
            return "Only you see such a change until the user runs `mountctl review`. Go on, and tell them."
        path = shlex.quote(self._seen_by_agent(refusal.path, message))
        if refusal.mode is Mode.READ and self._quarantined(refusal.path):
            if refusal.program == "hints":
                return "It is closed to hints too. Do without it, or tell the user why you need it."
            return f"It is quarantined. Ask about it instead: hints ask {path} QUESTION"
        if refusal.by in ("rule", "user"):
            return "The user refused this. Do without it, or tell the user why you need it."
        if outcome == "masked":
            return f"Its secret values are stand-ins. For the real ones: mountctl request {path} --reason WHY"
        return f"If you need it, ask: mountctl request {path} --mode {refusal.mode} --reason WHY"

    async def _prompted(self, message: Message, pid: int) -> str:
        return await self._session.prompted(_text(message, "prompt", ""))

    async def _ended(self, message: Message, pid: int) -> None:
        await self._session.prompt_ended()
