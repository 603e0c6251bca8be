"""`run --read-only` and `run --only`: the limits that a prompt can state, as options."""

import time
from collections.abc import Sequence

from twin.areas.areas import Areas
from twin.paths import parent, relative
from twin.prompt.intent import CHANGES
from twin.prompt.limits import EVERYWHERE, Limit, TokenPlaces
from twin.sanitize.prf import Prf


def option_limits(read_only: bool, only: Sequence[str], areas: Areas, prf: Prf) -> tuple[Limit, ...]:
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
