"""Access patterns: where the agent wrote in the home area after each prompt, as tokens."""

import json
import time
from array import array
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, cast

from twin.learning.answers import DAY
from twin.prompt.terms import TermVector, pack_gist, unpack_gist
from twin.sanitize.prf import Token, TokenPath
from twin.store.connection import Store
from twin.store.log_writer import register_workspace

MOST_EPISODES = 600
MOST_WRITES = 40
EPISODE_DAYS = 120

Writes = Mapping[TokenPath, int]
"""Files, from the home area's root, each with the number of files in its folder."""


class PromptWrites(NamedTuple):
    task: int
    time: float
    prompt: str
    gist: TermVector
    words: Collection[Token]
    writes: Writes
    """The user's files that were changed or deleted."""
    folders: Writes
    """Their folders."""


def pack_writes(writes: Writes) -> bytes:
    return array(
        "q", [number for path, breadth in writes.items() for number in (len(path), breadth, *path)]
    ).tobytes()


def unpack_writes(packed: bytes) -> Writes:
    numbers, writes, at = cast(TokenPath, tuple(array("q", packed))), {}, 0
    while at < len(numbers):
        end = at + 2 + numbers[at]
        writes[numbers[at + 2 : end]] = numbers[at + 1]
        at = end
    return writes


class PastWrites:
    def __init__(self, store: Store, workspace: str) -> None:
        self._store = store
        self._workspace = workspace
        self._parsed: dict[tuple[int, bytes], PromptWrites] = {}

    def start(self, home: TokenPath, task: int, prompt: str, gist: TermVector, words: Iterable[Token]) -> int:
        row = (json.dumps(home), task, time.time(), prompt, pack_gist(gist), array("q", words).tobytes())
        with self._store.writing() as sql:
            added = sql.execute(
                "INSERT INTO episodes (workspace, home, task, time, prompt, gist, words, writes)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, x'')",
                (register_workspace(self._store, self._workspace), *row),
            )
        return added.lastrowid or 0

    def add_writes(self, id: int, writes: Writes) -> None:
        with self._store.writing() as sql:
            for (packed,) in sql.execute("SELECT writes FROM episodes WHERE id = ?", (id,)).fetchall():
                kept = dict([*unpack_writes(packed).items(), *writes.items()][:MOST_WRITES])
                sql.execute("UPDATE episodes SET writes = ? WHERE id = ?", (pack_writes(kept), id))

    def recent(self, home: TokenPath, before: int | None) -> list[PromptWrites]:
        """Newest first, without the one with the id `before` and any later."""
        rows = self._store.sql.execute(
            "SELECT id, writes, task, time, prompt, gist, words FROM episodes"
            " WHERE home = ? AND time > ? AND id < coalesce(?, 1 << 62) ORDER BY id DESC LIMIT ?",
            (json.dumps(home), time.time() - EPISODE_DAYS * DAY, before, MOST_EPISODES),
        ).fetchall()
        self._parsed = {row[:2]: self._parsed.get(row[:2]) or _parse(*row[1:]) for row in rows}
        return list(self._parsed.values())


def _parse(packed: bytes, task: int, at: float, prompt: str, gist: bytes, words: bytes) -> PromptWrites:
    writes = unpack_writes(packed)
    folders = {path[:-1]: breadth for path, breadth in writes.items()}
    return PromptWrites(
        task, at, prompt, unpack_gist(gist), cast(TokenPath, tuple(array("q", words))), writes, folders
    )
