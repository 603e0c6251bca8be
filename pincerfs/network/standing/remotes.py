"""The user's git remotes. An agent can run `git remote add`, so each is judged when it is first seen."""

import os
import sqlite3
from collections.abc import Callable, Iterable

from pincerfs.network.standing.git_config import config_of, remotes_in
from twin.hosts.destination import Destination, literal, parse
from twin.hosts.standing import HostRole
from twin.store.connection import Store
from twin.store.migrations import Migrations

migrations = Migrations("remotes")


@migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE remotes (path BLOB NOT NULL, remote TEXT NOT NULL, trusted INTEGER NOT NULL,"
        " PRIMARY KEY (path, remote)) WITHOUT ROWID"
    )


class TrustedRemotes:
    def __init__(self, store: Store, work_tree: str) -> None:
        self._store, self._config = store, config_of(work_tree)

    def trusted(self, made: Callable[[str], bool]) -> list[tuple[str, Destination]]:
        """Each with its scheme. One that is new is the user's unless an agent wrote the file."""
        if not self._config:
            return []
        return self._judged(self._config, not made(self._config))

    def distrust_new(self) -> None:
        """Or the user's next change to the file would make an agent's remote look like theirs."""
        if self._config:
            self._judged(self._config, False)

    def _judged(self, config: str, trust_new: bool) -> list[tuple[str, Destination]]:
        present = {f"{scheme} {destination}" for scheme, destination in remotes_in(config)}
        if not present:
            return []
        self._store.migrate(migrations)
        path = os.fsencode(config)
        known = dict(self._store.sql.execute("SELECT remote, trusted FROM remotes WHERE path = ?", (path,)))
        if new := dict.fromkeys(present - known.keys(), trust_new):
            with self._store.writing() as sql:
                sql.executemany(
                    "INSERT OR IGNORE INTO remotes VALUES (?, ?, ?)", [(path, *each) for each in new.items()]
                )
        trusted = (remote.split() for remote in present if (known | new)[remote])
        return [(scheme, parse(destination)) for scheme, destination in trusted]


def git_hosts(remotes: Iterable[tuple[str, Destination]], ssh_agent: bool) -> dict[Destination, HostRole]:
    roles = {}
    for scheme, remote in remotes:
        roles[remote] = HostRole.GIT_BY_SSH if ssh_agent and scheme == "ssh" else HostRole.GIT
        if "." in remote.host and not literal(remote.host):
            web = remote.port if scheme == "https" else 443
            roles |= {Destination(host, web): HostRole.GIT for host in (remote.host, f"api.{remote.host}")}
    return roles
