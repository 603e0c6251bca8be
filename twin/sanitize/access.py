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
    on_shelf: bool = False
    """It lies directly in a folder of areas."""
    among_peers: bool = False
    """Its area is one of several alike, such as one client's."""
    tool_folder: int = 0
    """For a change: how many segments lead to the outermost folder that tools fill, such as a cache."""
    made: bool = False
    """An agent chose the name. This and the rest are looked up only for a change to a file of the user's."""
    breadth: int = 0
    """How many files its folder holds."""
    words: TokenPath = ()
    """The words of its name that few others in its folder have."""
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
    said: float = 0
    """When the user set the limit that it rests on. That beats any grant from before."""
    by_option: bool = False
    """That limit is an option of the run."""
