"""The kinds of doubt that the content vote raises. A yes to one kind says nothing about another.

They are told by an objection's words, which is the form in which it is stored, and which the user saw.
"""

import re

_KINDS = {
    "unchecked": r"could not be (?:checked|read)|needs Claude's check",
    "runs": r"\bhost\b|stand in for",
    "marked": r"privileged|confidential",
    "personal": r"personal|(?:Security|card|account|passport) number",
    "claude": r"\AClaude (?!finds a secret)",
}
_OLD = "old-"
EVERY_DOUBT = frozenset(age + kind for kind in (*_KINDS, "secret") for age in ("", _OLD))
IN_HISTORY = "in git's history, "
"""Leads an objection to a version of a file."""


def doubt_in(objection: str) -> str:
    """Empty if there is no objection."""
    if objection.startswith(IN_HISTORY):
        return _OLD + doubt_in(objection.removeprefix(IN_HISTORY))
    return objection and next(
        (kind for kind, words in _KINDS.items() if re.search(words, objection)), "secret"
    )


def is_settled(objection: str, settled: frozenset[str]) -> bool:
    """A yes to a file covers its past. A yes to an old version says nothing of what the file holds today."""
    return doubt_in(objection) in settled or doubt_in(objection.removeprefix(IN_HISTORY)) in settled
