"""The history vote: would this user allow it for this kind of task?

It can only take away from the policy's scope: for a refusal of the place, for a refusal of a place with
the same name, or for a write that the access patterns do not expect.
"""

import time
from collections.abc import Sequence

from twin.access import Access, Opinion
from twin.lessons import DAY, SIMILAR, Lesson, approvals_in_force
from twin.patterns import Patterns
from twin.policy import Policy
from twin.prf import Token, covers
from twin.request import Mode, Stance

APPROVALS_FOR_A_HABIT = 3
SAME_KIND = 0.7
"""From this likeness on, a fresh refusal denies. Below it, or once it has faded, the user is asked."""
FRESH_DAYS = 30

_NOTHING_AGAINST = Opinion(Stance.ALLOW, "nothing that you said or did before speaks against it")


class History:
    def __init__(self, lessons: Sequence[Lesson], patterns: Patterns, policy: Policy, task: int) -> None:
        """`lessons` are those of this task and of similar ones, oldest first."""
        self.lessons = lessons
        self.patterns = patterns
        self._policy = policy
        self._task = task
        self._by_name: dict[Token, list[tuple[int, Lesson]]] = {}
        for order, lesson in enumerate(lessons):
            if not lesson.allowed and not (lesson.once and lesson.task == task):
                self._by_name.setdefault(lesson.name, []).append((order, lesson))
        latest = policy.reading.gists[-1:]
        lasting = (each for each in lessons if each.allowed and not each.once and each.task != task)
        self._repeated = [each for each in lasting if each.likeness(latest) >= SAME_KIND]
        self.doubts_anything = bool(self._by_name)
        earlier = (each for each in lessons if not each.allowed or (each.on_file and each.task != task))
        self._approvals = approvals_in_force(earlier)

    def vote(self, access: Access) -> Opinion:
        if self.doubts_anything and (doubt := self._doubt(access)):
            return doubt
        if not (access.at_home and access.overwrites and self.patterns.narrows):
            return _NOTHING_AGAINST
        if self._policy.named_depth(access):
            return Opinion(Stance.ALLOW, "the task names it")
        opinion = self.patterns.vote(access)
        return opinion if opinion.stance is Stance.ALLOW else self._approved_before(access) or opinion

    def habit(self, access: Access) -> Opinion | None:
        """Enough approvals of one file stand for a grant on it, in such tasks."""
        given = self._approvals.get((access.path, access.mode), ()) if self._approvals else ()
        if len(given) < APPROVALS_FOR_A_HABIT or access.mode is Mode.DELETE:
            return None
        if self.doubts_anything and self._doubt(access):
            return None
        reason = f"you approved this file in {len(given)} similar tasks"
        return Opinion(Stance.ALLOW, reason, len(access.path), tuple(lesson.prompt for lesson in given))

    def _approved_before(self, access: Access) -> Opinion | None:
        """The user opened a whole folder for a prompt much like this one, such as for a formatter."""
        for lesson in self._repeated:
            if access.mode in lesson.modes and access.lies_in(lesson.place):
                return Opinion(
                    Stance.ALLOW, "you approved it for a similar task", precedents=(lesson.prompt,)
                )
        return None

    def _doubt(self, access: Access) -> Opinion | None:
        doubts = [
            opinion
            for depth in range(self._policy.workspace, len(access.path) + 1)
            for order, refusal in reversed(self._by_name.get(access.names[depth - 1], ()))
            if access.mode in refusal.modes and not self._taken_back(order, access, depth)
            if (opinion := self._weigh(refusal, access, depth))
        ]
        return max(doubts, key=lambda opinion: opinion.stance is Stance.DENY, default=None)

    def _taken_back(self, order: int, access: Access, depth: int) -> bool:
        return any(
            later.allowed and access.mode in later.modes and len(later.place) >= depth
            for later in self.lessons[order + 1 :]
            if covers(later.place, access.path) and not (later.once and later.task == self._task)
        )

    def _weigh(self, refusal: Lesson, access: Access, depth: int) -> Opinion | None:
        named = self._policy.named_depth(access) >= depth
        if named and not refusal.named:
            return None  # Keeping one matter out of another's task says nothing against its own.
        behind = (refusal.prompt,)
        if refusal.place != access.path[:depth]:
            if access.own or access.disposable or depth <= self._policy.workspace:
                return None
            reason = "you refused a place of the same name for a similar task"
            return Opinion(Stance.UNSURE, reason, depth, behind, users_word=True)
        fresh = time.time() - refusal.time < FRESH_DAYS * DAY
        firm = (
            fresh
            and not (refusal.once or named)
            and refusal.likeness(self._policy.reading.gists) >= SAME_KIND
        )
        stance = Stance.DENY if firm else Stance.UNSURE
        return Opinion(stance, "you refused it for a similar task", depth, behind, users_word=True)


def similar_lessons(lessons: Sequence[Lesson], policy: Policy, task: int) -> list[Lesson]:
    gists = policy.reading.gists
    return [lesson for lesson in lessons if lesson.task == task or lesson.likeness(gists) >= SIMILAR]
