"""The words of a prompt that may be names, spelled as the folders spell them."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from twin.paths import name_of
from twin.prompt.intent import LIKELY
from twin.prompt.path_mentions import Mention
from twin.prompt.tagger.tagger import TaggedPrompt, is_common
from twin.prompt.tagger.words import LINE, PATH
from twin.text.patterns import lazy_pattern
from twin.text.words import WORD, fold

_SHORTEST_NEAR_MISS = 5
_CAPITALIZED = lazy_pattern(r"(?<=[a-z,] )[A-Z][A-Za-z]+")


class NameWord(NamedTuple):
    start: int
    end: int
    text: str
    name: float
    is_capitalized: bool = False
    """Inside a sentence. The tagger does not see case."""


def near_miss(typed: str, known: Iterable[str]) -> str:
    """The one known word that is a slip of the fingers away, if `typed` is no word of its own."""
    if len(typed) < _SHORTEST_NEAR_MISS or is_common(typed) or not typed.isalpha():
        return ""
    alike = [word for word in known if word[0] == typed[0] and abs(len(word) - len(typed)) <= 1]
    found = difflib.get_close_matches(typed, alike, 2, cutoff=0.82)
    return found[0] if len(found) == 1 else ""


def name_words(text: str, prompt: str, tagged: TaggedPrompt, paths: list[Mention]) -> Iterator[NameWord]:
    """Leaves out paths, but for an end that does not exist: in "matters/delgado" that may be a name."""
    capitalized = {fold(word) for word in _CAPITALIZED.findall(prompt)}
    for word in tagged.words:
        path = next((each for each in paths if each.start < word.end and word.start < each.end), None)
        start = word.start
        if path and "/" in text[path.start : path.end]:
            start = max(start, text.rfind("/", 0, path.end))
            if path.exists or "." in name_of(path.path):
                continue
        elif word.text == LINE or (
            word.text == PATH and ("://" in text[start : word.end] or text[start] in "/~")
        ):
            continue
        for each in WORD.finditer(text, start, word.end):
            yield NameWord(*each.span(), each[0], word.name, each[0] in capitalized)


def respelled(typed: Iterable[NameWord], names: Collection[list[str]]) -> Iterator[NameWord]:
    """For a word that is likely a name, that mends a plural or a slip."""
    known = {word for name in names for word in name}
    pairs = {"".join(pair): pair for name in names for pair in pairwise(name)}
    for word in _joined(typed, known):
        if word.text in pairs and word.text not in known and not is_common(word.text):
            yield from (word._replace(text=part) for part in pairs[word.text])  # "soilsurvey"
        elif word.name >= LIKELY or (word.is_capitalized and not is_common(word.text)):
            forms = (word.text, word.text.removesuffix("s"), word.text + "s")
            spelled = next((form for form in forms if form in known), "") or near_miss(word.text, known)
            yield word._replace(text=spelled or word.text)
        else:
            yield word


def _joined(typed: Iterable[NameWord], known: set[str]) -> list[NameWord]:
    """Dictation writes "north wind" for Northwind."""
    words: list[NameWord] = []
    for word in typed:
        if words and words[-1].text + word.text in known and max(words[-1].name, word.name) >= LIKELY:
            first = words.pop()
            word = NameWord(first.start, word.end, first.text + word.text, max(first.name, word.name))
        words.append(word)
    return words
