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
EVERY_DOUBT = frozenset((*_KINDS, "secret"))


def doubt_in(objection: str) -> str:
    """Empty if there is no objection."""
    return objection and next(
        (kind for kind, words in _KINDS.items() if re.search(words, objection)), "secret"
    )
