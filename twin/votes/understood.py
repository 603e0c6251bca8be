"""Says in one line what the task's words have opened and closed. It is for the user, and no vote sees it."""

from collections import defaultdict
from collections.abc import Iterator

from twin.areas.areas import Areas
from twin.modes import Mode
from twin.paths import child, parent, relative
from twin.prompt.limits import Limit
from twin.sanitize.prf import Prf, TokenPath, covers
from twin.votes.policy import PolicyVote

_MOST_LISTED = 4
_MODES = {Mode.READ: "", Mode.WRITE: "changes to ", Mode.DELETE: "deleting in "}
_WHOLE_TASK = {"read-only": "all changes", "no-deletes": "deleting anything"}


def understood(policy: PolicyVote, areas: Areas, prf: Prf) -> str:
    """Such as "opened matters/delgado/; closed changes to templates/"."""
    limits = [limit for limit in (*policy.options, *policy.reading.limits) if limit.in_force]
    shut = {path for limit in limits if limit.mode is Mode.READ for path in limit.where.paths}
    groups: dict[str, list[str]] = defaultdict(list)
    groups["opened"] = list(dict.fromkeys(_opened(policy, shut, areas, prf)))
    told = set()
    # A closing of reads covers changes too, and one of writes covers deletes.
    for limit in sorted(limits, key=lambda limit: (not limit.refuses, list(Mode).index(limit.mode))):
        if (limit.label or limit.whole_task) and (
            key := (limit.whole_task and limit.kind, limit.label)
        ) not in told:
            told.add(key)
            groups["closed" if limit.refuses else "will ask about"].append(_closed(limit))
    return "; ".join(f"{verb} {_listed(things)}" for verb, things in groups.items() if things)


def _closed(limit: Limit) -> str:
    if limit.kind in ("only", "only-read"):
        return f"{'reads' if limit.mode is Mode.READ else 'changes'} outside {limit.label}"
    return _WHOLE_TASK.get(limit.kind) or _MODES[limit.mode] + limit.label


def _opened(policy: PolicyVote, shut: set[TokenPath], areas: Areas, prf: Prf) -> Iterator[str]:
    reading = policy.reading
    approved = {place: approval for (place, _), approval in policy.approved.items()}
    found = {
        place: path for place in reading.named | approved.keys() if (path := _located(place, areas, prf))
    }
    for place, path in sorted(found.items(), key=lambda pair: pair[1]):
        is_folder = areas.layout.is_folder(path)
        area = areas.of(path if is_folder else parent(path))
        carries = place in reading.named or approved[place].singled_out or not areas.has_peers(area)
        inside_another = any(covers(other, place) for other in reading.named - {place})
        if carries and not (area.at_home or inside_another or place in shut):
            shown = relative(path, areas.workspace) + "/" * is_folder
            note = " (also to delete)" if place in reading.deletable else ""
            yield shown + (note if place in reading.named else " (as you approved before)")


def _located(place: TokenPath, areas: Areas, prf: Prf) -> str:
    """The path that these tokens stand for, if it is still there."""
    for root in areas.layout.roots:
        if covers(top := prf.path(root.path), place):
            path = root.path
            for token in place[len(top) :]:
                if not (
                    name := next((e.name for e in areas.entries(path) if prf.token(e.name) == token), "")
                ):
                    return ""
                path = child(path, name)
            return path
    return ""


def _listed(things: list[str]) -> str:
    more = len(things) - _MOST_LISTED
    return ", ".join(things[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
