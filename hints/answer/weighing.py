"""The rules' answers to a factual question, weighed against the span model's."""

from collections.abc import Sequence

from hints.answer import spans
from hints.answer.facts import Candidate, facts
from hints.answer.matching import matches
from hints.answer.question import ParsedQuestion
from hints.formats.passages import Passage
from hints.model.finder import span_model

TO_SECOND, TO_OVERRULE = 0.1, 0.7
"""The chance that the model must give a passage: for the rules' answer to stand, and for its own to."""


def weighed(
    question: str, asked: ParsedQuestion, passages: Sequence[Passage], budget: int
) -> list[Candidate]:
    matched = matches(passages, asked)
    ruled = [*facts(matched, asked, budget)]
    if asked.form == "yes or no":
        return ruled
    read = span_model().spans(question, passages, [match.score for match in matched])
    seconded = {span.passage.whole for span in read if span.chance >= TO_SECOND}
    ruled = [each for each in ruled if each.source in seconded]
    if not (read and read[0].chance > TO_OVERRULE and (text := spans.cut(read[0].text, budget))):
        return ruled
    own = Candidate(text, read[0].passage.whole)
    # Where the two agree, the rules' span is the less likely to be cut short.
    return [*ruled, own] if ruled and text in ruled[0].text else [own, *ruled]


def corrections(
    question: str, asked: ParsedQuestion, reply: Sequence[Passage], best: Candidate, budget: int
) -> list[Candidate]:
    """What a reply says in place of an answer from the message that it quotes.

    The model finds something in any short text, so the rules must see the reply speak of the matter too.
    """
    if not reply or any(each.whole == best.source for each in reply):
        return []
    said = [match for match in matches(reply, asked) if not match.passage.is_header]
    on_the_matter = {each.source for each in facts(said, asked, budget)}
    if not on_the_matter:
        return []
    return [each for each in weighed(question, asked, reply, budget) if each.source in on_the_matter]
