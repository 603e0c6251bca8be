"""Splits a prompt into the words that the tagger labels."""

from collections.abc import Iterator
from typing import NamedTuple

from twin.text.patterns import lazy_pattern
from twin.text.words import LETTER, UNSPACED, fold

PATH, LINE = "[path]", "[line]"
_PART = rf"(?:{LETTER}|[_@+*-])"
_WORD = lazy_pattern(rf"""(?x)(?P<path>
        [a-zA-Z]+://[^\s"'`<>)\]{UNSPACED}]*[\w/]
      | (?!{LETTER}+/{LETTER}+(?![\w/-]|\.\w) | w/\s)  # "read/write" may be two words, and "w/" is one.
        (?<![\w.]) (?:~|\.\.?|\.?{LETTER}(?:\.?{_PART})*+)? (?:[/\\](?:\.{{0,2}}{_PART})*+)+
      | (?<![\w.]) (?:\.{LETTER}|(?:\*|{LETTER}{_PART}*+)\.{LETTER}) (?:\.?{LETTER}|[_-]{LETTER})*+ (?::\d+)?
      | [a-z]+:\d+
    ) | {LETTER}+ | \n\s* | [^\s*_`]""")


class Word(NamedTuple):
    start: int
    end: int
    text: str
    """Folded. A path, file name or host is `PATH`, since its spelling says nothing of what is wanted."""


def split_words(text: str, start: int, end: int) -> Iterator[Word]:
    """Markdown's emphasis is left out."""
    for match in _WORD.finditer(text, start, end):
        word = PATH if match["path"] else LINE if match[0][0] == "\n" else fold(match[0])
        if word:
            yield Word(*match.span(), word)
