"""From a document and a question to the hints that could answer it, the best first."""

from hints.answer import logs
from hints.answer.facts import Candidate, facts
from hints.answer.question import ParsedQuestion
from hints.answer.statements import statements
from hints.formats.markdown import as_markdown, narrowed
from hints.formats.passages import is_log, passages_of

MOST_CANDIDATES = 14


def candidates(document: bytes, asked: ParsedQuestion, budget: int) -> list[Candidate]:
    text = as_markdown(document)
    if counted := logs.about_a_test_run(logs.test_counts(text), asked):
        return [Candidate(counted, "")]
    passages = passages_of(narrowed(text, asked.terms))
    if not passages:
        return []
    if asked.form in ("about", "wrong", "wanted", "pointers"):
        found = [
            *statements(passages, asked._replace(terms={}) if asked.form == "pointers" else asked, budget)
        ]
    else:
        found = [*facts(passages, asked, budget)]
    if (
        asked.form == "count"
        and is_log(passages)
        and not found
        and (lines := logs.lines_that_match(text, asked))
    ):
        return [Candidate(str(lines), "")]
    return [*{each.text: each for each in found}.values()][:MOST_CANDIDATES]
