"""Puts the twin, git and the journal behind one gate. A mount and a dry run are wired alike."""

import logging
from collections.abc import Callable

import trio

from pincerfs.approval.questions import QuestionQueue
from pincerfs.config.settings import Settings
from pincerfs.gate.gate import Gate
from pincerfs.gate.provenance import Provenance
from pincerfs.git.dirs import history_of, is_packed, outside_git_dirs
from pincerfs.git.history.gate import HistoryGate
from pincerfs.git.tracking import Snapshot, snapshot
from pincerfs.host.xdg import cache_folder, private_folders
from pincerfs.journal.recorder import Journal
from pincerfs.open_twin import open_twin
from twin.store.connection import Store
from twin.votes.content.vote import ContentVote

log = logging.getLogger("pincerfs")


class GitFacts:
    """What the gate asks about git."""

    def __init__(self, workspace: str, history: HistoryGate) -> None:
        self.history = history
        self._workspace = workspace
        self._snapshot: Snapshot | None = None
        self._taking = trio.Lock()

    def start_task(self) -> None:
        self._snapshot = None

    async def look_ahead(self, start: str | None) -> None:
        """Before the agent can edit the index or delete history. A failure is met again when it matters."""
        try:
            await self.tracking()
            if start:
                await self.history.question(start)
        except Exception:
            log.exception("git could not be inspected")

    async def tracking(self) -> Snapshot:
        if self._snapshot is None:
            async with self._taking:
                if self._snapshot is None:
                    self._snapshot = await trio.to_thread.run_sync(
                        snapshot, self._workspace, abandon_on_cancel=True
                    )
        return self._snapshot

    def holds_history(self, path: str) -> bool:
        return history_of(path) is not None

    def is_packed(self, path: str) -> bool:
        return is_packed(path)

    async def history_objection(self, places: tuple[str, ...], ctime_ns: int) -> str:
        return await self.history.objection(places[0], ctime_ns, places[1:])

    async def opened_with_history(self, path: str) -> bool:
        return await self.history.opens(path, await self.tracking())


class GateParts:
    def __init__(
        self,
        store: Store,
        workspace: str,
        settings: Settings,
        questions: QuestionQueue,
        on_activity: Callable[[], None],
    ) -> None:
        self.annexes = outside_git_dirs(workspace)
        self.content = ContentVote(cache_folder())
        provenance = Provenance(store)
        self.twin = open_twin(store, workspace, settings, provenance, self.content, self.annexes)
        self.git = GitFacts(workspace, HistoryGate(self.twin, store, self.content))
        self.gate = Gate(
            workspace,
            self.annexes,
            frozenset(map(str, private_folders())),
            twin=self.twin,
            content=self.content,
            questions=questions,
            provenance=provenance,
            journal=Journal(store.folder, workspace, settings.undo_days, int(settings.undo_limit_mb * 2**20)),
            git=self.git,
            twin_reads_bytes=settings.model != "embedded",
            on_activity=on_activity,
        )
