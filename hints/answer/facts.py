"""The answer to a factual question: a value or a short span of the passage that matches it best."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hints.answer import spans
from hints.answer.matching import Match
from hints.answer.question import FULL, ParsedQuestion
from hints.answer.values import ADDRESSES, pattern
from hints.answer.words import NEGATIONS, alike, opposed, stems, stems_of

LEAST_COVERAGE = 0.58
SURE_COVERAGE = 0.75
LEAST_CLOSENESS = 0.5
LEAST_CLOSENESS_OF_ADDRESS = 0.3
RIVAL_SHARE = 0.9
MOST_PASSAGES = 3
MOST_WEIGHED = 200


class Candidate(NamedTuple):
    text: str
    source: str
    """The passage that it was cut from, for the detector."""


def facts(matched: Sequence[Match], asked: ParsedQuestion, budget: int) -> Iterator[Candidate]:
    """The best first. Those that follow say the same at more length, or come from as good a passage."""
    likely = sorted(matched, key=lambda match: (-match.score, match.at * (asked.order or 1)))
    weighed = [(_fitness(match, asked) * (match.score + 0.1), match) for match in likely[:MOST_WEIGHED]]
    ranked = sorted((pair for pair in weighed if pair[0]), key=lambda pair: -pair[0])
    for score, match in ranked[:MOST_PASSAGES]:
        if score >= RIVAL_SHARE * ranked[0][0]:
            texts = [*_exact(match, asked), *_pieces(match, asked, budget)]
            yield from (Candidate(spans.cut(text, budget), match.passage.whole) for text in texts if text)


def _fitness(match: Match, asked: ParsedQuestion) -> float:
    """How fit the passage is to hold this form of answer. 0 rules it out."""
    passage, text = match.passage, match.passage.text
    if not _is_on_the_matter(match, asked):
        return 0
    if text.endswith("?") or (not spans.trimmed(text, asked.terms.keys()) and asked.form != "yes or no"):
        return 0
    is_headline = passage.kind == "heading"
    fitness = (
        0.6
        if is_headline and FULL in asked.terms.values() and not asked.terms.keys() & stems("subject title")
        else 1.0
    )
    if passage.label == "Date" and not match.found:
        fitness /= 2
    if asked.kinds:
        kind, _ = _values(match, asked)
        if kind:
            return (
                fitness * (1 - 0.1 * min(asked.kinds.index(kind), 2)) * (1 + _counts_the_head(match, asked))
            )
        if (passage.stamp and asked.kinds[0] in ("date", "time")) or (
            passage.links and "link" in asked.kinds
        ):
            return fitness
        # "Users: unlimited" answers "how many users".
        is_labelled = passage.kind in ("field", "cell") and match.found & set(stems_of(passage.label))
        is_free = asked.kinds[0] == "money" and re.search(r"(?i)\bfree\b", text)
        stands_in = (is_labelled or is_free) and FULL in asked.terms.values() and match.coverage > 0.85
        return fitness * 0.5 if stands_in or not asked.needs_value else 0
    if asked.form == "who":
        fitness *= not is_headline
        names = [text[start:end] for start, end in spans.people(text, asked.terms.keys())]
        return fitness * (1 if passage.label or " " in "".join(names) else 0.85 if names else 0.6)
    if asked.form == "where":
        return fitness * (
            1
            if spans.place(text, match.found) or (passage.label and match.found)
            else 0.4 * bool(match.found)
        )
    if asked.form == "why":
        return fitness * (1.6 if spans.gives_a_cause(text) else 1 if spans.cause(text, match.found) else 0.7)
    return fitness * (1.35 if _beside_the_head(match, asked) else 1.25 if asked.head in match.found else 1)


def _is_on_the_matter(match: Match, asked: ParsedQuestion) -> bool:
    wants_address = bool(asked.kinds) and asked.kinds[0] in (*ADDRESSES, "street", "region")
    if _counts_the_head(match, asked):
        return True
    if match.closeness < (LEAST_CLOSENESS_OF_ADDRESS if wants_address else LEAST_CLOSENESS):
        return False
    # One of two words is enough if it leads to one passage, which has just the kind of value that is wanted.
    has_value = asked.form != "count" and bool(_values(match, asked)[0])
    is_plain = (match.is_singled_out and asked.needs_value and has_value) or _beside_the_head(match, asked)
    return match.coverage >= (0.5 if is_plain else LEAST_COVERAGE)


def _exact(match: Match, asked: ParsedQuestion) -> Iterator[str]:
    passage, text = match.passage, match.passage.text
    if asked.form == "yes or no":
        yield _yes_or_no(match, asked)
    elif asked.kinds:
        if values := _values(match, asked)[1]:
            yield text[slice(*spans.nearest(text, values, match.found))]
        elif asked.kinds[0] in ("date", "time"):
            yield passage.stamp
        elif "link" in asked.kinds:
            yield from passage.links
    elif asked.form == "who" and passage.kind in ("field", "cell"):
        # A mail's header gives a name with each address, or only the address.
        yield re.sub(r' ?<[^<>]*>|"', "", text).strip(" .") or text.strip("<>")
    elif asked.form == "who" and (names := spans.people(text, asked.terms.keys())) and passage.kind != "log":
        yield text[slice(*spans.nearest(text, names, match.found))]
    elif asked.form == "where" and passage.kind not in ("field", "cell"):
        yield spans.place(text, match.found)
    elif asked.form == "why":
        yield spans.cause(text, match.found)
    elif passage.kind != "field":
        yield _beside_the_head(match, asked)


def _beside_the_head(match: Match, asked: ParsedQuestion) -> str:
    if asked.kinds or asked.head not in match.found:
        return ""
    name = spans.beside(match.passage.text, asked.head).strip(".,")
    return name if spans.trimmed(name, asked.terms.keys()) else ""


def _pieces(match: Match, asked: ParsedQuestion, budget: int) -> Iterator[str]:
    text = match.passage.whole if asked.form == "yes or no" else match.passage.text
    said = frozenset() if asked.form == "yes or no" else asked.terms.keys()
    whole = spans.trimmed(text, said)
    yield whole if len(whole) <= budget else spans.trimmed(spans.window(text, match.found, budget), said)
    yield spans.trimmed(spans.clause_with(text, match.found), said)
    # An address is dropped from running text, so the words before it and after it are offered alone.
    if len(pieces := re.split("|".join(ADDRESSES.values()), whole)) > 1:
        yield from (spans.trimmed(piece.strip("<>() "), said) for piece in pieces)


def _values(match: Match, asked: ParsedQuestion) -> tuple[str, list[spans.Span]]:
    """The values of the first kind that the passage has, less those that the question itself gives."""
    text = match.passage.text
    times = [value.span() for value in pattern("date").finditer(text)] if asked.form == "count" else []
    for kind in asked.kinds:
        values = [
            value.span()
            for value in pattern(kind).finditer(text)
            if not asked.terms.keys() >= set(stems_of(value[0])[: len(value[0].split())] or [""])
            and not any(start <= value.start() < end and end - start > 4 for start, end in times)
        ]
        if counted := [value for value in values if _is_followed_by_head(text, value, asked)]:
            return kind, counted
        if kind == "sum" and not match.found:
            continue
        if values and (asked.form != "count" or _may_count(match, asked)):
            return kind, values
    return "", []


def _may_count(match: Match, asked: ParsedQuestion) -> bool:
    """A log line is full of numbers, and only one beside the noun counts that noun."""
    names_it = asked.terms.get(asked.head) != FULL or not match.found.isdisjoint(
        alike(asked.head) | {asked.head}
    )
    return match.passage.kind != "log" and names_it


def _counts_the_head(match: Match, asked: ParsedQuestion) -> bool:
    text = match.passage.text
    if asked.form != "count" or match.coverage < 0.5:
        return False
    return any(_is_followed_by_head(text, value.span(), asked) for value in pattern("number").finditer(text))


def _is_followed_by_head(text: str, value: spans.Span, asked: ParsedQuestion) -> bool:
    if asked.form != "count":
        return False
    following = stems_of(" ".join(re.split(r"[,;.]", text[value[1] :])[0].split()[:3]))
    before = stems_of("".join(re.findall(r"(\w+) ?[=:] ?$", text[max(value[0] - 30, 0) : value[0]])))
    return not (alike(asked.head) | {asked.head}).isdisjoint((*following, *before))


def _yes_or_no(match: Match, asked: ParsedQuestion) -> str:
    """Only where the passage says it outright. Otherwise its words are the better answer."""
    text = match.passage.whole
    if reply := re.match(r"(?i)(yes|no|true|false)(?:[,.!]|$)", match.passage.text):
        return "yes" if reply[1].lower() in ("yes", "true") else "no"
    if match.coverage < SURE_COVERAGE or re.search(
        r"(?i)\b(?:if|unless|only|except|may|might|whether)\b", text
    ):
        return ""
    clause = spans.clause_with(text, match.found)
    said = set(stems_of(clause))
    wanted = [term for term, weight in asked.terms.items() if weight == FULL or term in said or opposed(term)]
    reversed_terms = [term for term in wanted if term not in said and opposed(term) & said]
    if not all(term in said or term in reversed_terms or alike(term) & said for term in wanted[-2:]):
        return ""
    return "no" if bool(NEGATIONS.search(clause)) != bool(reversed_terms) else "yes"
