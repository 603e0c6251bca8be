"""The policy vote: is this inside the scope that was committed when the prompt arrived?

The scope is the most that may be opened, and it comes from the user alone: the home area, what the task
names, and areas that they approved before, less the limits that they set.
"""

from dataclasses import dataclass, field
from functools import cached_property

from twin.learning.carry_over import Approvals
from twin.modes import FILE_MODES, Mode, Stance
from twin.prompt.limits import NOWHERE, Limit, LimitKind
from twin.prompt.scope import PromptScope
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import TokenPath, covers

_SAID: dict[LimitKind, str] = {
    "place": "to leave it as it is",
    "aside": "that it is not wanted now",
    "read-only": "to change nothing",
    "no-deletes": "to delete nothing",
    "only": "to work only elsewhere",
    "only-read": "to look only elsewhere",
}


@dataclass(frozen=True)
class PolicyVote:
    reading: PromptScope = field(default_factory=PromptScope)
    workspace: int = 0
    """How many segments lead to the workspace."""
    approved: Approvals = field(default_factory=dict)
    doubted: tuple[Limit, ...] = ()
    """From lines that may or may not have been prompts."""
    options: tuple[Limit, ...] = ()
    """From `run --read-only` and `--only`. No prompt lifts these."""
    revoked: frozenset[TokenPath] = frozenset()

    @cached_property
    def _limits(self) -> dict[Mode, list[Limit]]:
        limits = (*self.options, *self.reading.limits, *self.doubted)
        return {mode: [limit for limit in limits if limit.mode is mode] for mode in FILE_MODES}

    def may_object(self, mode: Mode) -> bool:
        return bool(self._limits[mode] or self.revoked)

    def vote(self, access: SanitizedRequest) -> Opinion:
        if objection := self.objection(access):
            return objection
        if access.own:
            return Opinion(Stance.ALLOW, "this task created it")
        if access.at_home:
            return Opinion(Stance.ALLOW, "it is in the home area", access.area)
        named = self.named_depth(access)
        if named and (access.mode is not Mode.DELETE or self._is_deletable(access)):
            return Opinion(Stance.ALLOW, "the task names it", named)
        for depth in range(len(access.path), max(access.border - 1, 0), -1):
            approval = self.approved.get((access.path[:depth], access.mode))
            if approval and (approval.singled_out or not access.among_peers):
                return Opinion(Stance.ALLOW, approval.reason, depth, approval.prompts)
        if named:
            return Opinion(Stance.UNSURE, "the task names it, but does not ask to delete there", named)
        for depth in range(access.area - 1, max(self.workspace - 1, 0), -1):
            if access.path[:depth] in self.reading.shelves and depth >= access.border:
                return Opinion(
                    Stance.UNSURE, "the task names only the folder that holds all such areas", depth
                )
        reason = "it is outside the home area, and the task does not name it"
        return Opinion(Stance.UNSURE, reason, access.area)

    def objections(self, access: SanitizedRequest) -> list[Opinion]:
        """The user's own words against it, the strictest first."""
        if not self.may_object(access.mode):
            return []
        found = [opinion for limit in self._limits[access.mode] if (opinion := self._applied(limit, access))]
        revoked = (len(place) for place in self.revoked if covers(place, access.path))
        found += (
            Opinion(Stance.UNSURE, "you revoked the twin's grant", depth, users_word=True)
            for depth in revoked
        )
        return sorted(
            found, key=lambda each: (each.stance is not Stance.DENY, not each.by_option, -each.depth)
        )

    def objection(self, access: SanitizedRequest) -> Opinion | None:
        return next(iter(self.objections(access)), None)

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

    def _is_deletable(self, access: SanitizedRequest) -> bool:
        tool_output = access.disposable and access.tool_folder > 0
        return tool_output or any(map(access.lies_in, self.reading.deletable))

    def _applied(self, limit: Limit, access: SanitizedRequest) -> Opinion | None:
        depth = limit.depth(access, self.workspace)
        if depth == NOWHERE or self._is_beneath_notice(limit, access, depth):
            return None
        firm = limit.firm and limit.eased.depth(access, self.workspace) < depth
        keeps_out = limit.kind == "place" and limit.mode is Mode.READ
        said = "to keep out of it" if keeps_out else _SAID[limit.kind]
        if limit.whole_task:
            # One answer settles it for the area, and opens no other.
            depth = len(access.path) if access.on_shelf and not firm else access.area
        if limit.option:
            reason = f"this run was started with --{limit.kind}"
        else:
            reason = f"the task says {said}" if firm else f"you may have said {said}"
        return Opinion(
            Stance.DENY if firm else Stance.UNSURE,
            reason,
            depth,
            users_word=True,
            said=limit.said,
            by_option=limit.option,
        )

    def _is_beneath_notice(self, limit: Limit, access: SanitizedRequest, depth: int) -> bool:
        """What tools write as they run, and the files at the top that an agent reads as it starts."""
        if limit.option and limit.kind == "read-only":
            return False
        if access.mode is Mode.READ:
            at_top = access.at_home and len(access.path) == access.area + 1
            return limit.whole_task and (at_top or access.own or access.disposable)
        unvalued = access.creates or access.own or access.disposable
        return (unvalued and access.tool_folder > depth) or (limit.kind == "no-deletes" and access.own)
