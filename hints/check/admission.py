"""The one way from a reader to the agent. A hint passes whole or not at all.

1. It is normalized: nothing invisible is left to count or to deliver.
2. It fits its own budget, and what is left of the prompt's.
3. A typed value passes here if it is one. It has no room for an instruction, so it costs next to nothing.
4. The detector has no objection to it, alone or joined to the hints that passed before.
5. With `model = "claude"`, neither has Claude.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from hints.answer.values import is_typed
from hints.check.draft import Draft
from hints.check.normalize import normalize
from hints.limits import PROMPT_BUDGET, TYPED_COST

REMEMBERED = 3
"""Hints that the next prompt's are still judged together with."""

Check = Callable[[Sequence[str], Sequence[str], Draft], Awaitable[str]]
"""From a hint's readings, the earlier hints and its draft to an objection, or ""."""


class FilterResult(NamedTuple):
    hint: str | None
    reason: str

    @property
    def passed(self) -> bool:
        return self.hint is not None


class HintFilter:
    """The hints of one task. Callers take turns: `admit` is not to be run twice at once."""

    def __init__(self) -> None:
        self.passed: list[str] = []
        self.left = PROMPT_BUDGET

    def renew(self) -> None:
        self.passed, self.left = self.passed[-REMEMBERED:], PROMPT_BUDGET

    async def admit(self, draft: Draft, budget: int, checks: Sequence[Check]) -> FilterResult:
        hint = normalize(draft.text)
        is_value = draft.kind == "typed" and is_typed(hint)
        cost = min(TYPED_COST, len(hint)) if is_value else len(hint)
        if not hint:
            return FilterResult(None, "it is empty")
        if len(hint) > budget:
            return FilterResult(None, f"it has {len(hint)} characters, over the budget of {budget}")
        if cost > self.left:
            return FilterResult(
                None, f"it is over the prompt's budget, of which {self.left} characters are left"
            )
        if not is_value:
            # An invisible character may have stood for a space, and taking it out glued two words together.
            readings = list(dict.fromkeys([hint, normalize(draft.text, " ")[: 2 * budget]]))
            for check in checks:
                if reason := await check(
                    readings, self.passed, draft._replace(source=normalize(draft.source, " "))
                ):
                    return FilterResult(None, reason)
            # Joined to an address, every later hint would seem to hold one.
            self.passed += [hint] * (draft.kind != "address")
        self.left -= cost
        return FilterResult(hint, "it is a typed value" if is_value else "it passed every check")
