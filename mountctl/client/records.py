"""Reading the log without sqlite-utils, which takes longer to load than `status` may run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from mountctl.client.connection import LiveMount, MountGone
from pincerfs.host.xdg import state_folder

BUSY_SECONDS = 30


@contextmanager
def reading_store() -> Iterator[sqlite3.Connection]:
    """A store that does not exist yet reads as an empty one."""
    file = state_folder() / "store.db"
    with closing(sqlite3.connect(file if file.exists() else ":memory:", timeout=BUSY_SECONDS)) as sql:
        yield sql


def statuses(mounts: list[LiveMount]) -> list[dict[str, Any]]:
    """Asking also makes each mount write out the decisions that it still holds."""
    found = []
    for mount in mounts:
        with suppress(MountGone):
            found.append(mount.call("status"))
    return found
