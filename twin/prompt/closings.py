"""Gathers the limits that one prompt states, and what it says about earlier ones."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from twin.areas.areas import Areas
from twin.modes import FILE_MODES, Mode
from twin.paths import parent, relative
from twin.prompt.intent import CHANGES, LIKELY, PLAIN, POSSIBLE, Intent
from twin.prompt.limits import EVERYWHERE, FollowUp, Limit, LimitKind, Order, TokenPlaces, all_of
from twin.prompt.phrases import Meaning
from twin.prompt.tagger.labels import Cue
from twin.sanitize.prf import Prf, TokenPath


class Said(NamedTuple):
    """One thing that the prompt speaks of."""

    meaning: Meaning
    intent: Intent
    spelled_out: bool
    """It is a path, a file's whole name or an area's, and no word that may mean several things."""


class Closings:
    def __init__(self, said: Sequence[Said], cues: Mapping[Cue, float]) -> None:
        self._said = said
        self._cues = cues
        self._now = time.time()
        changed = (each.meaning for each in said if each.intent.changes or each.intent.only)
        self._beside = frozenset(folder for meaning in changed for folder in meaning.beside)
        self._orders = tuple(Order(each.intent.orders, each.meaning.plain, each.spelled_out) for each in said)
        self._wanted = self._places(lambda intent: bool(intent.opens))

    def _places(self, counts: Callable[[Intent], bool]) -> TokenPlaces:
        return all_of(each.meaning.plain for each in self._said if counts(each.intent))

    def _ordered(self, mode: Mode) -> TokenPlaces:
        return self._places(lambda intent: mode in intent.orders)

    def _others(self, places: TokenPlaces) -> TokenPlaces:
        """What else the prompt speaks of without refusing it. That may be an exception."""
        spoken_of = (each.meaning.plain for each in self._said if Mode.WRITE not in each.intent.refuses)
        return all_of(each for each in spoken_of if not each.meets(places))

    def limits(self) -> tuple[Limit, ...]:
        return (*self._on_places(), *self._only(), *self._on_everything())

    def _on_places(self) -> Iterator[Limit]:
        for meaning, intent, _ in self._said:
            kind: LimitKind = "aside" if intent.aside else "place"
            for mode in intent.refuses | intent.doubts:
                firm, ordered = mode in intent.refuses, self._ordered(mode)
                limit = Limit(kind, mode, meaning.plain, firm, self._now, meaning.label)
                if meaning.guessed and firm:  # A guess about words that are unclear is too little.
                    yield limit._replace(where=meaning.guessed, firm=False, lifted=ordered)
                if firm or meaning.found:
                    # "Don't touch infra, apart from main.tf." An order for the very same place is a doubt.
                    eased = ordered | self._others(meaning.plain)
                    yield limit._replace(lifted=limit.lifted_by(self._orders) - meaning.plain, eased=eased)

    def _only(self) -> Iterator[Limit]:
        confining = [
            each
            for each in self._said
            if each.intent.only_plainly or (each.intent.only and each.meaning.found)
        ]
        label = ", ".join(dict.fromkeys(each.meaning.label for each in confining if each.meaning.label))
        if not label:
            return  # "Only change the wording" is about no place.
        inside = all_of(each.meaning.plain | each.meaning.guessed for each in confining)
        limit = Limit(
            "only", Mode.READ, EVERYWHERE, False, self._now, label, inside, self._others(inside), self._beside
        )
        if all(Mode.READ in each.intent.only for each in confining):
            limit = limit._replace(kind="only-read", lifted=inside | limit.lifted_by(self._orders))
            yield from (limit._replace(mode=mode) for mode in FILE_MODES)
            return
        firm = all(each.intent.only_plainly and each.meaning.found for each in confining)
        for mode in CHANGES:
            limit = limit._replace(mode=mode, firm=firm, lifted=inside)
            yield limit._replace(lifted=inside | limit.lifted_by(self._orders))

    def _on_everything(self) -> Iterator[Limit]:
        read_only, no_deletes = self._cues[Cue.READ_ONLY], self._cues[Cue.NO_DELETES]
        if read_only >= LIKELY:
            firm = read_only * (1 - max(self._cues[Cue.CHANGE], self._cues[Cue.GO_AHEAD])) >= PLAIN
            inside = self._places(lambda intent: bool(intent.only) and intent.changes)
            for mode in CHANGES:
                yield Limit("read-only", mode, EVERYWHERE, firm, self._now, "", inside, self._ordered(mode))
        elif no_deletes >= POSSIBLE:
            yield Limit("no-deletes", Mode.DELETE, EVERYWHERE, no_deletes >= PLAIN, self._now)

    def follow_up(self, typed: frozenset[TokenPath]) -> FollowUp:
        cues = self._cues
        still_read_only = cues[Cue.READ_ONLY] >= POSSIBLE
        others = (each.meaning for each in self._said if not (each.intent.refuses or each.intent.doubts))
        return FollowUp(
            self._orders,
            self._beside,
            deletions=self._places(lambda intent: Mode.DELETE in intent.opens),
            wanted=self._wanted,
            mentioned=all_of(each.plain | each.guessed for each in others) | TokenPlaces(names=typed),
            wants_changes=cues[Cue.CHANGE] >= 1 - PLAIN and not still_read_only,
            orders_changes=cues[Cue.CHANGE] >= PLAIN and not still_read_only,
            goes_ahead=cues[Cue.GO_AHEAD] >= POSSIBLE,
            lifts_all=cues[Cue.LIFT_ALL] >= PLAIN,
        )


def option_limits(read_only: bool, only: Sequence[str], areas: Areas, prf: Prf) -> tuple[Limit, ...]:
    """`run --read-only` and `run --only`: the limits that a prompt can state, as options."""
    now = time.time()
    if read_only:
        return tuple(Limit("read-only", mode, EVERYWHERE, True, now, option=True) for mode in CHANGES)
    files = [path for path in only if not areas.layout.is_folder(path)]
    label = ", ".join(relative(path, areas.workspace) + "/" * (path not in files) for path in only)
    inside = TokenPlaces(frozenset(map(prf.path, only)))
    beside = frozenset(prf.path(parent(path)) for path in files)
    limits = (
        Limit("only", mode, EVERYWHERE, True, now, label, inside, beside=beside, option=True)
        for mode in CHANGES
    )
    return tuple(limits) if only else ()
