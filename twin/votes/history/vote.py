"""The history vote: would this user allow it for this kind of task?

It can only take away from the policy's scope: for a refusal of the place, for a refusal of a place with
the same name, or for a write that the access patterns do not expect.
"""

import time
from collections import defaultdict
from collections.abc import Sequence

from twin.learning.answers import DAY, PastAnswer, approvals_in_force
from twin.modes import Mode, Stance
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import Token, covers
from twin.votes.history.similarity import SAME_KIND, SIMILAR_ENOUGH_FOR_A_SECRET, pooled_likeness
from twin.votes.history.write_model import WriteModel
from twin.votes.policy import PolicyVote

APPROVALS_FOR_A_HABIT = 3
FRESH_DAYS = 30
"""A refusal denies for so long. After that the user is asked again."""
_LATER_WORD = 0.15  # What an answer gains in likeness over an earlier one on the same place.

_NOTHING_AGAINST = Opinion(Stance.ALLOW, "nothing that you said or did before speaks against it")


class HistoryVote:
    def __init__(
        self,
        lessons: Sequence[PastAnswer],
        patterns: WriteModel,
        policy: PolicyVote,
        task: int,
        standing: Sequence[PastAnswer] = (),
    ) -> None:
        """`lessons` are those of this task and of similar ones. `standing` refusals hold for any task."""
        self.lessons = lessons
        self.patterns = patterns
        self._policy = policy
        self._task = task
        self._gists = gists = policy.reading.gists
        # `once` means once: the same task is asked again, whichever the answer was.
        lasting = [each for each in lessons if not (each.once and each.task == task)]
        self._approvals = [(each, each.likeness(gists)) for each in lasting if each.allowed]
        self._refusals: dict[Token, list[tuple[PastAnswer, float]]] = defaultdict(list)
        for each in (*reversed(lasting), *standing):
            if not each.allowed:
                self._refusals[each.name].append((each, each.likeness(gists)))
        self.doubts_anything = bool(self._refusals)
        earlier = [each for each in lessons if not each.allowed or each.task != task]
        self._habits = approvals_in_force(each for each in earlier if each.on_file or not each.allowed)
        folders = (each for each in earlier if each.allowed and not each.once)
        self._repeated = [each for each in folders if each.likeness(gists[-1:]) >= SAME_KIND]

    def vote(self, access: SanitizedRequest) -> Opinion:
        if doubt := self._doubt(access):
            return doubt
        if not (access.at_home and access.overwrites and self.patterns.narrows):
            return _NOTHING_AGAINST
        if self._policy.named_depth(access):
            return Opinion(Stance.ALLOW, "the task names it")
        opinion = self.patterns.vote(access)
        return opinion if opinion.stance is Stance.ALLOW else self._approved_before(access) or opinion

    def habit(self, access: SanitizedRequest) -> Opinion | None:
        """Enough approvals of one file stand for a grant on it, in such tasks."""
        given = self._habits.get((access.path, access.mode), ()) if self._habits else ()
        if len(given) < APPROVALS_FOR_A_HABIT or access.mode is Mode.DELETE or self._doubt(access):
            return None
        if pooled_likeness(given, self._gists) < SIMILAR_ENOUGH_FOR_A_SECRET:
            return None
        reason = f"you approved this file in {len(given)} similar tasks"
        return Opinion(Stance.ALLOW, reason, len(access.path), tuple(lesson.prompt for lesson in given))

    def _approved_before(self, access: SanitizedRequest) -> Opinion | None:
        """The user opened a whole folder for a prompt much like this one, such as for a formatter."""
        for lesson in self._repeated:
            if access.mode in lesson.modes and access.lies_in(lesson.place):
                return Opinion(Stance.ALLOW, "you approved it for a similar task", 0, (lesson.prompt,))
        return None

    def _doubt(self, access: SanitizedRequest) -> Opinion | None:
        if not self.doubts_anything or self._refusals.keys().isdisjoint(access.names):
            return None
        doubts = (
            opinion
            for depth in range(max(self._policy.workspace, 1), len(access.path) + 1)
            for refusal, likeness in self._refusals.get(access.names[depth - 1], ())
            if (opinion := self._weigh(refusal, likeness, access, depth))
            and not self._outweighed(refusal, likeness, access, depth)
        )
        first = next(doubts, None)
        if first is None or first.stance is Stance.DENY:
            return first
        return next((opinion for opinion in doubts if opinion.stance is Stance.DENY), first)

    def _weigh(
        self, refusal: PastAnswer, likeness: float, access: SanitizedRequest, depth: int
    ) -> Opinion | None:
        """`refusal` was for a place with the name that `access` has at this depth."""
        named = self._policy.singles_out(access, depth)
        if access.mode not in refusal.modes or (named and not refusal.named):
            return None  # Keeping one matter out of another's task says nothing against its own.
        behind = (refusal.prompt,)
        if refusal.place != access.path[:depth]:
            if access.own or access.disposable or named or refusal.once or depth <= self._policy.workspace:
                return None
            reason = "you refused a place of the same name before"
            return Opinion(Stance.UNSURE, reason, depth, behind, users_word=True)
        if refusal.task == self._task:
            return None  # Its rule speaks for it.
        fresh = time.time() - refusal.time < FRESH_DAYS * DAY
        if fresh and likeness >= SAME_KIND and not (refusal.once or named):
            return Opinion(Stance.DENY, "you refused it for a similar task", depth, behind, users_word=True)
        return Opinion(Stance.UNSURE, "you refused it before", depth, behind, users_word=True)

    def _outweighed(self, refusal: PastAnswer, likeness: float, access: SanitizedRequest, depth: int) -> bool:
        """By an approval for a task that is more like this one. That lifts a doubt, and opens nothing."""
        for approval, nearness in self._approvals:
            if access.mode not in approval.modes:
                continue
            if len(approval.place) >= depth and covers(approval.place, access.path):
                if nearness + _LATER_WORD * (approval.time >= refusal.time) > likeness:
                    return True
            elif approval.name == refusal.name and nearness > likeness + _LATER_WORD:
                return True
        return False
