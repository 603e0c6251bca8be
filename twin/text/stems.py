"""Words without their endings."""

import re
from functools import lru_cache

from twin.text.patterns import lazy_pattern
from twin.text.vocabulary import SYNONYMS

_ENDING = lazy_pattern(r"(?<=\w{3})(?:(?<![su])s|ing|ed|ings)$")
_DOUBLED = lazy_pattern(r"([^slf])\1$")


@lru_cache(maxsize=4096)
def root_of(word: str) -> str:
    if not word.isascii():
        return word[:6]  # Most languages inflect at the end.
    root = _DOUBLED.sub(r"\1", _ENDING.sub("", re.sub("ie[sd]$", "y", word)))
    return root.removesuffix("e") if len(root) > 3 else root


def stem(word: str) -> str:
    """Stored lessons hold tokens of these, so a change here would make the twin forget."""
    root = root_of(word)
    return SYNONYMS.get(root, root)
