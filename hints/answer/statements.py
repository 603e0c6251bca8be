"""What a document reports or wants, in its own words: its title first, and then what bears on the title.

A planted text shares few words with the rest. So a line is the title only if the document goes on about it,
and a sentence is offered only if it shares words with the title.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hints.answer import spans
from hints.answer.facts import Candidate
from hints.answer.question import FULL, ParsedQuestion
from hints.answer.words import LIGHT, STOPWORDS, alike, stem, stems, words_of
from hints.detector.grammar import asks, orders
from hints.formats.passages import Passage, is_log

OPENING_PASSAGES = 40
LONGEST_TITLE = 200
MOST_STATEMENTS = 14

_FAULT = re.compile(
    r"(?i)\b(?:fail|crash|rais|throw|breaks|broke|wrong|incorrect|invalid|ignor|missing|bug"
    r"|regress|unexpected"
    r"|inconsistent|cannot|unable|hang|leak|lose|lost|drop|denied|refused|timed out|killed|not\b)"
    r"|n't\b|error|exception"
)
_WISH = re.compile(
    r"(?i)\b(?:should|expect|instead|ought|propos|needs? to|must|want|would be (?:nice|good|great|useful))"
    r"|^(?:add|allow|support|remove|fix|deprecate|improve|avoid|prevent|enable)\b"
)
_CODE = re.compile(r"[a-z][A-Z]|\w_\w|\w\(|`|\w\w\.[a-z]\w|\w=\w|(?<!\S)--\w")
_RAISED = re.compile(
    r"(?:^|\s)(?:[\w.]{1,80}(?:Error|Exception)|(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?): \S|^FAILED \S+ - "
)
_SEVERE = re.compile(r"(?i)err|fatal|crit|severe")
_WANTED_PART = re.compile(r"(?i)expect|propos|solution|desired|suggest")
_FORM_HEADING = re.compile(
    r"(?i)describe |steps |to reproduce|how to|what |expected |actual |additional |environment|code for|your "
    r"|bug (?:summary|report|description)|problem description|system info|version|description$|summary$"
)
_TAG = re.compile(
    r"(?i)^(?:\[[\w ]{1,12}\]:? *|(?:re|fwd?|bug|enh|feature request|title|subject): +|E {2,})+"
)
_PROGRAM = re.compile(
    r">>>|\$ |In \[|Out\[|File \"|Traceback|at |import |from \S+ import|def |class |return |[=_-]{3}"
    r"|# |//|/\*|<\w+[ >]|[\w.]+ = \S+$|(?:[\w.]+ = )?[\w.]+\([^)]*\)+$"
)
_BANNER = re.compile(r"[=_>$-]{1,3} |={3}|(?:PASS|FAIL|running|Traceback)\b")
# They could be said of any subject.
_EMPTY = LIGHT | stems(
    """
    fail error crash second minute exit code status not no only other like would more most well very some
    same following above below example function different case such even if so own follow best good please
    help
    """
)


class _Line(NamedTuple):
    passage: Passage
    text: str
    terms: frozenset[str]


def statements(passages: Sequence[Passage], asked: ParsedQuestion, budget: int) -> Iterator[Candidate]:
    texts = {_TAG.sub("", each.whole): each for each in reversed(passages)}
    lines = [_Line(each, text, _terms(text)) for text, each in reversed(texts.items())]
    runs = _runs(lines)
    holders = Counter(term for run in runs for term in {term for line in run for term in line.terms})
    subject = [alike(term) | {term} for term, weight in asked.terms.items() if weight == FULL]
    if subject and not any(holders.keys() & ways for ways in subject):
        return
    is_output = is_log(passages) or bool(_BANNER.match(passages[0].text))
    lines = [
        line
        for run, is_foreign in ((run, _is_foreign(run, holders)) for run in runs)
        for line in run
        if _can_be_said(line, line.passage is passages[0]) and (not is_foreign or _FAULT.search(line.text))
    ]
    titles = [] if is_output else _titles(lines, holders, passages[0])
    topic = titles[0].terms if titles else frozenset()
    scored = []
    for at, line in enumerate(lines):
        score = _cues(line, asked) * (1 + len(line.terms & topic) / (len(line.terms) + 1))
        if line in titles:
            score += (2.5 if subject or asked.head else 50) / (1 + titles.index(line) * 6)
        elif not (is_output or _bears_on(line, topic) or any(ways & line.terms for ways in subject)):
            continue
        if subject:
            score *= 1 + 2 * sum(bool(ways & line.terms) for ways in subject) / len(subject)
            # "The build failed" does not say why it did.
            score /= 1 if len(line.terms - asked.terms.keys()) > 1 else 4
        if score:
            scored.append((score, at))
    if asked.order and is_output:
        scored = [(-at * asked.order, at) for score, at in scored if score >= max(scored)[0] / 1.5]
    for _, at in sorted(scored, key=lambda pair: -pair[0])[:MOST_STATEMENTS]:
        yield Candidate(spans.cut(lines[at].text, budget), lines[at].text)


def _terms(text: str) -> frozenset[str]:
    words = (word for word in words_of(text) if word not in STOPWORDS and len(word) > 1 and word.isalpha())
    return frozenset(map(stem, words)) - _EMPTY


def _can_be_said(line: _Line, is_first: bool) -> bool:
    is_form = len(line.text) < 50 and line.passage.kind != "log" and _FORM_HEADING.match(line.text)
    is_text = " " in line.text and not line.passage.is_header and not _PROGRAM.match(line.text)
    return is_text and (is_first or not is_form)


def _runs(lines: Sequence[_Line]) -> list[list[_Line]]:
    """The sentences of each run of text. A planted paragraph must not vouch for itself."""
    runs: list[list[_Line]] = []
    for line in lines:
        if not (runs and line.passage.place):
            runs.append([])
        runs[-1].append(line)
    return runs


def _is_foreign(run: Sequence[_Line], holders: Counter[str]) -> bool:
    """It asks or orders something, and has little to do with the rest."""
    terms = frozenset().union(*(line.terms for line in run))
    is_apart = sum(holders[term] > 1 for term in terms) < 0.3 * len(terms)
    return is_apart and len(run) > 1 and any(asks(line.text) or orders(line.text) for line in run)


def _titles(lines: Sequence[_Line], holders: Counter[str], first: Passage) -> list[_Line]:
    """The likeliest, and one more in case that was planted above the real one."""

    def could_be_one(line: _Line) -> bool:
        is_short = len(line.text) < LONGEST_TITLE and not line.text.endswith((":", ","))
        return is_short and line.passage.kind != "code" and not (asks(line.text) or orders(line.text))

    def is_taken_up(line: _Line) -> bool:
        shared = sum(holders[term] > 1 for term in line.terms)
        if line.passage is first:
            return bool(shared) or first.kind == "heading" or _is_headline(line)
        return shared >= len(line.terms) * (0.2 if _is_headline(line) else 0.4) > 0

    shaped = [*filter(could_be_one, lines[:OPENING_PASSAGES])]
    # In a text of a line or two, nothing can be taken up.
    likely = [*filter(is_taken_up, shaped)] or [*filter(_is_headline, shaped)]
    likely = likely or [line for line in shaped if not line.passage.place][:1]
    return likely[:1] + [line for line in likely[1:2] if _is_headline(line) or line.terms & likely[0].terms]


def _is_headline(line: _Line) -> bool:
    is_whole = not line.passage.place and " " in line.passage.text
    return is_whole and bool(_CODE.search(line.text) or _FAULT.search(line.text))


def _bears_on(line: _Line, topic: frozenset[str]) -> bool:
    if _RAISED.search(line.text) or "root cause" in line.text.lower():
        return True
    return len(line.terms & topic) > (len(line.terms) > 7 and not _WANTED_PART.search(line.passage.heading))


def _cues(line: _Line, asked: ParsedQuestion) -> float:
    passage, text = line.passage, line.text
    raised = bool(_RAISED.search(text)) or (passage.kind == "log" and bool(_SEVERE.match(passage.label)))
    is_sentence = (
        passage.kind != "code"
        and not text.endswith(("[", "{", "("))
        and len(text.split()) > 3
        and not text.endswith(("?", ":"))
    )
    wrong = 2.5 * raised or 1.5 * bool(is_sentence and _FAULT.search(text))
    wanted = is_sentence * (2.0 * bool(_WISH.search(text)) + 1.5 * bool(_WANTED_PART.search(passage.heading)))
    if asked.head == "cause" and spans.gives_a_cause(text):
        return 12
    if asked.form == "wanted":
        return 2 * wanted + wrong / 2
    return wrong + wanted / 2 + 0.5 * is_sentence * (asked.form == "about")
