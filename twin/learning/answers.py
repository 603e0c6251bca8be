"""The user's answers and corrections, kept as tokens with the kind of task that they were given in."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twin.modes import Mode
from twin.prompt.terms import TermVector, likeness
from twin.sanitize.prf import Token, TokenPath, covers
from twin.store.connection import Store
from twin.store.log_writer import known_workspace, register_workspace

MOST_LESSONS = 1000
LESSON_DAYS = 120
DAY = 86_400


class PastAnswer(NamedTuple):
    task: int
    time: float
    prompt: str
    gists: Sequence[TermVector]
    place: TokenPath
    name: Token
    """The last segment as a person would type it."""
    modes: Sequence[Mode]
    allowed: bool
    once: bool
    named: bool
    """The task named the place, so the answer was not just that it lay outside the task."""
    on_file: bool
    """The answer was for this very file, where it has always been."""
    rule: str
    """The rule that was made with it. Revoking that takes the lesson back."""

    def likeness(self, gists: Sequence[TermVector]) -> float:
        return max((likeness(own, other) for own in self.gists for other in gists), default=0)


def approvals_in_force(lessons: Iterable[PastAnswer]) -> dict[tuple[TokenPath, Mode], list[PastAnswer]]:
    """From lessons that come oldest first: one approval a task, newest first, back to the last refusal."""
    given: dict[tuple[TokenPath, Mode], dict[int, PastAnswer]] = {}
    for lesson in lessons:
        if lesson.allowed:
            for mode in lesson.modes:
                given.setdefault((lesson.place, mode), {})[lesson.task] = lesson
        else:
            for key in [key for key in given if key[1] in lesson.modes and covers(lesson.place, key[0])]:
                del given[key]
    return {key: list(reversed(by_task.values())) for key, by_task in given.items()}


class PastAnswers:
    """Those of one workspace."""

    def __init__(self, store: Store, workspace: str) -> None:
        self._store = store
        self._workspace = workspace
        self._parsed: dict[int, PastAnswer] = {}

    def add(self, lesson: PastAnswer) -> None:
        gists = json.dumps([list(gist.items()) for gist in lesson.gists])
        row = lesson._replace(gists=gists, place=json.dumps(lesson.place), modes=" ".join(lesson.modes))  # type: ignore[arg-type]
        with self._store.writing() as sql:
            sql.execute(
                f"INSERT INTO lessons (workspace, {', '.join(row._fields)}) VALUES (?{', ?' * len(row)})",
                (register_workspace(self._store, self._workspace), *row),
            )

    def recent(self) -> list[PastAnswer]:
        """Oldest first."""
        rows = self._store.sql.execute(
            f"SELECT id, {', '.join(PastAnswer._fields)} FROM lessons WHERE workspace = ? AND time > ?"
            " ORDER BY id DESC LIMIT ?",
            (known_workspace(self._store, self._workspace), time.time() - LESSON_DAYS * DAY, MOST_LESSONS),
        ).fetchall()
        self._parsed = {row[0]: self._parsed.get(row[0]) or _parse(*row[1:]) for row in reversed(rows)}
        return list(self._parsed.values())


def _parse(
    task: int, at: float, prompt: str, gists: str, place: str, name: Token, modes: str, *rest: object
) -> PastAnswer:
    parsed = [dict(gist) for gist in json.loads(gists)], tuple(json.loads(place))
    return PastAnswer._make((task, at, prompt, *parsed, name, [Mode(mode) for mode in modes.split()], *rest))
