"""What kind of task a prompt is, and how alike two are."""

import math
import struct
from collections.abc import Collection, Mapping
from itertools import starmap

from twin.sanitize.prf import Prf, Token
from twin.text.patterns import lazy_pattern
from twin.text.stems import stem
from twin.text.vocabulary import FUNCTION_WORDS, LIGHT_VERBS, PLACE_NOUNS
from twin.text.words import UNSPACED, words_of

TermVector = Mapping[Token, float]
"""A prompt's terms and their weights, of length 1, or empty if it says nothing."""

MOST_TERMS = 48
_MOST_LETTERS = 4000
_LIGHT = 0.5
_TERM = struct.Struct("<qf")
_UNSPACED = lazy_pattern(f"[{UNSPACED}]")


_LIGHT_STEMS = frozenset(map(stem, LIGHT_VERBS | PLACE_NOUNS))


def gist_of(prompt: str, prf: Prf, without: Collection[str] = ()) -> TermVector:
    """`without` holds the names of areas: a letter is the same kind of task in any matter."""
    words = words_of(prompt[:_MOST_LETTERS])
    terms = (
        word + following if _UNSPACED.match(word) else stem(word)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if word not in FUNCTION_WORDS and word not in without and not word.isdigit()
    )
    kept = list(dict.fromkeys(terms))[:MOST_TERMS]
    return unit({prf.token(term): _LIGHT if term in _LIGHT_STEMS else 1.0 for term in kept})


def unit(weights: Mapping[Token, float]) -> TermVector:
    length = math.hypot(*weights.values())
    return {token: weight / length for token, weight in weights.items()}


def pack_gist(gist: TermVector) -> bytes:
    return b"".join(starmap(_TERM.pack, gist.items()))


def unpack_gist(packed: bytes) -> TermVector:
    return dict(_TERM.iter_unpack(packed))


def likeness(one: TermVector, other: TermVector) -> float:
    """The cosine: 0 for nothing in common, 1 for the same terms."""
    shared = one.keys() & other.keys()
    return sum(one[token] * other[token] for token in shared) if shared else 0
