"""Which of the user's earlier answers speak for the task at hand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from twin.learning.answers import PastAnswer
from twin.prompt.terms import TermVector, likeness, unit
from twin.sanitize.prf import Token

RELATED = 0.25
"""Two prompts share more than a "fix" or a "write"."""
SIMILAR = 0.4
SIMILAR_ENOUGH_FOR_A_SECRET = 0.5
SAME_KIND = 0.7
KINDS_FOR_A_STANDING_REFUSAL = 3
_LESSONS_FOR_A_VOCABULARY = 12


def similar_lessons(
    lessons: Sequence[PastAnswer], gists: Sequence[TermVector], task: int
) -> list[PastAnswer]:
    """In the order given. Like answers on one place count together: three differently worded tasks about
    a motion show that the motion is what matters."""
    if len(lessons) >= _LESSONS_FOR_A_VOCABULARY:
        known = {token for lesson in lessons for gist in lesson.gists for token in gist}
        gists = [_focused(gist, known) for gist in gists]
    terms = {token for gist in gists for token in gist}
    sharing = (each for each in lessons if not all(map(terms.isdisjoint, each.gists)))
    related = defaultdict(list)
    for lesson in sharing:
        if lesson.likeness(gists) >= RELATED:
            related[lesson.place if lesson.allowed else lesson.name].append(lesson)
    similar = {
        id(each) for group in related.values() if pooled_likeness(group, gists) >= SIMILAR for each in group
    }
    return [lesson for lesson in lessons if lesson.task == task or id(lesson) in similar]


def _focused(gist: TermVector, known: set[Token]) -> TermVector:
    """A word that no answer ever came with is weak evidence of a different kind of task."""
    return unit({token: weight if token in known else weight / 2 for token, weight in gist.items()})


def pooled_likeness(lessons: Sequence[PastAnswer], gists: Sequence[TermVector]) -> float:
    """To the nearest of the lessons' prompts, or to all of them together if that is nearer."""
    nearest = max(lesson.likeness(gists) for lesson in lessons)
    if len(lessons) == 1 or nearest >= SAME_KIND:
        return nearest
    pooled: dict[Token, float] = defaultdict(float)
    for lesson in lessons:
        for token, weight in lesson.gists[-1].items():
            pooled[token] += weight
    return max(nearest, *(likeness(unit(pooled), gist) for gist in gists))


def standing_refusals(lessons: Iterable[PastAnswer]) -> list[PastAnswer]:
    """A name that was refused in several unlike kinds of task is doubtful in any."""
    kinds: dict[object, list[PastAnswer]] = defaultdict(list)
    for lesson in lessons:
        if lesson.allowed or lesson.once:
            continue
        known = kinds[lesson.name, *lesson.modes]
        if len(known) < KINDS_FOR_A_STANDING_REFUSAL and all(
            each.likeness(lesson.gists) < SIMILAR for each in known
        ):
            known.append(lesson)
    return [each for known in kinds.values() if len(known) == KINDS_FOR_A_STANDING_REFUSAL for each in known]
