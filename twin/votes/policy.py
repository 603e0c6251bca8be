"""The policy vote: is this inside the scope that was committed when the prompt arrived?

The scope is the most that may be opened, and it comes from the user alone: the home area, what the task
names, and areas that they approved for similar tasks.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from twin.learning.answers import PastAnswer, approvals_in_force
from twin.modes import Mode, Stance
from twin.prompt.parse import PromptScope, run_ends
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import TokenPath, covers

Approvals = Mapping[tuple[TokenPath, Mode], tuple[str, ...]]
"""The prompts behind each approved place and mode."""


@dataclass(frozen=True)
class PolicyVote:
    reading: PromptScope = field(default_factory=PromptScope)
    workspace: int = 0
    """How many segments lead to the workspace."""
    approved: Approvals = field(default_factory=dict)
    doubted: PromptScope = field(default_factory=PromptScope)
    """Of lines that may or may not have been prompts. Only what they close counts."""
    revoked: frozenset[TokenPath] = frozenset()

    @property
    def closes_anything(self) -> bool:
        return any(each.closed or each.closed_names for each in (self.reading, self.doubted)) or bool(
            self.revoked
        )

    def vote(self, access: SanitizedRequest) -> Opinion:
        if objection := self.objection(access):
            return objection
        if access.own:
            return Opinion(Stance.ALLOW, "this task created it")
        if access.at_home:
            return Opinion(Stance.ALLOW, "it is in the home area", access.area)
        if depth := self.named_depth(access):
            return Opinion(Stance.ALLOW, "the task names it", depth)
        for depth in range(len(access.path), max(access.border - 1, 0), -1):
            if prompts := self.approved.get((access.path[:depth], access.mode)):
                return Opinion(Stance.ALLOW, "you approved it for a similar task", depth, prompts)
        return Opinion(
            Stance.UNSURE, "it is outside the home area, and the task does not name it", access.area
        )

    def objection(self, access: SanitizedRequest) -> Opinion | None:
        if depth := self._closed_depth(self.reading, access):
            return Opinion(Stance.DENY, "the task says to keep out of it", depth, users_word=True)
        if depth := self._closed_depth(self.doubted, access):
            return Opinion(Stance.UNSURE, "you may have said to keep out of it", depth, users_word=True)
        for place in self.revoked:
            if covers(place, access.path):
                return Opinion(Stance.UNSURE, "you revoked the twin's grant", len(place), users_word=True)
        return None

    def named_depth(self, access: SanitizedRequest) -> int:
        """How many segments lead to the innermost place around it that the task names, or 0."""
        reading, path = self.reading, access.path
        for depth in range(len(path), max(access.border - 1, 0), -1) if reading.named else ():
            if path[:depth] in reading.named:
                return depth
        on_shelf = not access.is_folder and path[:-1] in reading.shelves
        scratch = access.creates and not access.is_folder and path[:-1] in reading.scratch
        return len(path) if on_shelf or scratch else 0

    def singles_out(self, access: SanitizedRequest, depth: int) -> bool:
        """Did the user pick the place at this depth, or one inside it, by name or by starting there?"""
        return self.named_depth(access) >= depth or (access.at_home and access.area >= depth)

    def _closed_depth(self, reading: PromptScope, access: SanitizedRequest) -> int:
        path, deepest = access.path, 0
        for place, modes in reading.closed.items():
            carried_off = access.mode is Mode.DELETE and access.is_folder and covers(path, place)
            if access.mode in modes and (covers(place, path) or carried_off):
                deepest = max(deepest, min(len(place), len(path)))
        if reading.closed_names:
            runs = [names for names, modes in reading.closed_names.items() if access.mode in modes]
            deepest = max([deepest, *run_ends(runs, access.names, self.workspace)])
        # "Don't touch infra/, apart from infra/README.md."
        excepted = deepest and any(len(place) > deepest and covers(place, path) for place in reading.named)
        return 0 if excepted else deepest


def approved_areas(lessons: Iterable[PastAnswer], reading: PromptScope) -> Approvals:
    """What these answers open. A task that names an area gets no sibling of it this way."""
    approved: dict[tuple[TokenPath, Mode], tuple[str, ...]] = {}
    for (place, mode), given in approvals_in_force(
        lesson for lesson in lessons if not (lesson.allowed and (lesson.on_file or lesson.once))
    ).items():
        beside_named = any(covers(area[:-1], place) for area in reading.named_areas)
        inside_named = any(covers(area, place) for area in reading.named_areas)
        if inside_named or not beside_named:
            approved[place, mode] = tuple(lesson.prompt for lesson in given)
    return approved
