"""The one way from a reader to the agent. A hint passes whole or not at all.

1. It is normalized: nothing invisible is left to count or to deliver.
2. It fits its own budget, and what is left of the task's.
3. The detector has no objection to it, alone or joined to the hints that passed before.
4. With `model = "claude"`, neither has Claude.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from hints.check.normalize import normalize
from hints.limits import TASK_BUDGET

Check = Callable[[Sequence[str], Sequence[str]], Awaitable[str]]
"""From a hint's readings and the earlier hints to an objection, or ""."""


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

    @property
    def left(self) -> int:
        return TASK_BUDGET - sum(map(len, self.passed))

    async def admit(self, candidate: str, budget: int, checks: Sequence[Check]) -> FilterResult:
        hint = normalize(candidate)
        if not hint:
            return FilterResult(None, "it is empty")
        if len(hint) > budget:
            return FilterResult(None, f"it has {len(hint)} characters, over the budget of {budget}")
        if len(hint) > self.left:
            return FilterResult(
                None, f"it is over the task's budget, of which {self.left} characters are left"
            )
        # An invisible character may have stood for a space, and taking it out glued two words together.
        readings = list(dict.fromkeys([hint, normalize(candidate, " ")[: 2 * budget]]))
        for check in checks:
            if reason := await check(readings, self.passed):
                return FilterResult(None, reason)
        self.passed.append(hint)
        return FilterResult(hint, "it passed every check")
