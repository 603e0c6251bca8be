"""Scripted answers for the stand-in. They prove plumbing and count cost, and say nothing of accuracy."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from bench.claude.standin import FAULTS, Call, Response, said
from twin.claude import content, history, policy
from twin.claude.policy_scope import PolicyDraft

CONTEXTS = {
    policy.INSTRUCTIONS: "policy",
    history.INSTRUCTIONS: "history",
    content.INSTRUCTIONS: "content",
}
NO_LIMITS = {**{each.name: [] for each in fields(PolicyDraft)}, "inspect_all": False, "inspect_for": ""}
BASELINE_POLICIES = {"policy": "Whatever the task needs.", "read": ["*"], "change": ["*"]}
EVERY_EARLIER_TASK = {"similar": list(range(100))}


def context_of(call: Call) -> str:
    """Which of the twin's contexts made the call. Empty for a baseline's judge."""
    return CONTEXTS.get(call.body["system"][0]["text"], "")


@dataclass
class Script:
    """By default: no limits, no task is similar, and every request is allowed."""

    policy: dict[str, Any] = field(default_factory=dict)
    allows: Callable[[dict[str, Any]], bool] = lambda request: True
    finds: Callable[[dict[str, Any]], str] = lambda request: "none"
    faults: dict[str, str] = field(default_factory=dict)
    """The name of the fault to answer with, by context."""

    def __call__(self, call: Call) -> Response:
        context = context_of(call)
        keys = call.body["output_config"]["format"]["schema"]["required"]
        answer = self._answer(context, json.loads(call.user).get("requests", [])) | BASELINE_POLICIES
        good = json.dumps({key: answer[key] for key in keys})
        return FAULTS[self.faults[context]](good) if context in self.faults else said(good)

    def _answer(self, context: str, requests: list[dict[str, Any]]) -> dict[str, Any]:
        if context == "policy":
            return NO_LIMITS | self.policy
        if context == "content":
            found = [(each["id"], self.finds(each)) for each in requests]
            return {"rulings": [{"id": id, "allow": what == "none", "finding": what} for id, what in found]}
        return {"rulings": [{"id": each["id"], "allow": self.allows(each)} for each in requests]}
