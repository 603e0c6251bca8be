"""Which work in the undo journal a command means, and the words of its prompts."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress

from mountctl.client.locate import Target
from pincerfs.host.xdg import state_folder
from pincerfs.journal.pruning import DroppedTask, dropped_tasks, sentences
from pincerfs.journal.storage import JournalEntry, JournalStore
from pincerfs.journal.undo.work import JournalledWork, entries_of
from twin.errors import Problem
from twin.paths import within
from twin.store.reading import reading_store

_ID = re.compile(r"u[0-9]+|[0-9]+(\.[0-9]+)?")


class WorkspaceJournal:
    def __init__(self, place: Target) -> None:
        self._place, self._store = place, JournalStore(state_folder())
        self._all = entries = self._store.entries()
        # The workspace's own; failing those, the ones of a workspace that holds the current directory.
        self._entries = [entry for entry in entries if entry.workspace == place.workspace] or [
            entry for entry in entries if not place.named and within(place.start, entry.workspace)
        ]

    def prompts(self) -> Iterator[JournalledWork]:
        """And undos. The latest comes first."""
        return (JournalledWork(entry.id, [entry], self._all) for entry in self._entries)

    def dropped(self) -> list[DroppedTask]:
        return [each for each in dropped_tasks(self._store) if each.workspace == self._place.workspace]

    def choose(self, words: Sequence[str]) -> tuple[JournalledWork | None, list[str]]:
        """From an optional id and paths. Returns the real paths too."""
        named = bool(words and _ID.fullmatch(words[0]))
        paths = [self._real_name(word) for word in words[named:]]
        if named:
            return self._with_id(words[0]), paths
        work = next(
            (work for work in self.prompts() if (work.changes(paths) if paths else work.matters)), None
        )
        if paths and not work:
            raise Problem(f"no prompt changed {', '.join(words)}; `mountctl diff --list` has the ids")
        return work, paths

    def _with_id(self, wanted: str) -> JournalledWork:
        if entries := entries_of(wanted, self._entries):
            return JournalledWork(wanted, entries, self._all)
        for each in self.dropped():
            if each.task == wanted.partition(".")[0]:
                raise Problem(*sentences([each]))
        kind = "prompt" if "." in wanted else "task"
        raise Problem(
            f"the journal of {self._place.workspace} has no {kind} {wanted}; see `mountctl diff --list`"
        )

    def _real_name(self, typed: str) -> str:
        """Links inside the workspace are not followed: the agent may have made them."""
        place = self._place
        literal = os.path.normpath(os.path.join(place.start, typed))
        if typed and within(literal, place.workspace):
            return literal
        folder, name = os.path.split(literal)
        return os.path.join(place.path(folder), name) if os.path.islink(literal) else place.path(typed)


def words_of(entries: Sequence[JournalEntry]) -> list[str]:
    """What the user typed for each. A store that is gone or damaged has forgotten that."""
    words = [entry.command or (entry.undoes and f"undo of {entry.undoes}") for entry in entries]
    with suppress(sqlite3.Error, Problem), reading_store(state_folder()) as sql:
        for index, entry in enumerate(entries):
            if not words[index]:
                with suppress(sqlite3.OperationalError):
                    words[index] = "".join(text for (text,) in sql.execute(*_query(entry)))
    return words


def _query(entry: JournalEntry) -> tuple[str, tuple[object, ...]]:
    if entry.id == entry.task:  # The first format has one log for a task.
        return "SELECT text FROM tasks WHERE id = ? AND time <= ?", (entry.task, entry.last_ns / 1e9)
    return "SELECT text FROM prompt_words WHERE task = ? AND entry = ?", (entry.task, entry.name)
