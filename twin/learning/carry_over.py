"""Which of the user's earlier approvals open an area for the task at hand.

People and activities are kept apart. A kind of work carries a shared area, such as the templates, from one
client to the next. Only a name, such as Maria, carries one client's area among its siblings.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from twin.learning.answers import PastAnswer, approvals_in_force
from twin.modes import Mode
from twin.prompt.scope import PromptScope
from twin.sanitize.prf import Token, TokenPath, covers

_APPROVALS_FOR_ANY_ACTIVITY = 3


class Approval(NamedTuple):
    reason: str
    prompts: tuple[str, ...]
    singled_out: bool
    """The task picks this place out, so it opens even among its siblings."""


Approvals = Mapping[tuple[TokenPath, Mode], Approval]


def approved_areas(similar: Iterable[PastAnswer], reading: PromptScope) -> Approvals:
    """What these answers open, taking their tasks to be of the same kind as this one."""
    approved = {}
    for (place, mode), given in _in_force(similar, reading):
        singled_out = place in reading.shelves or any(covers(area, place) for area in reading.named_areas)
        approved[place, mode] = Approval("you approved it for a similar task", _prompts(given), singled_out)
    return approved


def carried_over(
    lessons: Sequence[PastAnswer], similar: Sequence[PastAnswer], reading: PromptScope
) -> Approvals:
    """By the kind of work, from answers in `similar` tasks or for the same activity; and from all by name."""
    alike = set(map(id, similar))
    akin = [each for each in lessons if id(each) in alike or reading.activities & _terms([each])]
    by_activity = approved_areas(akin, reading)
    approved = {
        key: by_activity[key] for key, given in _in_force(akin, reading) if _is_same_work(given, reading)
    }
    in_force = dict(_in_force(lessons, reading)) if reading.own_names else {}
    for names in reading.own_names:
        taught = {key: [each for each in given if names <= _terms([each])] for key, given in in_force.items()}
        siblings = defaultdict(set)
        for place, _ in filter(taught.get, taught):
            siblings[place[:-1]].add(place)
        for (place, mode), given in taught.items():
            if given and len(siblings[place[:-1]]) == 1:  # A name that came with two clients is neither's.
                approved[place, mode] = Approval("you approved it for the same name", _prompts(given), True)
    return approved


def _in_force(
    lessons: Iterable[PastAnswer], reading: PromptScope
) -> Iterator[tuple[tuple[TokenPath, Mode], list[PastAnswer]]]:
    """A task that names an area gets no sibling of it this way."""
    lasting = (lesson for lesson in lessons if not (lesson.allowed and (lesson.on_file or lesson.once)))
    for (place, mode), given in approvals_in_force(lasting).items():
        beside_named = any(covers(area[:-1], place) for area in reading.named_areas)
        if not beside_named or any(covers(area, place) for area in reading.named_areas):
            yield (place, mode), given


def _is_same_work(given: Sequence[PastAnswer], reading: PromptScope) -> bool:
    """Like wording is not enough for "the monthly newsletter" after "the monthly invoices"."""
    if len(given) >= _APPROVALS_FOR_ANY_ACTIVITY:
        return True
    known = _terms(given)
    stranger = not reading.named_areas and any(names.isdisjoint(known) for names in reading.own_names)
    other_activity = bool(reading.activities) and known.isdisjoint(reading.activities)
    return not other_activity and not (stranger and len(given) == 1)


def _terms(lessons: Iterable[PastAnswer]) -> set[Token]:
    return {token for lesson in lessons for gist in lesson.gists for token in gist}


def _prompts(lessons: Iterable[PastAnswer]) -> tuple[str, ...]:
    return tuple(lesson.prompt for lesson in lessons)
