"""Access patterns: where the agent wrote in the home area after each prompt, as tokens."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from twin.gist import Gist
from twin.lessons import DAY
from twin.prf import TokenPath
from twin.recorder import register_workspace
from twin.store import Store

MOST_EPISODES = 400
MOST_WRITES = 40
EPISODE_DAYS = 120


class Episode(NamedTuple):
    task: int
    time: float
    prompt: str
    gist: Gist
    writes: Sequence[TokenPath]
    """Files of the user's that were changed or deleted, from the home area's root."""


class Episodes:
    def __init__(self, store: Store, workspace: str) -> None:
        self._store = store
        self._workspace = workspace
        self._parsed: dict[tuple[int, str], Episode] = {}

    def save(self, id: int | None, home: TokenPath, episode: Episode) -> int | None:
        """Adds it, or brings the one with that `id` up to date."""
        writes = json.dumps(episode.writes)
        with self._store.writing() as sql:
            if id is not None:
                sql.execute("UPDATE episodes SET writes = ? WHERE id = ?", (writes, id))
                return id
            workspace = register_workspace(self._store, self._workspace)
            return sql.execute(
                "INSERT INTO episodes (workspace, home, task, time, prompt, gist, writes)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (workspace, json.dumps(home), *episode[:3], json.dumps(list(episode.gist.items())), writes),
            ).lastrowid

    def recent(self, home: TokenPath) -> list[Episode]:
        """Newest first."""
        rows = self._store.sql.execute(
            "SELECT id, writes, task, time, prompt, gist FROM episodes WHERE home = ? AND time > ?"
            " ORDER BY id DESC LIMIT ?",
            (json.dumps(home), time.time() - EPISODE_DAYS * DAY, MOST_EPISODES),
        ).fetchall()
        self._parsed = {row[:2]: self._parsed.get(row[:2]) or _parse(*row[1:]) for row in rows}
        return list(self._parsed.values())


def _parse(writes: str, task: int, at: float, prompt: str, gist: str) -> Episode:
    return Episode(task, at, prompt, dict(json.loads(gist)), [tuple(path) for path in json.loads(writes)])
