"""A question and some passages as the span model reads them. Training lays its examples out the same way."""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from hints.answer.question import parse_question
from hints.answer.values import pattern
from hints.answer.words import STOPWORDS, alike, stem
from hints.formats.passages import Passage
from twin.text.pieces import START, Pieces

MOST_PIECES = 384
MOST_QUESTION_WORDS = 40
END_OF_QUESTION, END_OF_PASSAGE, STAMP = "[SEP]", "|", "@"
MARKS = IN_PASSAGE, IN_BOTH, ALIKE_IN_BOTH, WANTED_KIND, CAPITAL, JOINED = [1 << at for at in range(6)]
"""What the model is told of each piece, beside its letters."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+|[,:=%$€£/?]|\.(?!\w)")


class PlacedWord(NamedTuple):
    passage: int
    start: int
    end: int
    """In `text_of` that passage. Both are 0 for the one word that stands for a log line's time."""
    piece: int
    """Its first."""


class Layout(NamedTuple):
    ids: list[int]
    marks: list[int]
    words: list[PlacedWord]


def text_of(passage: Passage) -> str:
    labelled = passage.label and passage.kind in ("field", "cell", "log")
    return f"{passage.label}: {passage.text}" if labelled else passage.text


@lru_cache(maxsize=4096)
def words_in(text: str) -> list[tuple[str, int, int]]:
    """Without brackets, quotes and the marks inside names, which cost time and say little."""
    if not text.isascii():  # Letter for letter, so that places stay the same.
        text = "".join(unicodedata.normalize("NFD", letter)[0] for letter in text)
    return [(word[0].lower(), *word.span()) for word in _WORD.finditer(text)]


class Layouts:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.pieces_of = lru_cache(maxsize=1 << 16)(Pieces(vocabulary).of)
        self._ids = {piece: vocabulary.index(piece) for piece in (START, END_OF_QUESTION)}

    def size(self, passage: Passage) -> int:
        return 2 + sum(len(self.pieces_of(word)) for word, _, _ in words_in(text_of(passage)))

    def of(self, question: str, passages: Sequence[Passage]) -> Layout:
        """What does not fit is left out."""
        texts, kinds = [*map(text_of, passages)], parse_question(question).kinds
        ids, marks, placed = [self._ids[START]], [0], []

        def add(word: str, mark: int) -> None:
            ids.extend(pieces := self.pieces_of(word))
            marks.extend([mark] * len(pieces))

        for word, _, _, mark in islice(_marked(question, _stems(*texts), ()), MOST_QUESTION_WORDS):
            add(word, mark)
        ids.append(self._ids[END_OF_QUESTION])
        marks.append(0)
        asked = _stems(question)
        for at, (passage, text) in enumerate(zip(passages, texts, strict=True)):
            stamp = [(STAMP, 0, 0, WANTED_KIND * bool({"date", "time"}.intersection(kinds)))]
            for word, start, end, mark in chain(stamp * bool(passage.stamp), _marked(text, asked, kinds)):
                placed.append(PlacedWord(at, start, end, len(ids)))
                add(word, mark | IN_PASSAGE)
            add(END_OF_PASSAGE, IN_PASSAGE)
        fitting = [word for word in placed if word.piece < MOST_PIECES]
        return Layout(ids[:MOST_PIECES], marks[:MOST_PIECES], fitting)


def telling_words(text: str) -> list[str]:
    return [word for word, _, _ in words_in(text) if word.isalnum() and word not in STOPWORDS]


def _stems(*texts: str) -> set[str]:
    return {stem(word) for text in texts for word in telling_words(text)}


def _marked(text: str, others: Set[str], kinds: Sequence[str]) -> Iterator[tuple[str, int, int, int]]:
    """`others` are the stems of the passages for a question, and of the question for a passage."""
    wanted = {
        at for kind in kinds[:2] for value in pattern(kind).finditer(text) for at in range(*value.span())
    }
    for word, start, end in words_in(text):
        own = "" if word in STOPWORDS else stem(word)
        mark = IN_BOTH if own in others else 0 if alike(own).isdisjoint(others) else ALIKE_IN_BOTH
        mark |= WANTED_KIND * (start in wanted) | CAPITAL * text[start].isupper()
        yield word, start, end, mark | JOINED * bool(text[start - 1 : start].strip())
