"""Turning source code and reports into the same search terms."""

import re
from collections import Counter
from functools import lru_cache

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,79}")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ions?|ings?|ers?|ors?|ies|ied|ed|es|(?<!s)s|e|y)$")


def parts(name: str) -> list[str]:
    """`HTTPServer_error` is made of `http`, `server` and `error`."""
    return [part.lower() for part in _PART.findall(name)]


def is_compound(name: str) -> bool:
    """Such a name is written by a programmer, and is no word of prose."""
    return not name.isalpha() or len(parts(name)) > 1


def stem(word: str) -> str:
    return _ENDING.sub("", word)


@lru_cache(maxsize=1 << 17)
def terms_of(name: str) -> tuple[str, ...]:
    stems = tuple(stem(part) for part in parts(name) if len(part) > 1)
    return (*stems, stem(name.replace("_", "").lower())) if is_compound(name) else stems


def count_terms(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name, count in Counter(NAME.findall(text)).items():
        for term in terms_of(name):
            counts[term] = counts.get(term, 0) + count
    return counts
