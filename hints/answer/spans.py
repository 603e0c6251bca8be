"""The shortest piece of a passage that still holds the answer."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence, Set
from itertools import accumulate

from hints.answer.values import pattern
from hints.answer.words import NEGATIONS, STOPWORDS, stem, stems_of, words_of

Span = tuple[int, int]

_CLAUSE_END = re.compile(r"[;,] (?!\d{4}\b)| (?:and|but|while|whereas|so) (?!\d)| [-–—] |[()]")
_CAUSE = re.compile(
    r"(?i)\b(?:because(?: of)?|due to|owing to|since(?! \d)|as a result of|caused by|in order to"
    r"|so that|(?:reason|cause)(?: is| was|:))"
)
_WEAKER_CAUSE = re.compile(r"(?i)\b(?:after|when|as|following|to(?= [a-z]+ ))\b|:(?= )")
_PLACE = re.compile(r"\b(?:in|at|to|on|from|inside|near|under) (?:the |our |a )?(?=\S)")
_AT_A_TIME = re.compile(r"(?:,? (?:at|on|from|by|in))? $")


def clauses(text: str) -> list[Span]:
    edges = [0, *(edge for found in _CLAUSE_END.finditer(text) for edge in found.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def hits(text: str, found: Set[str]) -> list[Span]:
    return [word.span() for word in re.finditer(r"[\w.]*\w", text) if not found.isdisjoint(stems_of(word[0]))]


def nearest(text: str, values: Sequence[Span], found: Set[str]) -> Span:
    """The value that the question's words speak of. Where one clause has several, the stretch over them."""
    marks, parts = hits(text, found), clauses(text)
    counts = Counter(text[slice(*mark)] for mark in marks)

    def clause_of(value: Span) -> Span:
        return next((part for part in parts if part[1] > value[0]), value)

    def closeness(value: Span) -> float:
        start, end = clause_of(value)
        gaps = ((max(mark[0] - value[1], value[0] - mark[1], 0), start <= mark[0] < end) for mark in marks)
        return sum(
            (3 if together else 1) / (8 + gap) / counts[text[slice(*mark)]]
            for mark, (gap, together) in zip(marks, gaps, strict=True)
        )

    best = max(values, key=closeness)
    rivals = [value for value in values if closeness(value) >= closeness(best) * 0.6]
    rivals = [value for value in rivals if clause_of(value) == clause_of(best)]
    return rivals[0][0], rivals[-1][1]


def trimmed(text: str, said: Set[str]) -> str:
    """Without the words at either end that the question already has, or that say nothing."""
    words = text.split()

    def is_idle(word: str) -> bool:
        parts = words_of(word)
        known = all(part in STOPWORDS or stem(part) in said for part in parts)
        return known and not NEGATIONS.search(word) and not re.search(r"\w[._/]\w|^[A-Z]{2}|^May", word)

    if not (new := [at for at, word in enumerate(words) if not is_idle(word)]):
        return ""
    start, end = new[0], new[-1] + 1
    # "River Tyne" and "tall palm trees" are one name each, although the question has a word of it.
    start -= start > 1 and words[start - 1].istitle() and words[start].istitle()
    end += (
        end < len(words) and words[end - 1][-1].isalpha() and words[end].strip(".,").lower() not in STOPWORDS
    )
    return " ".join(words[start:end]).strip(" .,;:!?")


def clause_with(text: str, found: Set[str]) -> str:
    """The one with most of the question's words."""
    marks, parts = hits(text, found), clauses(text) or [(0, len(text))]
    return text[slice(*max(parts, key=lambda part: sum(part[0] <= start < part[1] for start, _ in marks)))]


def window(text: str, found: Set[str], budget: int) -> str:
    """The run of words that fits and says most that is new, close to the question's own words."""
    words = text.split()
    marks = [at for at, word in enumerate(words) if not found.isdisjoint(stems_of(word))] or [0]

    def worth(at: int) -> float:
        if at in marks or words[at].lower() in STOPWORDS:
            return 0.1 * (at in marks)
        is_specific = not words[at].islower()
        return (1 + is_specific) * sum(1 / (2 + abs(at - mark)) for mark in marks)

    worths = [*map(worth, range(len(words)))]
    ends = [0, *accumulate(len(word) + 1 for word in words)]
    runs = [(start, bisect(ends, ends[start] + budget + 1) - 1) for start in range(len(words))]
    return " ".join(words[slice(*max(runs, key=lambda run: sum(worths[slice(*run)])))]) if words else ""


def beside(text: str, head: str) -> str:
    """The noun that was asked for, with the name next to it, as in "Terminal 2" or "Tarra River"."""
    for start, end in hits(text, {head}):
        after = re.match(r" ?[ :=#] ?(?:[A-Z\d`'\"/]\S*|\S+[\d_./]\w\S*)(?: [A-Z\d(]\S*){0,3}", text[end:])
        before = re.search(r"(?<= )(?:[A-Z\d][\w.+-]* ){1,3}$", text[max(start - 60, 0) : start])
        if after or before:
            return text[start - len(before[0] if before else "") : end + len(after[0] if after else "")]
    return ""


def cut(text: str, budget: int) -> str:
    """At a word's end, with dots to say so."""
    return (
        text
        if len(text) <= budget
        else text[: budget - 2].rsplit(" ", 1)[0][: budget - 3].rstrip(" ,;:") + "..."
    )


def cause(text: str, found: Set[str]) -> str:
    after = min((end for _, end in hits(text, found)), default=0)
    marker = _CAUSE.search(text) or _WEAKER_CAUSE.search(text, after)
    return text[marker.end() :].strip(" .") if marker else ""


def gives_a_cause(text: str) -> bool:
    return bool(_CAUSE.search(text))


def place(text: str, found: Set[str]) -> str:
    """From the first preposition that leads to something other than a time."""
    times = [value.span() for value in pattern("date").finditer(text)]
    after = min((end for _, end in hits(text, found)), default=0)
    starts = [each.end() for each in _PLACE.finditer(text) if not any(a <= each.end() < b for a, b in times)]
    named = [at for at in starts if re.match(r"[^,;]{0,30}?(?:\b[A-Z\d]|[/`]|\w\.\w)", text[at:])]
    for start in sorted(named or starts, key=lambda at: at < after)[:1]:
        end = min((a for a, _ in times if a > start), default=len(text))
        return _AT_A_TIME.sub("", text[start:end]).strip(" .")
    return ""


def people(text: str, said: Set[str]) -> list[Span]:
    """Capitalized names that are not the question's own, a date or just the start of the sentence."""
    names = []
    for name in pattern("name").finditer(text):
        words = [word for word in words_of(name[0]) if word not in STOPWORDS]
        opens = not text[: name.start()].strip('"“ ') and " " not in name[0]
        acts = re.match(r" (?:is|was|will|has|had|and|from|\w+(?:ed|s))\b|$|,| <", text[name.end() :])
        is_new = not said >= set(map(stem, words)) and not pattern("date").match(name[0])
        if is_new and (acts or not opens):
            names.append(name.span())
    return names
