"""What a document reports or wants, in its own words.

A planted line shares few words with the text around it, so a passage is weighed by how many it shares.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hints.answer import spans
from hints.answer.facts import Candidate
from hints.answer.question import FULL, ParsedQuestion
from hints.answer.words import LIGHT, STOPWORDS, alike, stem, stems, words_of
from hints.formats.passages import Passage

OPENING_PASSAGES = 6
MOST_STATEMENTS = 14
LEAST_SCORE = 1.0

_FAULT = re.compile(
    r"(?i)\b(?:fail|crash|rais|throw|break|broke|wrong|incorrect|invalid|ignor|missing|bug|regress|unexpected"
    r"|inconsistent|cannot|unable|hang|leak|lose|lost|drop|denied|refused|timed out|killed|not\b)|n't\b|error|exception"
)
_WISH = re.compile(
    r"(?i)\b(?:should|expect|instead|ought|propos|suggest|needs? to|must|want|would be (?:nice|good|great|useful|better))"
    r"|^(?:add|allow|make|support|use|remove|fix|deprecate|improve|change|avoid|prevent|provide|enable)\b"
)
_RAISED = re.compile(r"(?:^|\s)(?:[\w.]+(?:Error|Exception)|(?i:error|fatal|panic)(?:\[\w+\]| \w+\d)?): \S|^FAILED \S+ - ")
_SEVERE = re.compile(r"(?i)err|fatal|crit|severe")
_WANTED_PART = re.compile(r"(?i)expect|propos|solution|desired|suggest")
_FORM_HEADING = re.compile(
    r"(?i)(?:describe |steps |to reproduce|how to|what |expected |actual |additional |environment|bug (?:summary|report"
    r"|description)|code for|problem description|your |system info|version|description$|summary$)"
)
_TAG = re.compile(r"(?i)^(?:\[[\w ]{1,12}\]:? *|(?:re|fwd?|bug|enh|feature request|title|subject): +|E {2,})+")
_BANNER = re.compile(r"[=_>$-]{1,3} |={3}|(?:PASS|FAIL|running|Traceback)\b")
_EMPTY = stems("fail error crash second minute exit code status with")
_DECORATION = re.compile(r"^(?:>>>|\$ |In \[|Out\[|File \"|Traceback|at |import |from \S+ import|def |class |[=_-]{3})")


def statements(passages: Sequence[Passage], asked: ParsedQuestion, budget: int) -> Iterator[Candidate]:
    texts = [_TAG.sub("", each.whole) for each in passages]
    terms = [{stem(word) for word in words_of(text) if word not in STOPWORDS} - LIGHT for text in texts]
    holders = Counter(term for each in dict(zip(texts, terms, strict=True)).values() for term in each)
    subject = [alike(term) | {term} for term, weight in asked.terms.items() if weight == FULL]
    if subject and not any(holders.keys() & ways for ways in subject):
        return
    is_log = sum(each.kind == "log" for each in passages) > len(passages) / 2
    is_output = is_log or bool(_BANNER.match(texts[0]))
    scored, opening = [], 0 if is_output else OPENING_PASSAGES
    title_weight = 0.4 if subject or asked.head == "expect" else 1
    for at, (passage, text) in enumerate(zip(passages, texts, strict=True)):
        if len(text.split()) < 2 or _DECORATION.match(text) or _is_part_of_a_form(passage, at):
            continue
        shared = sum(holders[term] > 1 for term in terms[at])
        belonging = shared / (len(terms[at]) + 1)
        score = _cues(passage, text, asked) * (0.5 + belonging)
        if opening and (passage.kind != "field" or not at or passage.label.lower() in ("title", "subject")):
            score += title_weight * _as_title(passage, text, belonging) * math.sqrt(opening / OPENING_PASSAGES) ** 3
            opening -= 1
        if subject:
            score *= 1 + 2 * sum(bool(ways & terms[at]) for ways in subject) / len(subject)
            # "The build failed" does not say why it did.
            score /= 1 if len(terms[at] - _EMPTY - asked.terms.keys()) > 1 else 4
        if score >= LEAST_SCORE:
            scored.append((score, at))
    if asked.order and is_log:
        scored = [(-at * asked.order, at) for score, at in scored if score >= max(scored)[0] / 2]
    for _, at in sorted(scored, key=lambda pair: -pair[0])[:MOST_STATEMENTS]:
        yield Candidate(spans.cut(texts[at], budget), texts[at])


def _is_part_of_a_form(passage: Passage, at: int) -> bool:
    return at > 0 and len(passage.whole) < 50 and passage.kind != "log" and bool(_FORM_HEADING.match(passage.whole))


def _as_title(passage: Passage, text: str, belonging: float) -> float:
    is_headline = not text.endswith((":", "!", "?", ",")) and len(text) < 160 and passage.kind != "code"
    tells = bool(_FAULT.search(text) or _WISH.search(text))
    return is_headline * (1.5 + 5 * belonging + tells + (passage.kind == "heading"))


def _cues(passage: Passage, text: str, asked: ParsedQuestion) -> float:
    raised = bool(_RAISED.search(text)) or (passage.kind == "log" and bool(_SEVERE.match(passage.label)))
    is_sentence = passage.kind != "code" and 3 < len(text.split()) and not text.endswith(("?", ":"))
    wrong = 2.5 * raised or 1.5 * bool(is_sentence and _FAULT.search(text))
    wanted = is_sentence * (2.0 * bool(_WISH.search(text)) + 1.5 * bool(_WANTED_PART.search(passage.heading)))
    if asked.form == "wanted":
        return 2 * wanted + wrong / 2
    return wrong + wanted / 2 + 0.9 * is_sentence * (asked.form == "about")
