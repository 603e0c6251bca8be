"""How well each passage matches a question, and whether the document speaks of the matter at all."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from hints.answer.question import FULL, PASSING, ParsedQuestion
from hints.answer.words import alike, opposed, stems_of
from hints.formats.passages import Passage

# How much a term counts, by where it stands, seen from the passage.
IN_ROW, IN_HEADING, REFERRED_TO, NEXT_TO_IT, IN_TITLE, IN_BLOCK, ELSEWHERE = (
    0.8,
    0.7,
    0.7,
    0.45,
    0.4,
    0.35,
    0.15,
)
BY_SYNONYM = 0.75
LABEL_BONUS = 0.35

# The names that a question has for a mail's headers.
_ROLES = {"from": "sender", "to": "recipient", "cc": "copied", "date": "date sent received"}
_PRONOUN = re.compile(r"(?:It|Its|They|Their|This|That|These|He|She|His|Her)\b")


class Match(NamedTuple):
    passage: Passage
    at: int
    score: float
    """For ranking: rare terms count for more."""
    coverage: float
    """From 0 to 1: how much of the question the passage and its surroundings hold."""
    closeness: float
    """How near it the nearest of the question's main terms stands."""
    is_singled_out: bool
    """It alone has one of those terms."""
    found: frozenset[str]
    """The passage's own stems that stand for a term of the question."""


def matches(passages: Sequence[Passage], asked: ParsedQuestion) -> list[Match]:
    labels = [frozenset(stems_of(_ROLES.get(each.label.lower(), each.label))) for each in passages]
    own = [label.union(stems_of(each.text)) for each, label in zip(passages, labels, strict=True)]
    holders = Counter(term for terms in own for term in terms)
    blocks: dict[int, set[str]] = defaultdict(set)
    for each, terms in zip(passages, own, strict=True):
        blocks[each.block] |= terms
    headings = {heading: frozenset(stems_of(heading)) for heading in {each.heading for each in passages}}
    readings = _readings(asked, holders.keys())
    rarity = {
        term: 1
        + math.log(len(passages) / max(holders[term] or sum(holders[s] for s in readings[term]), 1)) / 3
        for term in asked.terms
    }
    main = [term for term, weight in asked.terms.items() if weight > PASSING]
    # "What is the phone number?" has no word to look for but the value itself.
    is_enough = asked.kinds[:1] not in ((), ("identifier",)) or (asked.form == "where" and not asked.terms)
    found = []
    for at, each in enumerate(passages):
        beside = [n for n in (at - 1, at + 1) if 0 <= n < len(own) and passages[n].block == each.block]
        # The title stands above everything, so alone it can lead only to a value of the right kind.
        nearness = IN_TITLE if each.heading == passages[0].text and not asked.kinds else IN_HEADING
        places: list[tuple[Set[str], float]] = [(own[at], 1.0), (headings[each.heading], nearness)]
        if each.kind != "log":
            refers = _PRONOUN.match(each.text) or passages[at - 1].text.endswith("?")
            places += [(own[n], REFERRED_TO if n < at and refers else NEXT_TO_IT) for n in beside]
            places.append((blocks[each.block], IN_ROW if each.kind in ("cell", "field") else IN_BLOCK))
        places += [(own[0], IN_TITLE), (holders.keys(), ELSEWHERE)]
        strengths = {
            term: max(
                (near * sure for stems, near in places for s, sure in ways.items() if s in stems), default=0
            )
            for term, ways in readings.items()
        }
        here = frozenset(s for ways in readings.values() for s in ways if s in own[at])
        score = sum(asked.terms[term] * rarity[term] * strength for term, strength in strengths.items())
        score *= 1 + LABEL_BONUS * _share_of_label(each, here & labels[at])
        closeness = max(
            (strengths[term] for term in main),
            default=float(is_enough) or max([0, *strengths.values()]),
        )
        alone = any(holders[term] == 1 and term in own[at] and term not in own[0] for term in main)
        found.append(Match(each, at, score, _coverage(asked, strengths), closeness, alone, here))
    return found


def _readings(asked: ParsedQuestion, present: Set[str]) -> dict[str, dict[str, float]]:
    """For each term, the document's stems that can stand for it, and how surely."""
    readings: dict[str, dict[str, float]] = {}
    terms = [*asked.terms]
    for at, term in enumerate(terms):
        others = alike(term) | (opposed(term) if asked.form == "yes or no" else frozenset())
        joined = {"".join(terms[start : start + 2]) for start in (max(at - 1, 0), at)}
        others |= {stem for stem in present if _are_kin(stem, term)}
        ways = dict.fromkeys(others - asked.terms.keys(), BY_SYNONYM) | dict.fromkeys((term, *joined), 1.0)
        readings[term] = {stem: sure for stem, sure in ways.items() if stem in present}
    return readings


def _are_kin(first: str, second: str) -> bool:
    """As "German" and "Germany" are, which no ending of the stemmer's joins."""
    short, long = sorted((first, second), key=len)
    return len(short) > 4 and len(long) - len(short) < 4 and long.startswith(short) and long.isalpha()


def _coverage(asked: ParsedQuestion, strengths: dict[str, float]) -> float:
    """Half of a term's worth is that the document has it at all."""
    weights = asked.terms
    full = [
        each
        for term, each in strengths.items()
        if weights[term] == FULL or (weights[term] > PASSING and each == 1)
    ]
    strangers = sum(not strengths[name] for name in asked.names)
    return sum((1 + each) / 2 for each in full if each) / (len(full) + strangers) if full else 1.0


def _share_of_label(passage: Passage, matched: Set[str]) -> float:
    return min(len(matched) / len(passage.label.split()), 1) if matched and passage.kind != "log" else 0
