"""The model's turn. It reads the few passages that match best, where they are long prose or gave nothing."""

from collections.abc import Sequence
from functools import cache

from hints.answer.facts import Candidate
from hints.answer.matching import Match, matches
from hints.answer.question import ParsedQuestion
from hints.formats.passages import Passage
from hints.model.network import SpanModel

LONG_SENTENCE = 110
READ_LENGTH = 550
TO_OVERRULE, TO_STAND_ALONE = 9.0, 14.0
"""Scores. The model always finds some span, so it must be surer where the rules found none."""
LEAST_COVERAGE = 0.4

_model = cache(SpanModel)


def refined(
    found: list[Candidate], passages: Sequence[Passage], asked: ParsedQuestion, question: str, folder: str
) -> list[Candidate]:
    if asked.form == "yes or no" or (found and len(found[0].source) < LONG_SENTENCE):
        return found
    chosen = _best_that_fit(matches(passages, asked))
    if not chosen or (not found and max(match.coverage for match in chosen) < LEAST_COVERAGE):
        return found
    texts = [match.passage.whole for match in sorted(chosen, key=lambda match: match.at)]
    start, end, score = _model(folder).span(question[:200], " ".join(texts))
    span = " ".join(texts)[start:end]
    source = next((text for text in texts if span in text), "")
    is_sure = score >= (TO_OVERRULE if found else TO_STAND_ALONE)
    if is_sure and source and (found or len(source) >= LONG_SENTENCE):
        return [Candidate(span, source), *found]
    return found


def _best_that_fit(all_matches: Sequence[Match]) -> list[Match]:
    chosen: list[Match] = []
    room = READ_LENGTH
    for match in sorted(all_matches, key=lambda match: -match.score):
        room -= len(match.passage.whole)
        if chosen and room < 0:
            break
        chosen.append(match)
    return chosen
