"""The trained span model. bench/hints/train.py makes it from ms-marco-MiniLM-L6-v2 (Apache-2.0)."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hints.formats.passages import Passage
from hints.model.layout import MARKS, MOST_PIECES, Layouts, PlacedWord, telling_words, text_of
from twin.text.encoder import Encoder, softmax

# isort: split
import numpy  # After the encoder, which sets it up.

LONGEST_ANSWER = 24
"""In words."""
_HERE = Path(__file__).parent
_ROOM_FOR_THE_QUESTION = 24
_BY_MEANING = 2.0
_ARTICLE = re.compile(r"^(?:an?|the) ")
_NAME_BEFORE = re.compile(r"[^\s=,;\"'`*|()<>\[\]{}]*\Z")
_NAME_AFTER = re.compile(r"[^\s=,;\"'`*|()<>\[\]{}]*(?:\(\))?")


class FoundSpan(NamedTuple):
    text: str
    passage: Passage
    chance: float
    """That the answer lies in this passage, and not in another or nowhere."""


class SpanModel:
    def __init__(self) -> None:
        self._layouts = Layouts((_HERE / "vocabulary.txt").read_text("utf-8").split("\n"))
        self._encoder = Encoder(_HERE / "weights.npz")

    def spans(self, question: str, passages: Sequence[Passage], scores: Sequence[float]) -> list[FoundSpan]:
        """The best of each passage read, the likeliest first. `scores` are for the words that they share."""
        read = self._likeliest(question, passages, scores)
        ids, marks, words = self._layouts.of(question, read)
        marked = (numpy.bitwise_and.outer(marks, MARKS) > 0).astype(numpy.float32)
        states = self._encoder.states(ids, marked @ self._encoder.rows("marks", slice(None)))
        edges = self._encoder.linear("edges", states[[0, *(word.piece for word in words)]])
        starts, ends = softmax(edges.T)[:, 1:]
        found = []
        for at, passage in enumerate(read):
            if own := [number for number, word in enumerate(words) if word.passage == at]:
                pairs = numpy.tril(numpy.triu(numpy.outer(starts[own], ends[own])), LONGEST_ANSWER)
                first, last = divmod(int(pairs.argmax()), len(own))
                text = _text_between(passage, words[own[first]], words[own[last]])
                found.append(FoundSpan(text, passage, float(starts[own].sum() + ends[own].sum()) / 2))
        return sorted(found, key=lambda span: -span.chance)

    def _likeliest(
        self, question: str, passages: Sequence[Passage], scores: Sequence[float]
    ) -> list[Passage]:
        """As many as the model reads at once, in their own order."""
        near = self._nearness(question, passages)
        ranked = sorted(range(len(passages)), key=lambda at: -scores[at] - _BY_MEANING * near[at])
        chosen, room = list[int](), MOST_PIECES - _ROOM_FOR_THE_QUESTION
        for at in ranked[:MOST_PIECES]:
            if (size := self._layouts.size(passages[at])) <= room or not chosen:
                chosen.append(at)
                room -= size
        return [passages[at] for at in sorted(chosen)]

    def _nearness(self, question: str, passages: Sequence[Passage]) -> list[float]:
        """For each word of the question, how close in meaning the passage's closest is, summed."""
        asked, *told = (self._telling(text) or [0] for text in (question, *map(text_of, passages)))
        known, places = numpy.unique([id for ids in told for id in ids], return_inverse=True)
        left, right = (self._encoder.rows("pieces", list(ids)) for ids in (asked, known))
        left, right = (each / numpy.linalg.norm(each, axis=1, keepdims=True) for each in (left, right))
        firsts = numpy.cumsum([0, *map(len, told[:-1])])
        closest = numpy.maximum.reduceat((right @ left.T)[places], firsts)
        return [float(each) for each in closest.sum(1)]

    def _telling(self, text: str) -> list[int]:
        return [self._layouts.pieces_of(word)[0] for word in telling_words(text) if word.isalpha()]


@cache
def span_model() -> SpanModel:
    return SpanModel()


def _text_between(passage: Passage, first: PlacedWord, last: PlacedWord) -> str:
    """A name, a path or a number is never cut in two."""
    if not first.end:
        return passage.stamp
    text = text_of(passage)
    before, after = (
        _NAME_BEFORE.search(text, max(first.start - 100, 0), first.start),
        _NAME_AFTER.match(text, last.end),
    )
    start, end = before.start() if before else first.start, after.end() if after else last.end
    return _ARTICLE.sub("", text[start:end].strip(" ,:;?!").removesuffix("."))
