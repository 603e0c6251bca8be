"""What one twin keeps in the store and recalls from it: its task, the log, lessons and access patterns."""

import os

from twin import forget, recorder
from twin.episodes import Episode, Episodes, Writes
from twin.gist import Gist
from twin.lessons import Lesson, Lessons
from twin.prf import Token, TokenPath
from twin.recorder import Row, Task
from twin.store import Store
from twin.wording import excerpt


class Memory:
    """Until `start_task`, and so in a rehearsal, it only recalls."""

    def __init__(self, store: Store, workspace: str) -> None:
        self.task = Task()
        self.rows: list[Row] = []
        self.answers = 0
        self._store = store
        self._workspace = workspace
        self._lessons = Lessons(store, workspace)
        self._episodes = Episodes(store, workspace)
        self._home: TokenPath = ()
        self._episode: int | None = None

    @property
    def keeps(self) -> bool:
        return self.task.id != recorder.NO_TASK

    def start_task(self, text: str, home: TokenPath, rehearsal: bool) -> None:
        self._home = home
        self.task = Task(text=text) if rehearsal else recorder.start_task(self._store, self._workspace, text)

    def extend_task(self, text: str) -> None:
        self.task = self.task._replace(text=f"{self.task.text}\n{text}".strip("\n"))
        if self.keeps:
            recorder.save_text(self._store, self.task)

    def end_task(self) -> None:
        if self.keeps:
            forget.compact(self._store, self._workspace, self._home)
        self.task, self._episode = Task(), None

    def start_episode(self, prompt: str, gist: Gist, words: frozenset[Token]) -> None:
        if self.keeps:
            self._episode = self._episodes.start(self._home, self.task.id, excerpt(prompt), gist, words)

    def flush(self, writes: Writes) -> None:
        rows, self.rows = self.rows, []
        if not self.keeps or not (rows or self.answers):
            return
        with self._store.writing():
            recorder.write_rows(self._store, self._workspace, self.task.id, rows, self.answers)
            forget.trim_log(self._store, len(rows))
            if writes and self._episode:
                self._episodes.add_writes(self._episode, writes)
        self.answers = 0

    def teach(self, lesson: Lesson) -> None:
        if self.keeps:
            self._lessons.add(lesson)

    def lessons(self) -> list[Lesson]:
        return self._lessons.recent()

    def episodes(self) -> list[Episode]:
        return self._episodes.recent(self._home, before=self._episode)

    def fences(self) -> frozenset[str]:
        """Repositories whose .git an agent removed. Each stays an area of its own."""
        return frozenset(os.fsdecode(path) for (path,) in self._store.sql.execute("SELECT path FROM fences"))

    def add_fence(self, folder: str) -> None:
        with self._store.writing() as sql:
            sql.execute("INSERT OR IGNORE INTO fences VALUES (?)", (os.fsencode(folder),))
