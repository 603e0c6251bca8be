"""The user's answers in tasks that the model finds similar, though their words differ.

The model only picks the tasks. What their answers open or close follows the embedded twin's own rules.
"""

from collections.abc import Collection, Sequence

from twin.learning.answers import PastAnswer
from twin.learning.carry_over import approved_areas
from twin.modes import Stance
from twin.prompt.scope import PromptScope
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import TokenPath, covers
from twin.votes.history.vote import HistoryVote
from twin.votes.history.write_model import WriteModel
from twin.votes.policy import PolicyVote

MOST_TASKS = 30


def answered_tasks(lessons: Sequence[PastAnswer], repository: TokenPath | None) -> list[str]:
    """Those whose answers could change a vote: an approval in the home `repository` opens nothing new.

    They come oldest first, so that the list grows at its end.
    """
    telling = (
        each.prompt
        for each in lessons
        if not each.allowed or not (each.on_file or (repository and covers(repository, each.place)))
    )
    return list(dict.fromkeys(telling))[-MOST_TASKS:]


class SimilarTaskAnswers:
    def __init__(
        self, lessons: Sequence[PastAnswer], similar: Collection[str], policy: PolicyVote, task: int
    ) -> None:
        # A refusal takes an approval back, whatever task it was given in.
        weighed = [each for each in lessons if each.prompt in similar or not each.allowed]
        self._policy = PolicyVote(policy.reading, policy.workspace, approved_areas(weighed, policy.reading))
        alike = [each for each in lessons if each.prompt in similar]
        self._history = HistoryVote(alike, WriteModel((), PromptScope(), 0, 0), policy, task)

    def approval(self, access: SanitizedRequest) -> Opinion | None:
        opinion = self._policy.vote(access)
        if opinion.stance is not Stance.ALLOW:
            return None
        return opinion._replace(reason="you approved it for a task that Claude finds similar")

    def refusal(self, access: SanitizedRequest) -> Opinion | None:
        opinion = self._history.vote(access)
        if opinion.stance is Stance.ALLOW:
            return None
        return opinion._replace(stance=Stance.UNSURE, reason=f"{opinion.reason}, as Claude judges")
