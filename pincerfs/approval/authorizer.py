"""Takes one request from the twin's verdict, through the user if need be, to the log.

Every use of a grant passes through `Authorizer.authorize`. Anything that goes wrong in it raises, and the
caller then refuses. It knows nothing of files or errno, so connections wait here too.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import trio

from pincerfs.approval import callers
from pincerfs.approval.old_versions import OldVersions
from pincerfs.approval.questions import Outcome, Question, QuestionQueue
from pincerfs.approval.refused import GaveUp, Refused
from pincerfs.git.callers import restores_history
from twin.modes import DecidedBy, Mode
from twin.request import Decision, Lifetime, Request, Verdict
from twin.twin import Twin

MOST_REFUSALS_KEPT = 5000
RECENT_ACCESSES = 100
REOPEN_SECONDS = 1
_Attempt = tuple[int, str, Mode, bool]


class Refusal(NamedTuple):
    path: str
    mode: Mode
    reason: str
    by: str
    program: str
    scope: tuple[str, ...] = ()
    """The paths on which a grant would settle it."""


def _refusal(request: Request, outcome: Outcome) -> Refusal:
    scope = (outcome.scope or request.path, *request.origins)
    return Refusal(request.path, request.mode, outcome.reason, outcome.by, request.program, scope)


def marked_if_unanswered(decision: Decision, outcome: Outcome) -> Outcome:
    """A write can be taken back, so the access patterns alone never stop one for lack of an answer."""
    if outcome.unanswered and decision.only_patterns:
        return Outcome(True, "twin", decision.reason, doubted=True)
    return outcome


class Authorizer:
    def __init__(self, twin: Twin, questions: QuestionQueue, on_activity: Callable[[], None]) -> None:
        self.twin = twin
        self.questions = questions
        self.epoch = 1
        """Grows whenever an earlier verdict may have changed."""
        self.task = 1
        self.callers = callers.RecentCallers()
        self.old_versions = OldVersions(self.decide)
        self.refusals: dict[tuple[str, Mode], Refusal] = {}
        self.marked: dict[str, str] = {}
        """Why each path is doubted whose change went through without an answer."""
        self.masked: dict[str, Refusal] = {}
        """The refusal of each file of which a masked copy was served instead."""
        self.on_marked: Callable[[str, str], None] = lambda path, reason: None
        self.before_secret: Callable[[Request], Awaitable[None]] | None = None
        """Awaited before bytes are served to which the content vote objected."""
        self.recent: deque[tuple[Mode, str]] = deque(maxlen=RECENT_ACCESSES)
        self.reopens = False
        """The agent's file tools open a file twice in a row, which is one access to the user."""
        self._last_once: tuple[set[_Attempt], float, Outcome] | None = None
        self._on_activity = on_activity
        self._pause: trio.Event | None = None
        self._passes: set[tuple[str, Mode]] = set()
        self._confirmed: dict[str, Outcome] = {}

    def outdate_grants(self) -> None:
        self.epoch += 1
        self.questions.reconsider()

    def end_task(self) -> None:
        self.questions.refuse_all("the task ended")
        self.task += 1
        self.epoch += 1
        self.refusals = {}
        self.marked, self.masked = {}, {}
        self.recent.clear()
        self._last_once = None
        self._passes.clear()
        self._confirmed.clear()
        self.old_versions.refused.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Verdicts wait while a task is being set up. If that fails, all is refused until the next."""
        self._pause = pause = trio.Event()
        try:
            yield
            self._pause = None
        finally:
            pause.set()

    async def decide(self, request: Request) -> Decision:
        """The twin's verdict under the rules as they are when it returns, though a model may take long."""
        while True:
            if self._pause is not None:
                if self._pause.is_set():
                    raise Refused("the task could not be started")
                await self._pause.wait()
                continue
            epoch = self.epoch
            decision = await self.twin.decide(request)
            if epoch == self.epoch:
                return decision

    async def authorize(
        self,
        request: Request,
        pid: int,
        decision: Decision | None = None,
        caller: callers.Caller | None = None,
        gave_up: Callable[[], bool] | None = None,
    ) -> bool:
        """Returns only if the request is granted, and says whether that was for this once.

        A wait ends when `gave_up` says so: by default, when the process `pid` is being killed.
        """
        decision = decision or await self.decide(request)
        if decision.verdict is Verdict.ALLOW and not request.objection:
            self._record(request, True, decision.by)
            return False
        return self.conclude(request, await self.outcome(request, pid, decision, caller, gave_up))

    async def outcome(
        self,
        request: Request,
        pid: int,
        decision: Decision,
        caller: callers.Caller | None = None,
        gave_up: Callable[[], bool] | None = None,
    ) -> Outcome:
        """Asks the user if need be. Nothing is logged until `conclude`."""
        outcome = await self._outcome(request, pid, decision, caller, gave_up)
        if outcome.allowed and request.objection and request.mode is Mode.READ and self.before_secret:
            await self.before_secret(request)
        return outcome

    async def _outcome(
        self,
        request: Request,
        pid: int,
        decision: Decision,
        caller: callers.Caller | None,
        gave_up: Callable[[], bool] | None,
    ) -> Outcome:
        if decision.verdict is not Verdict.ASK:
            return Outcome.as_decided(decision)
        if decision.only_patterns:
            if restores_history(pid):
                return Outcome(True, "twin", "", doubted=True)
            if request.path in self.marked:
                return Outcome(True, "twin", self.marked[request.path], doubted=True)
        return marked_if_unanswered(decision, await self._ask(request, pid, decision, caller, gave_up))

    async def _ask(
        self,
        request: Request,
        pid: int,
        decision: Decision,
        caller: callers.Caller | None,
        gave_up: Callable[[], bool] | None,
    ) -> Outcome:
        program, searching = caller or callers.identify(pid)
        gave_up = gave_up or partial(callers.interrupted, pid)
        process, requests = callers.process_of(pid), (request, *request.aliases)
        attempts = {(process, each.path, each.mode, each.in_history) for each in requests}
        last = None if searching or (request.path, request.mode) in self._passes else self._last_once
        if last and attempts <= last[0] and trio.current_time() < last[1]:
            return last[2]
        once, waiting = False, list(requests)
        while waiting:
            each = waiting.pop(0)
            # An earlier answer may have covered a whole folder.
            decision = decision if each is request else await self.decide(each)
            each = each._replace(program=program or request.program, searching=searching)
            outcome = self._unasked(each, decision) or await self._asked(
                each, decision, waiting, pid, gave_up
            )
            once, outcome = once or outcome.once, outcome._replace(scope=decision.scope)
            if not outcome.allowed:
                break
        outcome = outcome._replace(once=once)
        # git opens an object for its size and again for its bytes.
        if once and (self.reopens or request.in_history) and request.mode is not Mode.CONNECT:
            self._last_once = attempts, trio.current_time() + REOPEN_SECONDS, outcome
        return outcome

    def _unasked(self, request: Request, decision: Decision) -> Outcome | None:
        if decision.verdict is not Verdict.ASK:
            return Outcome.as_decided(decision)
        if (request.path, request.mode) in self._passes:
            self._passes.remove((request.path, request.mode))
            return Outcome(True, "user", "you allowed it", once=True)
        if request.in_history and request.path in self.old_versions.refused:
            return Outcome(False, "user", "you refused it")
        if request.searching:
            return self.questions.no_answer(f"{decision.reason}; a search never asks")
        return None

    async def _asked(
        self,
        request: Request,
        decision: Decision,
        aliases: list[Request],
        pid: int,
        gave_up: Callable[[], bool],
    ) -> Outcome:
        """Removes from `aliases` those that an answer of `once` has settled too."""
        content = decision.votes and decision.votes.content
        shown = request._replace(objection=content.reason if content and content.stance != "allow" else "")
        also: tuple[Request, ...] = ()
        if request.doubts_a_version and decision.only_content and not self.questions.nobody_to_ask():
            also = await self.old_versions.shown_with(request, aliases, pid)
        scope, reconsider = decision.scope or request.path, partial(self.decide, request)
        outcome = await self.questions.ask(shown, scope, decision.reason, gave_up, reconsider, also=also)
        if outcome.once:
            aliases[:] = [each for each in aliases if each not in also]
        return outcome

    async def authorize_ahead(self, request: Request, pid: int, decision: Decision) -> None:
        """For an agent that asks before it opens: an answer of `once` is kept for that open."""
        outcome = await self.outcome(request, pid, decision, callers.Caller("the agent"))
        if not outcome.doubted and self.conclude(request, outcome):
            self.pass_once(request)

    def pass_once(self, request: Request) -> None:
        self._passes.update((each.path, each.mode) for each in (request, *request.aliases))

    async def confirm(
        self, request: Request, scope: str, reason: str, pid: int, settled_by: str = ""
    ) -> None:
        """A safety check on something that is granted. The user's answer holds for `scope` and the task.

        `settled_by`: the path on which a rule would waive the check, if not the request's.
        """
        outcome = self._confirmed.get(scope)
        if outcome is None:
            outcome = await self.questions.ask(
                request, scope, reason, partial(callers.interrupted, pid), None
            )
            if outcome.by == "user" and (outcome.allowed or not outcome.once):
                self._confirmed[scope] = outcome
        if not outcome.allowed:
            self.conclude(request, outcome._replace(scope=settled_by))

    def _record(self, request: Request, allowed: bool, by: DecidedBy, doubted: bool = False) -> None:
        self.twin.record(request, allowed, by, doubted)
        self._on_activity()
        if allowed and not request.searching:
            self.recent.append((request.mode, request.path))
        if allowed and self.masked and request.mode is Mode.READ:
            self.masked.pop(request.path, None)
        if self.refusals:
            self.refusals.pop((request.path, request.mode), None)

    def conclude(self, request: Request, outcome: Outcome) -> bool:
        self._record(request, outcome.allowed, outcome.by, outcome.doubted)
        if outcome.doubted and outcome.reason:
            self.marked[request.path] = outcome.reason
            self.on_marked(request.path, outcome.reason)
        if outcome.allowed:
            return outcome.once
        if outcome.interrupted:
            raise GaveUp(outcome.reason)
        if len(self.refusals) >= MOST_REFUSALS_KEPT:
            del self.refusals[next(iter(self.refusals))]
        self.refusals[request.path, request.mode] = _refusal(request, outcome)
        raise Refused(outcome.reason)

    def note_masked(self, request: Request, outcome: Outcome) -> None:
        """The real file was refused, but the caller is not."""
        self._record(request, False, outcome.by)
        self.masked[request.path] = _refusal(request, outcome)

    def answer(self, question: Question, allow: bool, lifetime: Lifetime) -> None:
        requests = [waiter.request for waiter in question.waiters]
        # A no to what an old version holds says nothing of the file as it is today.
        refuses_versions = not allow and all(each.doubts_a_version for each in requests)
        if refuses_versions and lifetime != "once":
            self.old_versions.refused.update(each.path for each in question.also)
        if refuses_versions and lifetime == "task":
            self.old_versions.refused.update(each.path for each in requests)
        elif question.teaches and not (refuses_versions and lifetime == "once"):
            # The rule is stored first: if that fails, the question still waits.
            self.twin.teaching.answer(requests, question.scope, allow, lifetime)
            for each in question.also if allow else ():
                self.twin.teaching.answer([each], each.path, allow, lifetime)
        self.questions.answer(question, allow, lifetime)
