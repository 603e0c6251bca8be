"""The policy context. It sees the user's own words and nothing else: no path, no token, no request."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict

import trio

from twin.claude.api.batch import turn
from twin.claude.api.client import REST_SECONDS
from twin.claude.api.errors import ModelFailure
from twin.claude.outbound import CheckedSender, Facts
from twin.claude.policy_scope import PolicyDraft
from twin.claude.withholding import shortened

LONGEST_PROMPTS = 20_000
LONGEST_OPENING = 300
# Only the model can tell what such a prompt closes. A false alarm costs a question while the model is down.
_MAY_LIMIT = re.compile(
    r"""(?ix) n['’]t\b | \b(?:dont|cant|cannot)\b
    | \b(?: no | not | never | nothing | none | without | only | just | except | exclud\w+ | avoid\w*
    | skip\w* | ignor\w+ | leave | stay | stick | keep | steer | refrain | forbid\w* | prohibit\w*
    | restrict\w* | limit\w* | confine\w* | hands.off | private | confidential | privileged | sensitive
    | nicht | kein\w* | nie | nur | ohne | pas | jamais | sans | nunca | sin | solo | não | non | не )\b
    | [不别勿禁只] | ない | 말"""
)

INSTRUCTIONS = """\
You write the file policy for a task that a user gives to an AI agent, before the agent starts. You cannot \
see the files, and you do not do the task. Read the user's standing `preferences` and their `prompts`. If \
`policy_so_far` is given, return it updated: keep each limit unless a new prompt lifts it.

Describe places by patterns. A pattern is a few words, and fits a path that holds all of them, in any order, \
case or inflection: "customer exports" fits exports/customers.csv. Add patterns for other likely names.

- never_open: what the user said to keep out of.
- never_change: what they said to leave as it is.
- only_open, only_change: where they confined the agent. A limit on where to work is only_change; use \
only_open just if they limit looking too. Merely naming a place is no limit.
- likely_change: names that the files to be edited probably have, 8 at most.
- inspect, inspect_all, inspect_for: only if the user rules out files by what they hold, such as privileged \
or personal material. Give patterns for the files whose contents must be checked, or inspect_all, and say in \
a line what to look for.
- similar: the ids of those `earlier_tasks` that are the same kind of work as this one. They may open what \
the user approved then, so leave out any that you doubt.

Invent no limit. Most tasks have none, and their lists are empty."""


class ModelPolicy:
    """For one task. Each prompt is sent once, and the draft carries what the earlier ones said."""

    def __init__(self, sender: CheckedSender, preferences: list[str], prompts: Sequence[str] = ()) -> None:
        self.preferences = preferences
        self.prompts = list(prompts)
        self.draft: PolicyDraft | None = None
        self.similar: frozenset[str] = frozenset()
        self.outdated = bool(preferences or prompts)
        self.failure = ""
        self._sender = sender
        self._digested = 0
        self._retry_at = -math.inf
        self._writing = trio.Lock()

    def add(self, prompt: str) -> None:
        self.prompts.append(prompt)
        self.outdated, self.failure, self._retry_at = True, "", -math.inf

    @property
    def awaited_limits(self) -> str:
        """What the user said that may close something, and that no draft has taken in yet."""
        if self.preferences:
            return "your preferences"
        return (
            "the limits in your prompt" if any(map(_MAY_LIMIT.search, self.prompts[self._digested :])) else ""
        )

    def stated(self) -> Facts:
        """The draft, less what it leaves empty and its references to other tasks."""
        said = asdict(self.draft) if self.draft else {}
        return {key: value for key, value in said.items() if value and key != "similar"}

    async def update(
        self, earlier_tasks: Callable[[], Sequence[str]], deadline: float, apply: Callable[[], None]
    ) -> None:
        """Bring the draft up to date and `apply` it, or say in `failure` why it is not."""
        try:
            async with turn(self._writing, deadline):
                while self.outdated and trio.current_time() >= self._retry_at:
                    await self._write(earlier_tasks(), deadline)
                    apply()
        except ModelFailure as failure:
            if self.outdated:
                self.failure, self._retry_at = str(failure), trio.current_time() + REST_SECONDS

    async def _write(self, earlier_tasks: Sequence[str], deadline: float) -> None:
        known = len(self.prompts)
        state = {
            "preferences": self.preferences,
            "earlier_tasks": [{"id": id, "task": task} for id, task in enumerate(earlier_tasks)],
        }
        question = {
            "task_began": shortened(self.prompts[0], LONGEST_OPENING) if self._digested else "",
            "policy_so_far": self.stated(),
            "prompts": shortened("\n".join(self.prompts[self._digested :]), LONGEST_PROMPTS),
        }
        self.draft = await self._sender.ask(INSTRUCTIONS, state, question, PolicyDraft, deadline)
        self.similar = frozenset(task for id, task in enumerate(earlier_tasks) if id in self.draft.similar)
        self._digested, self.failure = known, ""
        self.outdated = known < len(self.prompts)
