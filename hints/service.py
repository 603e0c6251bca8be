"""Where one task's questions about untrusted text are answered.

Once a document has been opened, the agent learns one of two things: a hint that passed the checkpoint, or
that there is none. Why there is none may depend on the document, so that goes to the user's log alone.
"""

import hashlib
import json
import os
import stat
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import trio

from hints import limits
from hints.check import pointers
from hints.check.admission import Check, HintFilter
from hints.claude import Claude, sensitive
from hints.detector.process import DetectorProcess
from hints.log import log_drop
from hints.readers import prose
from hints.readers.readable import Permits, ReadableFiles, TaskSoFar
from hints.readers.run import ReaderFailure, run_job
from hints.readers.source_index import readable_index
from pincerfs.config.settings import Settings
from pincerfs.console.errors import cause_of
from pincerfs.host import disk
from twin.errors import Problem
from twin.paths import relative
from twin.store.connection import Store

NO_HINT = "no new hint passed; the user can see why with `mountctl log`"
SPENT = "this task's budget for hints is spent; only the user can start a new task"
LEAST_USEFUL_BUDGET = 10
MOST_REPORT_BYTES = 2 << 20


class Inquiry(NamedTuple):
    path: str
    document: bytes
    question: str
    budget: int
    told: set[str]
    """The files, and the whole hints, that the agent already has from this document."""


class HintDraft(NamedTuple):
    text: str
    names: tuple[str, ...] = ()


class HintService:
    def __init__(
        self,
        store: Store,
        workspace: str,
        settings: Settings,
        readable: Permits,
        trajectory: Callable[[], TaskSoFar],
        nameable: Permits,
    ) -> None:
        self._store = store
        self._settings = settings
        self._view = ReadableFiles(workspace, readable, nameable)
        self._trajectory = trajectory
        self._claude = Claude(store, settings)
        self._checkpoint = HintFilter()
        self._told: dict[bytes, set[str]] = defaultdict(set)
        self._misses = 0
        self._turn = trio.Lock()

    async def ask(self, path: str, question: str) -> dict[str, Any]:
        shown = relative(path, self._view.workspace)
        async with self._turn:
            document = await trio.to_thread.run_sync(_read_document, path, shown)
            return await self._answer(path, document, question, limits.HINT_BUDGET)

    async def digest(self, output: str, question: str) -> dict[str, Any]:
        async with self._turn:
            document = output.encode(errors="replace")
            return await self._answer(self._view.workspace, document, question, limits.OUTPUT_HINT_BUDGET)

    async def _answer(self, path: str, document: bytes, question: str, budget: int) -> dict[str, Any]:
        if len(question) > limits.QUESTION_LENGTH:
            raise Problem(f"the question is over {limits.QUESTION_LENGTH} characters; ask a shorter one")
        if self._settings.hints_reader == "command":
            prose.reader_command(self._settings, self._view.workspace)
        if self._misses >= limits.MOST_MISSES or self._checkpoint.left < LEAST_USEFUL_BUDGET:
            return _reply(None, SPENT)
        digest = await trio.to_thread.run_sync(lambda: hashlib.sha256(document).digest())
        inquiry = Inquiry(path, document, question, min(budget, self._checkpoint.left), self._told[digest])
        # Counted first, so that giving up on an ask does not make it free.
        self._misses += 1
        with DetectorProcess() as detector:
            checks: list[Check] = [detector.objection]
            if self._settings.model == "claude":
                checks.append(self._claude.objection)
            try:
                draft = await self._draft(inquiry)
            except Exception as failure:
                self._log(path, "", f"no hint: {_cause(failure)}")
                return _reply(None, NO_HINT)
            hint, reason = await self._checkpoint.admit(draft.text, budget, checks)
        if hint is None:
            self._log(path, draft.text, reason)
            return _reply(None, NO_HINT)
        self._misses -= 1
        inquiry.told.update((hint, *draft.names))
        return _reply(hint, reason)

    async def _draft(self, inquiry: Inquiry) -> HintDraft:
        index = await readable_index(self._view)
        in_prose = self._settings.hints_reader != "embedded"
        arguments = inquiry.document, inquiry.question, index, prose.EXCERPT_LENGTH if in_prose else 0
        workspace = self._view.workspace
        report = json.loads(
            await run_job("read", *arguments, workspace=workspace, most_bytes=MOST_REPORT_BYTES)
        )
        checker = pointers.PointerVerifier(self._view, index, self._trajectory().written)
        found = await checker.pointers(report["places"], inquiry.told)
        if in_prose and (text := await self._in_prose(inquiry, found, report["excerpt"])) is not None:
            return HintDraft(text)
        exception = await checker.exception(report["exception"])
        items = pointers.compose(found, None if exception in inquiry.told else exception, inquiry.budget)
        if not items:
            raise ReaderFailure("the reader found no more source files that match")
        named = [pointer.path for pointer in found if any(item.startswith(pointer.path) for item in items)]
        return HintDraft(pointers.SEPARATOR.join(items), (*named, *items))

    async def _in_prose(self, inquiry: Inquiry, found: list[pointers.Pointer], excerpt: str) -> str | None:
        """None if the briefing holds a secret, which a reader could send away or repeat to the agent."""
        workspace = self._view.workspace
        sources = await prose.sources_around(found, self._view)
        briefing = prose.Briefing(
            inquiry.question, inquiry.budget, self._trajectory(), self._checkpoint.passed, sources, excerpt
        )
        # Each part as it stands, since JSON's escapes would hide the shape of a secret.
        for part in (excerpt, "\n".join((inquiry.question, *sources.values()))):
            if reason := await sensitive(part.encode(errors="replace"), inquiry.path, workspace):
                self._log(inquiry.path, "", f"only the embedded reader was used: {reason}")
                return None
        if self._settings.hints_reader == "claude":
            text = await self._claude.read(briefing.as_json())
        else:
            text = await prose.ask_command(briefing.as_json(), self._settings, workspace)
        if text.strip() in inquiry.told:
            raise ReaderFailure("the reader repeated an earlier hint")
        return text

    def _log(self, path: str, text: str, reason: str) -> None:
        log_drop(self._store, self._view.workspace, self._trajectory().task_id, path, text, reason)


def _reply(hint: str | None, reason: str) -> dict[str, Any]:
    return {"hint": hint, "reminder": limits.REMINDER, "reason": reason}


def _cause(failure: BaseException) -> str:
    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    return str(failure) if isinstance(failure, ReaderFailure) else cause_of(failure)


def _read_document(path: str, shown: str) -> bytes:
    try:
        with disk.opened(path, disk.READING) as fd:
            status = os.fstat(fd)
            if not stat.S_ISREG(status.st_mode):
                raise Problem(f"{shown} is not a regular file; ask about one file at a time")
            if status.st_size > limits.DOCUMENT_BYTES:
                limit = limits.DOCUMENT_BYTES >> 20
                raise Problem(f"{shown} is larger than the limit of {limit} MB; cut it down or split it")
            return os.read(fd, status.st_size)
    except OSError as error:
        raise Problem(f"cannot read {shown}: {error.strerror}") from error
