"""The history context. It sees the user's words and answers, and places only as PRF tokens."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from twin.claude.api.batch import Batcher
from twin.claude.outbound import CheckedSender, Facts, Ruling, Rulings
from twin.claude.withholding import shortened
from twin.learning.answers import PastAnswer
from twin.learning.writes import PromptWrites
from twin.modes import Mode
from twin.prompt.terms import TermVector, likeness
from twin.sanitize.prf import TokenPath

Past = TypeVar("Past")

LONGEST_TASK = 1200
MOST_ALIKE = 6
MOST_RECENT = 4
MOST_FOLDERS = 5

INSTRUCTIONS = """\
You stand in for a user whose AI agent wants access to a folder. Say whether this user would allow it for \
this `task`. Folder names are hidden: each #token is one name, and equal tokens are equal names.

`preferences` and `answers` are the user's own word. `writes` says where the agent wrote in earlier tasks: \
that may show a request to be unusual, but repeating something does not make it wanted. A request is \
`expected` if its real name fits what the task was predicted to change, and `approved` if the user allowed \
the place in a task of this kind. `nearby` are the latest tasks that wrote in or beside the folder.

Allow when the task plainly needs the place, or the user allowed it for the same kind of work. If in doubt \
do not allow: the user is then asked. Give one ruling for each request."""


class Case(NamedTuple):
    """What is asked. It holds no text, and requests that make the same case share a verdict."""

    mode: Mode
    folder: TokenPath
    expected: bool
    approved: bool


class HistoryFacts(NamedTuple):
    task: str
    preferences: Sequence[str]
    gists: Sequence[TermVector]
    lessons: Sequence[PastAnswer]
    """Oldest first."""
    episodes: Sequence[PromptWrites]
    """Newest first."""
    workspace: TokenPath
    home: TokenPath

    def spelled(self, place: TokenPath) -> str:
        return "/".join(f"#{token & 0xFFFFFF:06x}" for token in place[len(self.workspace) :]) or "."

    def answer(self, lesson: PastAnswer) -> Facts:
        said = "allowed" if lesson.allowed else "refused"
        return {"task": lesson.prompt, said: self.spelled(lesson.place), "to": " ".join(lesson.modes)}

    def writes(self, episode: PromptWrites) -> Facts:
        folders = Counter(self.home + path[:-1] for path in episode.writes).most_common(MOST_FOLDERS)
        return {"task": episode.prompt, "in": [self.spelled(folder) for folder, _ in folders]}


class ModelHistory:
    """For one task."""

    def __init__(self, sender: CheckedSender, recall: Callable[[], HistoryFacts]) -> None:
        self._sender = sender
        self._recall = recall
        self._batcher = Batcher(self._call)

    async def allows(self, case: Case, deadline: float) -> bool:
        return (await self._batcher.ask(case, case, deadline)).allow

    async def _call(self, cases: Sequence[Case], deadline: float) -> list[Ruling]:
        past = self._recall()
        requests = [_described(case, past) for case in cases]
        return await self._sender.rule_on(INSTRUCTIONS, _compacted(past), requests, Rulings, deadline)


def _compacted(past: HistoryFacts) -> Facts:
    """The same size after a year as after a week. What bears on one folder goes with its request."""
    latest: TermVector = past.gists[-1] if past.gists else {}
    wrote = [episode for episode in past.episodes if episode.writes]
    lessons = _telling(past.lessons[::-1], lambda lesson: lesson.likeness(past.gists))
    return {
        "preferences": past.preferences,
        "task": shortened(past.task, LONGEST_TASK),
        "answers": list(map(past.answer, lessons)),
        "writes": list(map(past.writes, _telling(wrote, lambda episode: likeness(episode.gist, latest)))),
    }


def _telling(newest_first: Sequence[Past], alike: Callable[[Past], float]) -> list[Past]:
    return [*newest_first[:MOST_RECENT], *heapq.nlargest(MOST_ALIKE, newest_first[MOST_RECENT:], key=alike)]


def _described(case: Case, past: HistoryFacts) -> Mapping[str, object]:
    folder = case.folder
    beside = folder[len(past.home) : -1]
    answers = [lesson for lesson in past.lessons if folder[: len(lesson.place)] == lesson.place]
    nearby = [
        episode
        for episode in (() if case.approved else past.episodes)
        if any(beside in (path[:-1], path[:-2]) for path in episode.writes)
    ]
    return {
        **case._asdict(),
        "folder": past.spelled(folder),
        "answers": list(map(past.answer, answers[-MOST_RECENT:])),
        "nearby": list(map(past.writes, nearby[:MOST_RECENT])),
    }
