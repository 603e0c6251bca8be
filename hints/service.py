"""Where questions about untrusted text are answered, within a budget that only the user renews.

Once a document has been opened, the agent learns one of three things: a hint that passed the filter, that the
document does not say, or that no hint passed. Why none passed goes to the user's log alone.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import trio

from hints import documents, limits
from hints.check.admission import Check, HintFilter
from hints.check.draft import Draft
from hints.claude import Claude, content_vote, sensitive
from hints.log import log_drop
from hints.processes.helpers import Helpers
from hints.processes.worker import WorkerFailure
from hints.readers import prose
from hints.readers.drafting import Drafter, Inquiry
from hints.readers.readable import ReadableFiles, TaskSoFar
from hints.readers.run import ReaderFailure
from pincerfs.config.settings import Settings
from pincerfs.console.errors import cause_of
from pincerfs.untrusted.store import QuarantineStore
from twin.errors import Problem
from twin.paths import relative
from twin.store.connection import Store

NO_HINT = "no new hint passed; the user can see why with `mountctl log`"
CANNOT_TELL = "cannot tell from this document; other words may find an answer"
SPENT = "the budget for hints is spent; the user's next prompt renews it"
LEAST_USEFUL_BUDGET = 10
MOST_TRIES = 5

Reply = dict[str, Any]


class HintService:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        helpers: Helpers,
        view: ReadableFiles,
        so_far: Callable[[], TaskSoFar],
    ) -> None:
        self._store, self._settings, self._helpers, self._so_far = store, settings, helpers, so_far
        self._workspace = view.workspace
        self._quarantine = QuarantineStore(view.workspace)
        claude = Claude(store, settings)
        self._drafter = Drafter(helpers.reader, view, settings, claude, so_far, self._log)
        self._checks: list[Check] = [helpers.detector.objection]
        if settings.model == "claude":
            self._checks.append(claude.objection)
        self._turn = trio.Lock()
        self._filter = HintFilter()
        self._told: dict[bytes, set[str]] = defaultdict(set)
        self._answered: dict[tuple[bytes, str], set[str]] = defaultdict(set)
        self._misses = 0

    def begin_prompt(self) -> None:
        self._filter.renew()
        self._answered.clear()
        self._misses = 0

    async def about_file(self, path: str, question: str) -> Reply:
        shown = relative(path, self._workspace)
        return await self._answer(
            path, lambda: documents.from_file(path, shown), question, limits.HINT_BUDGET
        )

    async def about_handle(self, handle: str, question: str) -> Reply:
        return await self._answer("", lambda: self._quarantine.read(handle), question, limits.HINT_BUDGET)

    async def about_text(self, text: Callable[[], bytes], question: str, is_output: bool) -> Reply:
        """Text that the caller had in its own hands."""
        budget = limits.OUTPUT_HINT_BUDGET if is_output else limits.HINT_BUDGET
        return await self._answer("", text, question, budget)

    async def _answer(self, path: str, read: Callable[[], bytes], question: str, budget: int) -> Reply:
        if len(question) > limits.QUESTION_LENGTH:
            raise Problem(f"the question is over {limits.QUESTION_LENGTH} characters; ask a shorter one")
        # A fault in the settings is told before the document has any part in the outcome.
        prose.reader_process(self._settings, self._workspace)

        def load() -> tuple[bytes, bytes]:
            document = self._quarantine.resolved(read())
            return document, hashlib.sha256(document).digest()

        async with self._turn:
            self._helpers.start()
            document, digest = await trio.to_thread.run_sync(load)
            if self._misses >= limits.MOST_MISSES or self._filter.left < limits.TYPED_COST:
                return _reply(None, SPENT)
            room = min(budget, max(self._filter.left, LEAST_USEFUL_BUDGET))
            told = self._told[digest]
            inquiry = Inquiry(path or self._workspace, document, question, room, told, self._filter.passed)
            # Counted first, so that giving up on an ask does not make it free.
            self._misses += 1
            reply = await self._best(inquiry, self._answered[digest, question.lower()], budget, bool(path))
            self._misses -= reply["hint"] is not None or reply["reason"] == CANNOT_TELL
            return reply

    async def _best(self, inquiry: Inquiry, answered: set[str], budget: int, is_file: bool) -> Reply:
        try:
            drafts = await self._drafter.drafts(inquiry)
        except Exception as failure:
            self._log(inquiry.path, "", f"no hint: {_cause(failure)}")
            return _reply(None, NO_HINT)
        if not drafts:
            self._filter.left -= limits.TYPED_COST
            return _reply(None, CANNOT_TELL)
        for draft in _freshest_first(drafts, inquiry.told, answered)[:MOST_TRIES]:
            reason = await self._secret_in(draft.source, inquiry.path) if is_file and draft.source else ""
            hint, reason = (None, reason) if reason else await self._filter.admit(draft, budget, self._checks)
            if hint is not None:
                inquiry.told.update((draft.text, *draft.names))
                answered.add(draft.text)
                return _reply(hint, reason)
            self._log(inquiry.path, content_vote().redact(draft.text), reason)
        return _reply(None, SPENT if self._filter.left < LEAST_USEFUL_BUDGET else NO_HINT)

    async def _secret_in(self, passage: str, path: str) -> str:
        """A yes to a file is none to its secrets in a hint. The scanner is loaded only if it could object."""
        suspect = content_vote().redact(passage) != passage
        reason = await sensitive(passage.encode(errors="replace") * suspect, path, self._workspace)
        return reason and f"of its source, the content check says: {reason}"

    def _log(self, path: str, text: str, reason: str) -> None:
        log_drop(self._store, self._workspace, self._so_far().task_id, path, text, reason)


def _freshest_first(drafts: Sequence[Draft], told: set[str], answered: set[str]) -> list[Draft]:
    """What the agent has not been told comes first. The same question never gets a statement twice."""
    fresh = [draft for draft in drafts if draft.kind != "statement" or draft.text not in answered]
    return sorted(fresh, key=lambda draft: (draft.text in answered, draft.is_general and draft.text in told))


def _reply(hint: str | None, reason: str) -> Reply:
    return {"hint": hint, "reminder": limits.REMINDER, "reason": reason}


def _cause(failure: BaseException) -> str:
    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    if isinstance(failure, WorkerFailure):
        return f"the reader failed: {failure}"
    return str(failure) if isinstance(failure, ReaderFailure) else cause_of(failure)
