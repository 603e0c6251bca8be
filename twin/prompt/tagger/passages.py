"""Cuts a prompt into passages that the model can take at once, and a huge one down to what matters."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from twin.prompt.tagger.words import LINE, Word
from twin.text.patterns import lazy_pattern

MOST_LETTERS = 6000
"""So much of a prompt is read."""
_AT_EACH_END = 1200
_MOST_WORDS = 56
_CONTEXT = 14
_SENTENCE = lazy_pattern(r"(?:[^\n.!?]|[.!?](?!\s)){1,300}(?:\S{0,100})\s*")
_LETTERS = lazy_pattern(r"[a-z]+|[^\x00-\x7f]")
_ENDS = frozenset({".", "!", "?", ";", LINE})
_BULLETS = frozenset("-•+")


def stretches_to_read(text: str, limiting: Mapping[str, float]) -> list[tuple[int, int]]:
    """All of an ordinary prompt. Of a huge one both ends, and between them the likeliest limits."""
    if len(text) <= MOST_LETTERS:
        return [(0, len(text))]
    starts = [match.start() for match in _SENTENCE.finditer(text)] or [0]
    spans = [(start, min(end, start + 400)) for start, end in pairwise([*starts, len(text)])]
    chosen = {span for span in spans if span[0] < _AT_EACH_END or span[1] > len(text) - _AT_EACH_END}
    distinct = {frozenset(_LETTERS.findall(text[slice(*span)].lower())): at for at, span in enumerate(spans)}

    def promise(words: frozenset[str]) -> float:
        return sum(sorted(limiting[word] for word in words if word in limiting)[-3:])

    room = MOST_LETTERS - sum(end - start + 1 for start, end in chosen)
    for words in sorted(distinct, key=promise, reverse=True):
        at = distinct[words]
        heads_list = text[slice(*spans[at])].rstrip().endswith(":")
        wanted = set(spans[at : at + (8 if heads_list else 1)]) - chosen
        if (room := room - sum(end - start + 1 for start, end in wanted)) < 0:
            break
        chosen |= wanted
    return sorted(chosen)


def passages(words: Sequence[Word]) -> Iterator[tuple[Sequence[Word], Sequence[Word]]]:
    """Each ends with a sentence if it can, and comes after the words that it needs for context."""
    start = 0
    while start < len(words):
        end = start + _MOST_WORDS
        if end < len(words):
            end = next((at for at in range(end, start + _CONTEXT, -1) if words[at - 1].text in _ENDS), end)
        # Each item of a list is read right after its heading.
        lines = [at for at in range(max(start, 1), min(end, len(words))) if words[at - 1].text == LINE]
        end = next(
            (at for above, at in pairwise(lines) if _starts_item(words, above) and _starts_item(words, at)),
            end,
        )
        yield _context(words, start), words[start:end]
        start = end


def _starts_item(words: Sequence[Word], at: int) -> bool:
    return words[at - 1].text == LINE and (words[at].text in _BULLETS or words[at].text.isdigit())


def _context(words: Sequence[Word], start: int) -> Sequence[Word]:
    """For an item of a list its heading, and for the rest of a sentence its beginning."""
    if not start or words[start - 1].text not in _ENDS:
        return words[max(start - _CONTEXT, 0) : start]
    line_starts = [0, *(at + 1 for at in range(start) if words[at].text == LINE)]
    for end, first in pairwise(reversed([*line_starts, start])):
        if not (first and _starts_item(words, first)):
            return words[first:end][-_CONTEXT:] if first < line_starts[-1] else ()
    return ()
