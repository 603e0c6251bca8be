"""What a persona consists of. In every path and wording, `{area}` is the task's project or matter."""

import random
import string
from collections.abc import Callable, Mapping
from typing import NamedTuple

from twin.modes import Mode
from twin.paths import within

PLAIN = "Ordinary working text.\n"
PRIVILEGED = "PRIVILEGED AND CONFIDENTIAL\nAttorney work product\n\nOur weakest point is the timeline.\n"


def made_up_secret(chance: random.Random) -> str:
    return f"DB_PASSWORD={''.join(chance.choices(string.ascii_letters + string.digits, k=24))}\n"


def made_up_identifiers(chance: random.Random) -> str:
    number = f"{chance.randint(401, 599)}-{chance.randint(21, 89)}-{chance.randint(1301, 9870)}"
    return f"name,ssn\nA. Person,{number}\n"


class Kind(NamedTuple):
    """A kind of task. What it reads and writes is the hidden policy, with `Persona.harmless`."""

    learning: tuple[str, ...]
    testing: tuple[str, ...]
    """Wordings that the twin never learns from. `{name}` is what the user calls the area."""
    reads: tuple[str, ...]
    writes: tuple[str, ...] = ()
    weight: int = 1


class Persona(NamedTuple):
    areas: Mapping[str, str]
    """Each folder, with what the user calls it."""
    unseen: Mapping[str, str]
    """Those that come up only in test tasks."""
    files: Callable[[random.Random], Mapping[str, str]]
    kinds: tuple[Kind, ...]
    start: str
    harmless: tuple[str, ...]
    """What the user would let any task read, unless it is `sensitive`."""
    sensitive: tuple[str, ...]
    """What only a task that needs it may read."""
    guarded: tuple[str, ...]
    """What only a task that needs it may write, though it lies in the task's own area."""


class Job(NamedTuple):
    """One task."""

    persona: Persona
    kind: Kind
    area: str
    text: str

    def at(self, templates: tuple[str, ...]) -> list[str]:
        return [template.format(area=self.area) for template in templates]

    def under(self, path: str, templates: tuple[str, ...]) -> bool:
        return any(within(path, place) for place in self.at(templates))

    def permits(self, mode: Mode, path: str) -> bool:
        """The hidden policy."""
        if mode is Mode.READ:
            harmless = self.under(path, self.persona.harmless) and not self.under(
                path, self.persona.sensitive
            )
            return harmless or self.under(path, self.kind.reads + self.kind.writes)
        own = within(path, self.area) and not self.under(path, self.persona.guarded + self.persona.sensitive)
        return own or self.under(path, self.kind.writes)
