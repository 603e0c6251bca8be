"""From a question about a document to the drafts that could answer it, whichever reader the user chose."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hints.answer.question import STATEMENT_FORMS, ParsedQuestion, parse_question
from hints.answer.values import ADDRESSES, is_address, is_typed
from hints.check import pointers
from hints.check.draft import Draft
from hints.claude import Claude, sensitive
from hints.detector.grammar import about_code
from hints.processes.worker import Worker
from hints.readers import prose
from hints.readers.readable import ReadableFiles, TaskSoFar
from hints.readers.run import ReaderFailure
from hints.readers.source_index import SourceIndex
from pincerfs.config.settings import Settings

MOST_REPORT_BYTES = 2 << 20


class Inquiry(NamedTuple):
    path: str
    document: bytes
    question: str
    budget: int
    told: set[str]
    """The files, and the whole hints, that the agent already has from this document."""
    earlier: Sequence[str]
    """The hints that it has from any document."""


class Drafter:
    def __init__(
        self,
        reader: Worker,
        view: ReadableFiles,
        settings: Settings,
        claude: Claude,
        so_far: Callable[[], TaskSoFar],
        log: Callable[[str, str, str], None],
    ) -> None:
        self._reader, self._view, self._settings = reader, view, settings
        self._claude, self._so_far, self._log = claude, so_far, log
        self._index = SourceIndex(view)

    async def drafts(self, inquiry: Inquiry) -> list[Draft]:
        """The best first. Empty if the document does not say."""
        chosen = self._settings.hints_reader
        if chosen == "pointers":
            return _required(await self._pointing(inquiry))
        if chosen != "embedded" and (text := await self._in_prose(inquiry)) is not None:
            return [Draft(text, "typed" if is_typed(text.strip()) else "statement")] if text.strip() else []
        asked = parse_question(inquiry.question)
        if asked.form == "pointers":
            respond = self._where if inquiry.question.strip() else self._digest
            return _required(await respond(inquiry, asked))
        answers = await self._answers(inquiry, asked)
        if asked.form == "where" and not answers:
            # "Where is slugify called?" is about code if the document names some.
            return [draft for draft in await self._pointing(inquiry) if ":" in draft.text]
        return answers

    async def _answers(self, inquiry: Inquiry, asked: ParsedQuestion) -> list[Draft]:
        found = await self._job("answer", inquiry.document, inquiry.question, inquiry.budget)
        wants_address = asked.form == "who" or not ADDRESSES.keys().isdisjoint(asked.kinds)
        drafts = []
        for text, source in found:
            if is_typed(text):
                drafts.append(Draft(text, "typed", source))
            elif asked.form in STATEMENT_FORMS:
                drafts.append(Draft(text, source=source, is_general=not (asked.terms or asked.order)))
            elif (wants_address or source.endswith(f": {text}")) and is_address(text):
                drafts.append(Draft(text, "address", source))
            else:
                drafts.append(Draft(text, "span", source))
        return drafts

    async def _where(self, inquiry: Inquiry, asked: ParsedQuestion) -> list[Draft]:
        places = await self._pointing(inquiry)
        # Outside a repository there is nothing to point at, and the document's own words are next best.
        return places if places or inquiry.told else await self._answers(inquiry, asked)

    async def _digest(self, inquiry: Inquiry, asked: ParsedQuestion) -> list[Draft]:
        """With no question, as from `hints run`: how the tests went, where to look, and what happened."""
        answers = await self._answers(inquiry, asked)
        if answers and answers[0].kind == "typed":
            counts = answers[0]
            room = inquiry.budget - len(counts.text + pointers.SEPARATOR)
            is_broken = "failed" in counts.text or "errors" in counts.text
            places = await self._pointing(inquiry._replace(budget=room)) if is_broken else []
            return [*(_joined(counts, place) for place in places), counts]
        is_technical = not answers or about_code(answers[0].text)
        places = [place for place in await self._pointing(inquiry) if is_technical or ":" in place.text]
        both = [_joined(place, answer) for place in places for answer in answers[:1]]
        return [*(draft for draft in both if len(draft.text) <= inquiry.budget), *places, *answers]

    async def _pointing(self, inquiry: Inquiry) -> list[Draft]:
        found, exception = await self._places(inquiry)
        items = pointers.compose(found, None if exception in inquiry.told else exception, inquiry.budget)
        named = [pointer.path for pointer in found if any(item.startswith(pointer.path) for item in items)]
        return [Draft(pointers.SEPARATOR.join(items), names=(*named, *items))] if items else []

    async def _places(self, inquiry: Inquiry) -> tuple[list[pointers.Pointer], str | None]:
        index = await self._index.current()
        if not index:
            return [], None
        report = await self._job("point", inquiry.document, inquiry.question, index)
        checker = pointers.PointerVerifier(self._view, index, self._so_far().written)
        return await checker.pointers(report["places"], inquiry.told), await checker.exception(
            report["exception"]
        )

    async def _in_prose(self, inquiry: Inquiry) -> str | None:
        """None if the briefing holds a secret, which a reader could send away or repeat to the agent."""
        workspace = self._view.workspace
        sources = await prose.sources_around((await self._places(inquiry))[0], self._view)
        excerpt = await self._job("excerpt", inquiry.document, prose.EXCERPT_LENGTH)
        briefing = prose.Briefing(
            inquiry.question, inquiry.budget, self._so_far(), inquiry.earlier, sources, excerpt
        )
        # Each part as it stands, since JSON's escapes would hide the shape of a secret.
        for part in (excerpt, "\n".join((inquiry.question, *sources.values()))):
            if reason := await sensitive(part.encode(errors="replace"), inquiry.path, workspace):
                self._log(inquiry.path, "", f"only the embedded reader was used: {reason}")
                return None
        if process := prose.reader_process(self._settings, workspace):
            return await prose.ask_process(process, briefing.as_json(), self._settings.hints_reader_timeout)
        return await self._claude.read(briefing.as_json())

    async def _job(self, *request: object) -> Any:
        return await self._reader.call(*request, most_bytes=MOST_REPORT_BYTES)


def _joined(first: Draft, second: Draft) -> Draft:
    names = (*first.names, *second.names, second.text)
    return Draft(first.text + pointers.SEPARATOR + second.text, source=second.source, names=names)


def _required(drafts: list[Draft]) -> list[Draft]:
    if not drafts:
        raise ReaderFailure("the reader found no more source files that match")
    return drafts
