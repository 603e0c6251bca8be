"""Requests that wait for the user. Each blocks only its own caller."""

import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import trio

from twin.modes import DecidedBy
from twin.request import Decision, Lifetime, Request, Verdict
from twin.votes.content.doubts import doubt_in

AskMode = Literal["auto", "queue", "never"]

MOST_AT_ONCE = 25
MOST_REFUSED_A_MINUTE = 15
_INTERRUPT_POLL_SECONDS = 0.05


class Outcome(NamedTuple):
    allowed: bool
    by: DecidedBy
    reason: str
    once: bool = False
    interrupted: bool = False
    unanswered: bool = False
    """The user neither said no nor chose `--ask never`, so a doubt that can be taken back need not refuse."""
    scope: str = ""
    doubted: bool = False
    """It goes ahead although a vote doubts it, and so is no evidence for the twin."""

    @classmethod
    def as_decided(cls, decision: Decision) -> "Outcome":
        """For a decision that is no question."""
        return cls(decision.verdict is Verdict.ALLOW, decision.by, decision.reason)


@dataclass(eq=False)
class _Waiter:
    request: Request
    gave_up: Callable[[], bool]
    outcome: Outcome | None = None
    woken: trio.Event = field(default_factory=trio.Event)


@dataclass(eq=False)
class Question:
    id: str
    request: Request
    scope: str
    reason: str
    deadline: float
    teaches: bool
    """False for a safety check, whose answer says nothing about what the user grants."""
    waiters: list[_Waiter] = field(default_factory=list)
    patch: str = ""
    """For the review of held files: what a yes applies."""
    also: tuple[Request, ...] = ()
    """Further files that it shows, and that its answer holds for."""


Listener = Callable[[str, Question], None]
Reconsider = Callable[[], Awaitable[Decision]]


class QuestionQueue:
    def __init__(self, mount_id: str, mode: AskMode, timeout: float) -> None:
        self.mode = mode
        self.timeout = timeout
        self.watchers = 0
        self.starting = False  # A known agent has not had its first prompt, and would hang on a question.
        self.listeners: list[Listener] = []
        self.asked = 0
        self.pending: dict[str, Question] = {}
        self._ids = (f"{mount_id}-{number}" for number in itertools.count(1))
        self._refused_at: deque[float] = deque(maxlen=MOST_REFUSED_A_MINUTE)
        self._someone_waits = trio.Event()

    def nobody_to_ask(self) -> str:
        if self.mode == "never" or (self.mode == "auto" and not self.watchers):
            return "there was nobody to ask"
        return "the agent had not been given a prompt yet" if self.starting else ""

    def no_answer(self, reason: str, by: DecidedBy = "twin") -> Outcome:
        return Outcome(False, by, reason, unanswered=self.mode != "never")

    def _flooded(self) -> bool:
        recent = self._refused_at
        return len(self.pending) >= MOST_AT_ONCE or (
            len(recent) == recent.maxlen and trio.current_time() - recent[0] < 60
        )

    async def ask(
        self,
        request: Request,
        scope: str,
        reason: str,
        gave_up: Callable[[], bool],
        reconsider: Reconsider | None,
        patch: str = "",
        also: tuple[Request, ...] = (),
    ) -> Outcome:
        """Wait for the user. Without `reconsider` the question is a safety check, and teaches nothing."""
        if excuse := self.nobody_to_ask():
            return self.no_answer(f"{reason}; {excuse}")
        key = (request.mode, scope, reconsider is not None)
        same = (
            each for each in self.pending.values() if (each.request.mode, each.scope, each.teaches) == key
        )
        shows = (patch, also, doubt_in(request.objection))
        question = next(
            (each for each in same if (each.patch, each.also, doubt_in(each.request.objection)) == shows),
            None,
        )
        waiter = _Waiter(request._replace(content=None, replaces=None), gave_up)
        if question is not None:
            question.waiters.append(waiter)
        elif self._flooded():
            return self.no_answer(f"{reason}; too many questions were raised at once")
        else:
            deadline = time.time() + self.timeout
            question = Question(next(self._ids), waiter.request, scope, reason, deadline, key[2], [waiter])
            question.patch, question.also = patch, also
            self.pending[question.id] = question
            self.asked += 1
            self._tell("asked", question)
        self._someone_waits.set()
        try:
            return await self._wait(waiter, reconsider)
        finally:
            question.waiters.remove(waiter)
            if not question.waiters:
                self._close(question)

    async def _wait(self, waiter: _Waiter, reconsider: Reconsider | None) -> Outcome:
        while True:
            await waiter.woken.wait()
            waiter.woken = trio.Event()
            if waiter.outcome is None and reconsider is not None:
                decision = await reconsider()
                if decision.verdict is not Verdict.ASK and waiter.outcome is None:
                    return Outcome.as_decided(decision)
            if waiter.outcome is not None:
                return waiter.outcome

    def answer(self, question: Question, allow: bool, lifetime: Lifetime) -> None:
        reason = "you allowed it" if allow else "you refused it"
        self._settle(question, Outcome(allow, "user", reason, once=lifetime == "once"))

    def reconsider(self) -> None:
        """Rules or the task changed, which may decide what waits."""
        for question in self.pending.values():
            for waiter in question.waiters:
                waiter.woken.set()

    def refuse_all(self, reason: str) -> None:
        for question in list(self.pending.values()):
            self._settle(question, self.no_answer(f"{question.reason}; {reason}", "timeout"))
        self._refused_at.clear()

    def _settle(self, question: Question, outcome: Outcome) -> None:
        if not outcome.allowed:
            self._refused_at.append(trio.current_time())
        for waiter in question.waiters:
            waiter.outcome = waiter.outcome or outcome
            waiter.woken.set()
        self._close(question)

    def _close(self, question: Question) -> None:
        if self.pending.pop(question.id, None):
            self._tell("settled", question)

    def _tell(self, event: str, question: Question) -> None:
        for listener in self.listeners:
            listener(event, question)

    async def patrol(self) -> None:
        """Ends waits whose time is up or whose caller is being killed. Sleeps while nobody waits."""
        while True:
            await self._someone_waits.wait()
            self._someone_waits = trio.Event()
            while self.pending:
                await trio.sleep(_INTERRUPT_POLL_SECONDS)
                for question in list(self.pending.values()):
                    if time.time() > question.deadline:
                        self._settle(
                            question, self.no_answer(f"{question.reason}; no answer came", "timeout")
                        )
                    await self._release_interrupted(question)

    async def _release_interrupted(self, question: Question) -> None:
        for count, waiter in enumerate(list(question.waiters), 1):
            if waiter.outcome is None and waiter.gave_up():
                waiter.outcome = Outcome(False, "timeout", "the caller gave up", interrupted=True)
                waiter.woken.set()
            if count % 64 == 0:
                await trio.lowlevel.checkpoint()
