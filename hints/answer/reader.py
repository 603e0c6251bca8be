"""From a document and a question to the hints that could answer it, the best first."""

from hints.answer import logs
from hints.answer.facts import Candidate
from hints.answer.question import STATEMENT_FORMS, parse_question
from hints.answer.statements import statements
from hints.formats.markdown import as_markdown, narrowed
from hints.formats.passages import is_log, passages_of
from hints.formats.replies import without_quotes

MOST_CANDIDATES = 14


def candidates(document: bytes, question: str, budget: int) -> list[Candidate]:
    asked, text = parse_question(question), as_markdown(document)
    if counted := logs.about_a_test_run(logs.test_counts(text), asked):
        return [Candidate(counted, "")]
    read = narrowed(text, asked.terms)
    passages = passages_of(read)
    if not passages:
        return []
    if asked.form in STATEMENT_FORMS:
        found = [
            *statements(passages, asked._replace(terms={}) if asked.form == "pointers" else asked, budget)
        ]
    else:
        # Only these questions wait for the model to load.
        from hints.answer.weighing import corrections, weighed

        found = weighed(question, asked, passages, budget)
        if found and (newest := without_quotes(read)) != read:
            found = [*corrections(question, asked, passages_of(newest), found[0], budget), *found]
        if asked.form == "count" and is_log(passages) and not found:
            return [Candidate(str(lines), "")] if (lines := logs.lines_that_match(text, asked)) else []
    return [*{each.text: each for each in found}.values()][:MOST_CANDIDATES]
