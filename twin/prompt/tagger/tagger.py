"""Tags a prompt. The model is given the user's words and nothing else: no name from the disk."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence, Set
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from twin.prompt.tagger.labels import Cue, Role
from twin.prompt.tagger.passages import MOST_LETTERS, passages, stretches_to_read
from twin.prompt.tagger.words import LINE, Word, split_words
from twin.text.patterns import lazy_pattern
from twin.text.pieces import Pieces

if TYPE_CHECKING:
    from twin.prompt.tagger.network import TaggerNetwork

_HERE = Path(__file__).parent
_STAR_BULLET = lazy_pattern(r"(?:(?<=\n)|(?<=\n ))\*(?= )")
_QUOTED_LINE = lazy_pattern(r"(?m)^ ?>.*")
_NO_WISHES = dict.fromkeys(
    (Role.TOPIC, Role.READ, Role.CHANGE, Role.DELETE, Role.VIEW, Role.ONLY_CHANGE, Role.ONLY_READ), 0.0
)
_WISHING_CUES = (Cue.CHANGE, Cue.GO_AHEAD, Cue.LIFT_ALL)
_MOST_PIECES = 160
_MOST_WORDS = 1300


class TaggedWord(NamedTuple):
    start: int
    end: int
    text: str
    roles: Mapping[Role, float]
    name: float
    """The chance that it picks out a place, a person or a matter: "the divorce", but not "a divorce"."""
    activity: float
    """The chance that it says what kind of work is wanted: "prepare the monthly *invoices*"."""


class TaggedPrompt(NamedTuple):
    words: Sequence[TaggedWord]
    cues: Mapping[Cue, float]

    def between(self, start: int, end: int) -> list[TaggedWord]:
        """The words that overlap this stretch of the text."""
        first = bisect_right(self.words, start, key=lambda word: word.end)
        return list(self.words[first : bisect_right(self.words, end - 1, key=lambda word: word.start)])


@cache
def _pieces() -> Pieces:
    return Pieces((_HERE / "vocabulary.txt").read_text("utf-8").split("\n"))


@cache
def _network() -> "TaggerNetwork":
    from twin.prompt.tagger.network import TaggerNetwork  # Only a prompt with words pays for NumPy.

    return TaggerNetwork(_HERE / "weights.npz")


def is_common(word: str) -> bool:
    """Is it among the commonest few thousand words of English?"""
    return word.isascii() and (word in _pieces().ids or word.removesuffix("s") in _pieces().ids)


def shortened(text: str) -> str:
    """The part of a huge prompt that is read."""
    return "\n".join(text[start:end].strip() for start, end in _stretches(text))


def _stretches(text: str) -> list[tuple[int, int]]:
    huge = len(text) > MOST_LETTERS
    weights = zip(_pieces().ids, _network().limiting, strict=True) if huge else ()
    return stretches_to_read(text, {word: weight for word, weight in weights if weight})


def tag(text: str) -> TaggedPrompt:
    text = _STAR_BULLET.sub("-", text)
    words = [word for start, end in _stretches(text) for word in split_words(text, start, end)]
    prompt = _tagged(words)
    quoted = {at for line in _QUOTED_LINE.finditer(text) for at in range(*line.span())}
    return _without_quoted_wishes(prompt, quoted) if quoted else prompt


def _tagged(words: list[Word]) -> TaggedPrompt:
    tagged: list[TaggedWord] = []
    cues = dict.fromkeys(Cue, 0.0)
    for context, passage in passages(_thinned(words)):
        chances, found = _read(tuple(word.text for word in (*context, *passage)), len(context))
        for word, (*roles, name, activity) in zip(passage, chances, strict=False):
            tagged.append(TaggedWord(*word, dict(zip(Role, roles, strict=True)), name, activity))
        cues = {cue: max(cues[cue], chance) for cue, chance in zip(Cue, found, strict=True)}
    return TaggedPrompt(tagged, cues)


def _without_quoted_wishes(prompt: TaggedPrompt, quoted: Set[int]) -> TaggedPrompt:
    """What stands after `>` is what somebody else wants. A prohibition there still counts."""
    own = _tagged(
        [Word(word.start, word.end, word.text) for word in prompt.words if word.start not in quoted]
    )
    words = [
        word._replace(roles={**word.roles, **_NO_WISHES}) if word.start in quoted else word
        for word in prompt.words
    ]
    return TaggedPrompt(words, {**prompt.cues, **{cue: own.cues[cue] for cue in _WISHING_CUES}})


def _thinned(words: list[Word]) -> list[Word]:
    """Without runs of marks, as in a table's rule or a line of code: they cost time and say nothing."""
    marks = [not (word.text[0].isalnum() or word.text[0] == "[") for word in words]
    kept = [word for at, word in enumerate(words) if not all(marks[max(at - 2, 0) : at + 1]) or at < 2]
    kept = kept if len(kept) <= _MOST_WORDS else kept[: _MOST_WORDS // 2] + kept[-_MOST_WORDS // 2 :]
    return kept[:-1] if kept and kept[-1].text == LINE else kept


@lru_cache(maxsize=256)
def _read(words: tuple[str, ...], context: int) -> tuple[list[list[float]], list[float]]:
    ids, firsts = _pieces().encode(words)
    return _network().run(ids[:_MOST_PIECES], [at for at in firsts[context:] if at < _MOST_PIECES])
