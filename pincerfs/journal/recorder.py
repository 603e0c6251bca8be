"""A mount's journal: it follows the task and its prompts, and gives each prompt a log of its own."""

import os
import stat
import threading
import time
from contextlib import suppress
from pathlib import Path

import trio

from pincerfs.journal import format
from pincerfs.journal.digests import DigestWriter
from pincerfs.journal.hooks import ChangeHooks
from pincerfs.journal.pruning import Pruner, sentences
from pincerfs.journal.saving import FileKeeper
from pincerfs.journal.storage import JournalStore, new_name
from pincerfs.journal.writer import LogWriter

_STEP_SECONDS = 2


class Journal(ChangeHooks):
    def __init__(self, state: Path, workspace: str, days: float, limit_bytes: int) -> None:
        self._store, self._workspace = JournalStore(state), workspace
        self._pruner = Pruner(self._store, workspace, days, limit_bytes)
        self._task, self._prompt = 0, 1
        self._finished: list[LogWriter] = []
        self._handed_over: dict[str, int] = {}
        self._marked: set[str] = set()
        self._summarized: tuple[object, dict[str, list[str]]] = (), {}
        super().__init__(self._store.new_log(workspace, id="0.1"), FileKeeper(self._pruner))

    def _write_to(self, log: LogWriter) -> None:
        super()._write_to(log)
        self._digests = DigestWriter(log.folder, self._workspace)

    def changed(self, path: str, status: os.stat_result | None) -> None:
        if not (status and stat.S_ISDIR(status.st_mode)):
            self._digests.note(path, status)
        elif path == self._moving:
            self._digests.moved_folder(self._moved_from, path)
        super().changed(path, status)

    @property
    def entry_name(self) -> str:
        """Stands for the present prompt, and for no other ever."""
        return self._log.folder.name

    def begin(self, task_id: int) -> None:
        self.end()
        self._task, self._prompt, self._group, self._finished = task_id, 1, new_name(), []
        self._keeper.start_task()
        self._open_log()
        self._store.hold_reserve()
        threading.Thread(target=self._pruner.tidy, args=(self._group,), daemon=True).start()

    async def next_prompt(self, first: bool = False) -> None:
        """What changes from now on belongs to the task's next prompt, which may be its `first` words."""
        if first and self._log.empty:
            return
        # A rename that has saved the file in its way must end in the same log.
        with trio.move_on_after(_STEP_SECONDS):
            while self._leaving:
                await trio.sleep(0.005)
        if self._leaving:
            return
        self._earlier |= {key: seen for key, seen in self._known.items() if key not in self._bytes_unsaved}
        last, links = self._log, self._links
        self._take_all_back()
        self._digests.take()
        self._prompt += 1
        # The new log is opened first: its lock keeps the whole task from being pruned.
        self._open_log()
        self._links = links
        self._close(last)
        if not last.empty:
            arguments = (last.folder.name,)
            threading.Thread(target=self._pruner.drop_if_pointless, args=arguments, daemon=True).start()

    def end(self) -> None:
        self._take_all_back()
        self._digests.take()
        self._close(self._log)
        self._earlier, self._filled = {}, {}
        self._write_to(self._new_log())

    def _new_log(self) -> LogWriter:
        return self._store.new_log(self._workspace, id=f"{self._task}.{self._prompt}", group=self._group)

    def _open_log(self) -> None:
        self._write_to(self._new_log())
        self._marked = set()
        # Taking space now lets the prompt be recorded after the disk has filled. Failing, hooks try again.
        with suppress(OSError):
            self._log.open()

    def _close(self, log: LogWriter) -> None:
        if not log.empty:
            self._finished.append(log)
        log.close()

    def mark(self, path: str, reason: str) -> None:
        """The change at this path went through with a doubt, so the user must see it first."""
        if path not in self._marked:
            self._marked.add(path)
            self._log.note(format.MARKED, None, f"{path}\0{reason or 'it was in doubt'}")

    def hand_over(self, folder: str) -> None:
        """Whatever appears in this new folder of the prompt's is the prompt's too, until `take_back`."""
        self._handed_over[folder] = time.time_ns()
        self._log.note(format.HANDED_OVER, None, folder)
        self._log.take_turn()

    def take_back(self, folder: str) -> None:
        """Nothing writes there behind the journal's back any more. The end of the prompt implies this."""
        if folder in self._handed_over:
            self._filled[folder] = self._handed_over.pop(folder), time.time_ns()
            self._log.note(format.TAKEN_BACK, None, f"{time.time_ns()}\0{folder}")

    def _take_all_back(self) -> None:
        for folder in list(self._handed_over):
            self.take_back(folder)

    def summary(self) -> dict[str, list[str]]:
        """The paths that this task, or the one that just ended, created, changed, deleted and marked.

        `dropped` holds sentences about tasks that the journal has let go since the last call.
        """
        from pincerfs.journal.undo.changes import summarize

        self._digests.take()  # A run on a standing mount returns before its task ends.
        logs = [log for log in (*self._finished, self._log) if not log.empty]
        # `run` asks just before the task ends, and the mount again as it does.
        if self._summarized[0] != (moment := [(log, log.last_ns) for log in logs[-1:]]):
            entries = self._store.entries([log.folder.name for log in logs])
            self._summarized = moment, summarize(entries[::-1])
        dropped, self._pruner.dropped = self._pruner.dropped, []
        return self._summarized[1] | {"dropped": sentences(dropped)}
