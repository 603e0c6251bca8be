"""All that the policy and history votes may know of a request, and what they answer.

No field of `SanitizedRequest` can hold text. That is what keeps a name, a file's bytes or an
agent's reason from ever reaching those two votes.
"""

from typing import NamedTuple

from twin.modes import Mode, Stance
from twin.sanitize.prf import TokenPath


class SanitizedRequest(NamedTuple):
    mode: Mode
    path: TokenPath
    names: TokenPath
    """The same segments as a person would type them."""
    area: int
    """How many segments lead to its area."""
    at_home: bool
    border: int
    """How many segments lead to the nearest repository other than the home area, or 0."""
    is_folder: bool
    creates: bool
    own: bool
    disposable: bool
    made: bool = False
    """An agent chose the name. This and the rest are looked up only for a change to a file of the user's."""
    breadth: int = 0
    """How many files its folder holds."""
    carries_folders: bool = False
    """It is a folder with folders inside, so removing it means moving them all."""

    @property
    def folder(self) -> TokenPath:
        return self.path if self.is_folder else self.path[:-1]

    @property
    def overwrites(self) -> bool:
        """Would it change something of the user's that was there before?"""
        return self.mode is not Mode.READ and not (self.creates or self.own or self.disposable)

    def lies_in(self, place: TokenPath) -> bool:
        """Opening a folder does not open an unrelated repository inside it."""
        return len(place) >= self.border and self.path[: len(place)] == place


class Opinion(NamedTuple):
    stance: Stance
    reason: str
    depth: int = 0
    """How many segments lead to the place that this is about: what is granted, or what to ask for."""
    precedents: tuple[str, ...] = ()
    """The past prompts behind it. They are for the user, never for the agent."""
    users_word: bool = False
    """It objects because of something that the user said, not because of a pattern."""
    by_pattern: bool = False
    """It objects only because similar and recent tasks wrote elsewhere."""
