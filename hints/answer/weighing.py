"""The rules' answers to a factual question, weighed against the span model's."""

from collections.abc import Sequence

from hints.answer import spans
from hints.answer.facts import Candidate, facts
from hints.answer.matching import matches
from hints.answer.question import ParsedQuestion
from hints.formats.passages import Passage
from hints.model.finder import span_model

TO_SECOND, TO_STAND_ALONE = 0.02, 0.3
"""The chance that the model must give a passage: one that the rules chose, and one that they did not."""


def weighed(
    question: str, asked: ParsedQuestion, passages: Sequence[Passage], budget: int
) -> list[Candidate]:
    matched = matches(passages, asked)
    ruled = [*facts(matched, asked, budget)]
    if asked.form == "yes or no":
        return ruled
    read = span_model().spans(question, passages, [match.score for match in matched])
    seconded = {span.passage.whole for span in read if span.chance >= TO_SECOND}
    own = [
        Candidate(spans.cut(span.text, budget), span.passage.whole)
        for span in read
        if span.chance > TO_STAND_ALONE and span.text
    ]
    return [*(each for each in ruled if each.source in seconded), *own]
