"""The policy as the model drafts it, and as it is applied: with every word turned into a PRF token.

The model never sees the tree, so it describes places by words. A pattern fits a path when each of its words
is somewhere in the path: "customer exports" fits `exports/customers.csv` and `CustomerExport/`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from twin.modes import Mode, Stance
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import Prf, Token
from twin.text.stems import stem
from twin.text.words import words_of

Words = frozenset[Token]
WordPath = tuple[Words, ...]
"""The words of each segment of a path."""
Patterns = frozenset[Words]

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")


@dataclass(frozen=True, slots=True)
class PolicyDraft:
    never_open: list[str]
    never_change: list[str]
    only_open: list[str]
    only_change: list[str]
    likely_change: list[str]
    inspect_all: bool
    inspect: list[str]
    inspect_for: str
    similar: list[int]


class PathWords:
    """Splits names and patterns into words in one way, and keeps only their tokens."""

    def __init__(self, prf: Prf) -> None:
        self._prf = prf
        self.words = lru_cache(maxsize=1 << 14)(self._words)

    def _words(self, text: str) -> Words:
        return frozenset(self._prf.token(stem(word)) for word in words_of(_HUMP.sub(" ", text)))

    def path(self, path: str) -> WordPath:
        return tuple(self.words(segment) for segment in path.split("/") if segment)

    def patterns(self, texts: Iterable[str]) -> Patterns:
        return frozenset(filter(None, map(self.words, texts)))


@dataclass(frozen=True, slots=True)
class Scope:
    workspace: int = 0
    """How many segments lead to the workspace."""
    inspect: Patterns = frozenset()
    never_open: Patterns = frozenset()
    never_change: Patterns = frozenset()
    only_open: Patterns = frozenset()
    only_change: Patterns = frozenset()
    likely_change: Patterns = frozenset()

    @classmethod
    def sanitized(cls, draft: PolicyDraft, path_words: PathWords, workspace: int) -> "Scope":
        places = draft.never_open, draft.never_change, draft.only_open, draft.only_change, draft.likely_change
        everything: Patterns = frozenset([frozenset()])
        inspect = everything if draft.inspect_all else path_words.patterns(draft.inspect)
        return cls(workspace, inspect, *map(path_words.patterns, places))

    def objection(self, access: SanitizedRequest, words: WordPath, named: bool) -> Opinion | None:
        """Never a `deny`: these are the model's reading of the user's words, and not the words themselves."""
        reads = access.mode is Mode.READ
        for patterns in (self.never_open,) if reads else (self.never_open, self.never_change):
            if depth := _depth(patterns, words, self.workspace):
                return Opinion(Stance.UNSURE, "as Claude reads you, it is off limits", depth, users_word=True)
        # No work can be done without the files at the top, build output, or the folders on the way.
        at_top = reads and access.at_home and len(access.path) == access.area + 1
        if named or at_top or access.disposable or (access.is_folder and access.creates):
            return None
        for patterns in (self.only_open,) if reads else (self.only_open, self.only_change):
            # "Only the billing service" may be the workspace itself, so its name counts here.
            if patterns and not _depth(patterns, words, max(self.workspace - 1, 0)):
                reason = "as Claude reads you, the task is limited to other places"
                return Opinion(Stance.UNSURE, reason, len(access.folder), users_word=True)
        return None

    def expects(self, access: SanitizedRequest, words: WordPath) -> bool:
        return not access.made and bool(_depth(self.likely_change, words, self.workspace))

    def inspects(self, words: WordPath) -> bool:
        return bool(_depth(self.inspect, words, self.workspace))


def _depth(patterns: Patterns, words: WordPath, start: int) -> int:
    """How many segments it takes for some pattern to fit, or 0."""
    seen: set[Token] = set()
    for depth in range(start, len(words)) if patterns else ():
        seen |= words[depth]
        if any(pattern <= seen for pattern in patterns):
            return depth + 1
    return 0
