"""From the tagger's chances to what a mention opens, refuses or puts in doubt.

The two mistakes are not equal. A wrong opening is a leak, and a wrong refusal cannot be answered. So each
takes a clear reading, and all between is a question.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twin.modes import FILE_MODES, Mode
from twin.prompt.tagger.labels import Role
from twin.prompt.tagger.tagger import TaggedWord, tag
from twin.prompt.tagger.words import PATH

SURE = 0.95
"""The chance at which a name opens something or lifts a refusal. People drop names in passing."""
PLAIN = 0.9
"""The chance at which words refuse something."""
PERMITS = 0.8
"""The chance at which a path that is typed out lifts a refusal."""
CLEAR = 0.65
"""The chance at which such a path opens something."""
POSSIBLE = 0.4
"""The chance at which they make the twin ask."""
LIKELY = 0.6
"""The same in a repository, where talk about code is full of "not" and "only", and a change can be undone."""

CHANGES = frozenset({Mode.WRITE, Mode.DELETE})
_LEEWAY = 0.38
_NONE = frozenset[Mode]()
_CHANGING = (Role.CHANGE, Role.DELETE, Role.ONLY_CHANGE)
_ORDERING = (*_CHANGING, Role.READ, Role.VIEW, Role.ONLY_READ)


class Intent(NamedTuple):
    opens: frozenset[Mode] = _NONE
    orders: frozenset[Mode] = _NONE
    """The modes that it plainly orders or permits. That lifts an earlier closing."""
    refuses: frozenset[Mode] = _NONE
    doubts: frozenset[Mode] = _NONE
    only: frozenset[Mode] = _NONE
    """The modes in which it confines the task to this place."""
    only_plainly: bool = False
    aside: bool = False
    """It is no prohibition. The place is just not wanted now."""

    @property
    def limits(self) -> bool:
        return bool(self.refuses or self.doubts or self.only)

    @property
    def changes(self) -> bool:
        return Mode.WRITE in self.orders


def intents(prompt: str, spans: Iterable[tuple[int, int]]) -> list[Intent]:
    """For any stretches of a typed prompt, such as hosts or paths outside the workspace."""
    spans = list(spans)
    tagged = tag(prompt if spans else "")
    return [intent_of(tagged.between(*span), in_repository=False) for span in spans]


def intent_of(words: Sequence[TaggedWord], in_repository: bool) -> Intent:
    """In a repository "don't touch" closes only changes, since the work needs to read what it builds on."""
    telling = [word for word in words if word.name >= max(each.name for each in words) / 2]

    def chance(*roles: Role) -> float:
        return sum(word.roles[role] for word in telling for role in roles) / (len(telling) or 1)

    unchanged = chance(Role.KEEP_OUT, Role.HANDS_OFF, Role.NO_CHANGES, Role.VIEW)
    forbidden = {
        Mode.READ: chance(Role.KEEP_OUT) + (0 if in_repository else chance(Role.HANDS_OFF)),
        Mode.WRITE: unchanged,
        Mode.DELETE: unchanged + chance(Role.NO_DELETES),
    }
    aside = chance(Role.SET_ASIDE)
    unwanted, least = (CHANGES, LIKELY) if in_repository else (frozenset(FILE_MODES), POSSIBLE)
    # Where a place is plainly not wanted, it is enough that a prohibition is the likelier reading.
    refuses = _modes({mode: forbidden[mode] + min(aside, _LEEWAY) >= PLAIN for mode in FILE_MODES})
    closes = _modes({mode: forbidden[mode] + aside * (mode in unwanted) >= least for mode in FILE_MODES})
    to_open, to_lift = (CLEAR, PERMITS) if any(word.text == PATH for word in words) else (SURE, SURE)
    wanted, changing = chance(Role.TOPIC, *_ORDERING) >= to_open, chance(*_CHANGING) >= to_lift
    opens = _modes({Mode.READ: wanted, Mode.WRITE: wanted, Mode.DELETE: chance(Role.DELETE) >= CLEAR})
    orders = _modes({Mode.READ: chance(*_ORDERING) >= to_lift, Mode.WRITE: changing, Mode.DELETE: changing})
    confined = chance(Role.ONLY_CHANGE, Role.ONLY_READ)
    only = frozenset(FILE_MODES) if chance(Role.ONLY_READ) >= CLEAR else CHANGES
    return Intent(
        opens - closes,
        orders,
        refuses,
        closes - refuses,
        only if confined >= least else _NONE,
        only_plainly=confined >= PLAIN,
        aside=aside >= CLEAR,
    )


def _modes(holds: dict[Mode, bool]) -> frozenset[Mode]:
    return frozenset(mode for mode in holds if holds[mode])
