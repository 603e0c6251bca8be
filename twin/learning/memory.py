"""What one twin keeps in the store and recalls from it: its task, the log, lessons and access patterns."""

import os
from collections.abc import Callable

from twin.explain import excerpt
from twin.learning import forget
from twin.learning.answers import PastAnswer, PastAnswers
from twin.learning.writes import PastWrites, PromptWrites, Writes
from twin.prompt.terms import TermVector
from twin.sanitize.prf import Token, TokenPath
from twin.store import log_writer
from twin.store.connection import Store
from twin.store.log_writer import Row, Task


class Memory:
    """Until `start_task`, and so in a rehearsal, it only recalls."""

    def __init__(self, store: Store, workspace: str) -> None:
        self.task = Task()
        self.rows: list[Row] = []
        self.answers = 0
        self._store = store
        self._workspace = workspace
        self._lessons = PastAnswers(store, workspace)
        self._episodes = PastWrites(store, workspace)
        self._home: TokenPath = ()
        self.episode: int | None = None
        """The record of what the latest prompt wrote."""

    @property
    def keeps(self) -> bool:
        return self.task.id != log_writer.NO_TASK

    def start_task(self, text: str, home: TokenPath, rehearsal: bool) -> None:
        self._home = home
        self.task = (
            Task(text=text) if rehearsal else log_writer.start_task(self._store, self._workspace, text)
        )

    def extend_task(self, text: str) -> None:
        self.task = self.task._replace(text=f"{self.task.text}\n{text}".strip("\n"))
        if self.keeps:
            log_writer.save_text(self._store, self.task)

    def end_task(self) -> None:
        if self.keeps:
            forget.compact(self._store, self._workspace, self._home)
        self.task, self.episode = Task(), None

    def start_episode(self, prompt: str, gist: TermVector, words: frozenset[Token]) -> None:
        if self.keeps:
            self.episode = self._episodes.start(self._home, self.task.id, excerpt(prompt), gist, words)

    def unwritten(self, writes: Writes) -> Callable[[Store], None] | None:
        """A job that any thread can do, with its own connection."""
        (rows, self.rows), (answers, self.answers) = (self.rows, []), (self.answers, 0)
        task, episode = self.task.id, self.episode

        def job(store: Store) -> None:
            with store.writing():
                log_writer.write_rows(store, self._workspace, task, rows, answers)
                forget.trim_log(store, len(rows))
                if writes and episode:
                    PastWrites(store, self._workspace).add_writes(episode, writes)

        return job if self.keeps and (rows or answers) else None

    def write(self, job: Callable[[Store], None] | None) -> None:
        if job:
            job(self._store)

    def add_writes(self, episode: int, writes: Writes) -> None:
        """For writes that became evidence only after their prompt had ended."""
        self._episodes.add_writes(episode, writes)

    def teach(self, lesson: PastAnswer) -> None:
        if self.keeps:
            self._lessons.add(lesson)

    def lessons(self) -> list[PastAnswer]:
        return self._lessons.recent()

    def episodes(self) -> list[PromptWrites]:
        return self._episodes.recent(self._home, before=self.episode)

    def fences(self) -> frozenset[str]:
        """Repositories whose .git an agent removed. Each stays an area of its own."""
        return frozenset(os.fsdecode(path) for (path,) in self._store.sql.execute("SELECT path FROM fences"))

    def add_fence(self, folder: str) -> None:
        with self._store.writing() as sql:
            sql.execute("INSERT OR IGNORE INTO fences VALUES (?)", (os.fsencode(folder),))
