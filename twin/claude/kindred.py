"""The user's answers in tasks that the model finds similar, though their words differ.

The model only picks the tasks. What their answers open or close follows the embedded twin's own rules.
"""

from collections.abc import Collection, Sequence

from twin.access import Access, Opinion
from twin.history import History
from twin.lessons import Lesson
from twin.patterns import Patterns
from twin.policy import Policy, approved_areas
from twin.prf import TokenPath, covers
from twin.reading import Reading
from twin.request import Stance

MOST_TASKS = 30


def answered_tasks(lessons: Sequence[Lesson], repository: TokenPath | None) -> list[str]:
    """Those whose answers could change a vote: an approval in the home `repository` opens nothing new.

    They come oldest first, so that the list grows at its end.
    """
    telling = (
        each.prompt
        for each in lessons
        if not each.allowed or not (each.on_file or (repository and covers(repository, each.place)))
    )
    return list(dict.fromkeys(telling))[-MOST_TASKS:]


class Kindred:
    def __init__(
        self, lessons: Sequence[Lesson], similar: Collection[str], policy: Policy, task: int
    ) -> None:
        # A refusal takes an approval back, whatever task it was given in.
        weighed = [each for each in lessons if each.prompt in similar or not each.allowed]
        self._policy = Policy(policy.reading, policy.workspace, approved_areas(weighed, policy.reading))
        alike = [each for each in lessons if each.prompt in similar]
        self._history = History(alike, Patterns((), Reading(), 0, 0), policy, task)

    def approval(self, access: Access) -> Opinion | None:
        opinion = self._policy.vote(access)
        if opinion.stance is not Stance.ALLOW:
            return None
        return opinion._replace(reason="you approved it for a task that Claude finds similar")

    def refusal(self, access: Access) -> Opinion | None:
        opinion = self._history.vote(access)
        if opinion.stance is Stance.ALLOW:
            return None
        return opinion._replace(stance=Stance.UNSURE, reason=f"{opinion.reason}, as Claude judges")
