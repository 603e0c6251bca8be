"""The limits that a task is under, as tokens, and how a later prompt changes them."""

from collections.abc import Container, Iterable, Iterator
from typing import Literal, NamedTuple

from twin.modes import Mode
from twin.sanitize.access import SanitizedRequest
from twin.sanitize.prf import TokenPath, covers

_LONGEST_RUN = 4
NOWHERE = -1

LimitKind = Literal["place", "aside", "read-only", "no-deletes", "only", "only-read"]
"""`aside` and `only-read` prohibit nothing, so any request for work in a place lifts them there."""


def run_ends(runs: Container[TokenPath], names: TokenPath, skip: int) -> Iterator[int]:
    """The depths at which one of these runs of names ends, leaving out the first `skip` names."""
    for end in range(skip + 1, len(names) + 1):
        if any(names[start:end] in runs for start in range(max(skip, end - _LONGEST_RUN), end)):
            yield end


class TokenPlaces(NamedTuple):
    paths: frozenset[TokenPath] = frozenset()
    names: frozenset[TokenPath] = frozenset()
    """Runs of names, wherever they are."""

    def __bool__(self) -> bool:
        return bool(self.paths or self.names)

    def __or__(self, other: "TokenPlaces") -> "TokenPlaces":
        return TokenPlaces(self.paths | other.paths, self.names | other.names)

    def __sub__(self, other: "TokenPlaces") -> "TokenPlaces":
        return TokenPlaces(self.paths - other.paths, self.names - other.names)

    def meets(self, other: "TokenPlaces") -> bool:
        return self - other != self

    def depth(self, access: SanitizedRequest, workspace: int) -> int:
        """How many segments lead to the innermost of these places around `access`, or `NOWHERE`."""
        path = access.path
        by_path = (depth for depth in range(len(path) + 1 if self.paths else 0) if path[:depth] in self.paths)
        by_name = run_ends(self.names, access.names, workspace) if self.names else ()
        return max((NOWHERE, *by_path, *by_name))


EVERYWHERE = TokenPlaces(frozenset({()}))


def all_of(places: Iterable[TokenPlaces]) -> TokenPlaces:
    listed = list(places)
    return TokenPlaces(
        frozenset().union(*(each.paths for each in listed)),
        frozenset().union(*(each.names for each in listed)),
    )


class Order(NamedTuple):
    """The prompt plainly orders or permits these modes here."""

    modes: frozenset[Mode]
    where: TokenPlaces
    spelled_out: bool


class Limit(NamedTuple):
    """One mode is closed at some places. "Read-only" closes `EVERYWHERE`; "only here" lifts that in part."""

    kind: LimitKind
    mode: Mode
    where: TokenPlaces
    firm: bool
    """It refuses. Otherwise it makes the twin ask."""
    said: float
    """When. It beats the grants that are older."""
    label: str = ""
    """The place as the user is shown it."""
    lifted: TokenPlaces = TokenPlaces()
    eased: TokenPlaces = TokenPlaces()
    """Where it only makes the twin ask, because a later prompt came back to the place."""
    beside: frozenset[TokenPath] = frozenset()
    """The folders of lifted files. Files may be created there, since an editor saves by way of a new one."""
    option: bool = False

    @property
    def in_force(self) -> bool:
        return not self._is_wholly_in(self.lifted)

    @property
    def refuses(self) -> bool:
        return self.firm and not self._is_wholly_in(self.eased)

    def is_among(self, limits: Iterable["Limit"]) -> bool:
        return any(
            (each.mode, each.where, each.label) == (self.mode, self.where, self.label) for each in limits
        )

    def lifted_by(self, orders: Iterable[Order]) -> TokenPlaces:
        return all_of(each.where for each in orders if self.mode in each.modes and self._is_meant_by(each))

    def _is_meant_by(self, order: Order) -> bool:
        """The words "fix the parser" permit nothing in a closed `vendor/`, though it holds a `parser.c`."""
        if order.spelled_out or self.kind == "aside":
            return True
        if self.kind == "place":
            return order.where.meets(self.where)
        return not any(covers(each, path) for each in self.lifted.paths for path in order.where.paths)

    def _is_wholly_in(self, places: TokenPlaces) -> bool:
        where = self.where
        return bool(where.names & places.names) or (bool(where.paths) and where.paths <= places.paths)

    @property
    def whole_task(self) -> bool:
        return self.kind not in ("place", "aside")

    def depth(self, access: SanitizedRequest, workspace: int) -> int:
        """How many segments lead to the closed place that `access` is in, or would carry off."""
        depth = self.where.depth(access, workspace)
        moves_folder = access.mode is Mode.DELETE and access.is_folder
        if depth == NOWHERE and moves_folder and any(covers(access.path, each) for each in self.where.paths):
            depth = len(access.path)
        if depth == NOWHERE or self.lifted.depth(access, workspace) >= depth:
            return NOWHERE
        if access.creates or access.own:
            on_the_way = access.is_folder and any(covers(access.path, each) for each in self.lifted.paths)
            if on_the_way or (not access.is_folder and access.path[:-1] in self.beside):
                return NOWHERE
        return depth


class FollowUp(NamedTuple):
    """What a prompt says about the limits before it."""

    orders: tuple[Order, ...] = ()
    beside: frozenset[TokenPath] = frozenset()
    deletions: TokenPlaces = TokenPlaces()
    wanted: TokenPlaces = TokenPlaces()
    mentioned: TokenPlaces = TokenPlaces()
    wants_changes: bool = False
    orders_changes: bool = False
    goes_ahead: bool = False
    lifts_all: bool = False

    def applied_to(self, limits: Iterable[Limit]) -> Iterator[Limit]:
        """Only a plain permission lifts a limit. A mention, or "go ahead", turns it into a question."""
        for limit in limits:
            changes = limit.mode is not Mode.READ
            if (self.lifts_all and changes) or (limit.kind == "read-only" and self.orders_changes):
                continue
            lifted = self.wanted if limit.kind in ("aside", "only-read") else limit.lifted_by(self.orders)
            if limit.kind == "no-deletes":
                lifted = self.deletions
            outgrown = limit.kind in ("read-only", "only") and self.wants_changes
            relents = self.goes_ahead or self.lifts_all or outgrown
            yield limit._replace(
                firm=limit.firm and not relents,
                lifted=limit.lifted | lifted,
                eased=limit.eased | self.mentioned if limit.firm else limit.eased,
                beside=limit.beside | self.beside if limit.whole_task and changes else limit.beside,
            )
