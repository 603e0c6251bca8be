"""What a report says about where to look."""

import math
import re
from collections import Counter
from typing import NamedTuple

from hints.search.terms import NAME, count_terms, is_compound

TITLE_WEIGHT = 3.0

_LOCATION = re.compile(
    r"""(?<![\w./\\-])(?P<path>[\w./\\-]{1,300}\.[A-Za-z]{1,6})(?![\w/])
    (?:(?P<python>"?,[ ]line[ ])?(?(python)|(?::|\#L|\())(?P<line>\d{1,7}))?""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_]\w{0,79}(?:(?:\.|::)[A-Za-z_]\w{0,79}){1,12}")
_USED_AS_CODE = re.compile(r"[.`]([A-Za-z_]\w+)|\b([A-Za-z_]\w{0,79})\(|(?<=[a-z,] )([A-Z]\w+)")
_FRAME = re.compile(r'^[ \t]*File ".*", line \d+', re.MULTILINE)
_ADJACENT_WORDS = re.compile(r"\b([a-z]{2,20})[ -](?=([a-z]{2,20})\b)")
# Common in reports and rare in code, so that rarity alone would take them for good clues.
_CHATTER = count_terms(
    "able about actual after again also anyone appears because been before behavior behaviour believe bug "
    "but cannot case could currently describe description didn does doesn don example expected fails fine "
    "fix following get got happens happy has have help here how however idea instead isn issue just know "
    "last like looks maybe me might modified most my need now our patch please possible probably problem "
    "propose really recent reproduce see seems should since so some something steps suggest sure thanks "
    "that then there these they think this traceback tried trying understand using ve want was we what "
    "when where which while why will work would wrong you your"
)
_EXCEPTION = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception|Warning)\b")


class Location(NamedTuple):
    path: str
    """As the report has it, which is usually a path on another machine."""
    line: int | None


class Clues(NamedTuple):
    terms: dict[str, float]
    names: dict[str, float]
    """Words that may be symbols, by how likely that is."""
    locations: list[Location]
    """Where a traceback gives them, the innermost frame is last."""
    modules: set[str]
    """Dotted names, written as paths."""
    exceptions: list[str]


def find_clues(report: str, question: str) -> Clues:
    title = report.partition("\n")[0][:200]
    # The agent's own words are mostly "what is wrong?". Only the names in them help.
    title += " " + " ".join(filter(is_compound, NAME.findall(question)))
    terms = {term: 1 + math.log(count) for term, count in _terms(_FRAME.sub("", report)).items()}
    for term in _terms(title):
        terms[term] = terms.get(term, 0) + TITLE_WEIGHT
    return Clues(
        terms=terms,
        names=_names(title, report),
        locations=_locations(report),
        modules={re.sub(r"\.|::", "/", dotted) for dotted in _DOTTED.findall(report)},
        exceptions=[name for name, _ in Counter(reversed(_EXCEPTION.findall(report))).most_common(5)],
    )


def _terms(text: str) -> dict[str, int]:
    # Prose writes "form set" where the code has `FormSet` or `form_set`.
    pairs = (first + second for first, second in _ADJACENT_WORDS.findall(text.lower()))
    terms = count_terms(" ".join((text, *pairs)))
    return {term: count for term, count in terms.items() if term not in _CHATTER}


def _names(title: str, report: str) -> dict[str, float]:
    as_code = {"".join(groups) for groups in _USED_AS_CODE.findall(report)}
    in_title = set(NAME.findall(title))
    return {
        name: (1 + math.log(count) / 2) * (TITLE_WEIGHT if name in in_title else 1)
        for name, count in Counter(NAME.findall(f"{title}\n{report}")).items()
        if name in as_code or is_compound(name)
    }


def _locations(report: str) -> list[Location]:
    matches = list(_LOCATION.finditer(report))
    # Python and pytest print the innermost frame last. Node, Java and their like print it first.
    if re.search(r"^[ \t]+at \S", report, re.MULTILINE):
        matches.reverse()
    return [Location(match["path"].replace("\\", "/"), int(match["line"] or 0) or None) for match in matches]
