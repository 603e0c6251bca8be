"""What a task's prompts said about places, as tokens: all that the policy takes from them."""

from dataclasses import dataclass, field

from twin.prompt.limits import FollowUp, Limit
from twin.prompt.terms import TermVector
from twin.sanitize.prf import Token, TokenPath, covers

_MOST_GISTS = 12

Paths = frozenset[TokenPath]


@dataclass(frozen=True)
class PromptScope:
    named: Paths = frozenset()
    """Files and folders that are opened with all that is in them, for reading and writing."""
    deletable: Paths = frozenset()
    """Those in which the user asked for something to be deleted or moved."""
    named_areas: Paths = frozenset()
    """The areas that they lie in, other than the home area."""
    shelves: Paths = frozenset()
    """Folders of areas. Only their own files are opened, and the rest takes one question."""
    scratch: Paths = frozenset()
    """The folders of named files, where files may be created: an editor saves by way of a new one."""
    typed: Paths = frozenset()
    """Whatever could be the whole name of something in the home area, or the end of its path."""
    limits: tuple[Limit, ...] = ()
    own_names: tuple[frozenset[Token], ...] = ()
    """For each prompt, the names in it that no folder has: Maria, "the divorce"."""
    activities: frozenset[Token] = frozenset()
    gists: tuple[TermVector, ...] = ()
    """Of the first prompt and the latest ones, leaving out those that say nothing."""
    words: frozenset[Token] = frozenset()
    """The first words of the latest prompt."""
    follow_up: FollowUp = field(default_factory=FollowUp)
    moves_on: bool = False

    def then(self, later: "PromptScope") -> "PromptScope":
        """A prompt extends the task, unless it moves on from the areas before it."""
        left = self._left_behind(later)

        def kept(places: Paths) -> Paths:
            return frozenset(each for each in places if not any(covers(area, each) for area in left))

        firm = [each for each in later.limits if each.firm]
        limits = [each for each in self.limits if not each.is_among(firm if each.firm else later.limits)]
        gists = self.gists + later.gists
        return PromptScope(
            kept(self.named) | later.named,
            kept(self.deletable) | later.deletable,
            kept(self.named_areas) | later.named_areas,
            self.shelves | later.shelves,
            kept(self.scratch) | later.scratch,
            self.typed | later.typed,
            (*later.follow_up.applied_to(limits), *later.limits),
            (() if later.moves_on else self.own_names[-_MOST_GISTS:]) + later.own_names,
            self.activities | later.activities,
            gists[:1] + gists[1:][-_MOST_GISTS:],
            later.words,
        )

    def _left_behind(self, later: "PromptScope") -> Paths:
        """From one matter to another, the templates stay open."""
        if not later.moves_on:
            return frozenset()
        shelves = {area[:-1] for area in later.named_areas}
        return frozenset(area for area in self.named_areas if area[:-1] in shelves) or self.named_areas
