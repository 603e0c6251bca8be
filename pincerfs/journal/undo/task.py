"""One task in the journal, as `mountctl diff` and `undo` see it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import trio

from pincerfs.journal.format import fingerprint
from pincerfs.journal.recorder import Journal
from pincerfs.journal.storage import JournalStore, TaskJournal
from pincerfs.journal.undo.changes import Change, changes_in, is_housekeeping
from pincerfs.journal.undo.compare import DiskComparison
from pincerfs.journal.undo.net_effect import Name
from pincerfs.journal.undo.plan import CHANGED_DURING, UndoPlan
from pincerfs.journal.undo.replay import replay
from pincerfs.journal.undo.restore import OnMove, Restoration
from pincerfs.journal.undo.steps import Edits
from twin.paths import within

PARTLY = "back to your own version from during the task; --force goes back to its start"


class UndoResult(NamedTuple):
    change: Change
    result: str
    """undone, skipped or failed"""
    reason: str


class JournalledTask:
    def __init__(self, entry: TaskJournal) -> None:
        self._state, self.entry = entry.folder.parents[1], entry
        self._shelf = JournalStore(self._state)
        self._load()

    def _load(self) -> None:
        self._tree = replay(self.entry.folder)
        self._changes = changes_in(self._tree)
        self._planned = False

    def changes(self, paths: Sequence[str] = ()) -> list[Change]:
        return [
            change
            for change in self._changes
            if not paths or any(within(change.path, path) or within(change.old_path, path) for path in paths)
        ]

    @property
    def matters(self) -> bool:
        return not is_housekeeping(self._changes)

    def preview(self, paths: Sequence[str], force: bool) -> list[UndoResult]:
        survey = self._survey()
        return self._outcomes(UndoPlan(self._tree, survey, paths, force, {}), paths, {})

    def undo(
        self, paths: Sequence[str], force: bool, on_move: OnMove = lambda *_: None
    ) -> tuple[str, list[UndoResult]]:
        """Also returns the id under which this undo can itself be undone."""
        numbers = (int(entry.id[1:]) for entry in self._shelf.entries() if entry.undoes)
        undo_id = f"u{max(numbers, default=0) + 1}"
        journal = Journal(self._state, self.entry.workspace, 0, 0)
        with self.entry.locked():
            survey = self._survey()
            journal.begin_undo(undo_id, self.entry.id)
            edits = Edits(journal, force)
            restoration = Restoration(self._tree, edits, on_move)
            try:
                plan = trio.run(restoration.run, survey, self.entry.workspace, paths, force)
            finally:
                journal.end()
        for entry in self._shelf.entries():
            if entry.id == undo_id:
                entry.note_remade(edits.remade)
        return undo_id, self._outcomes(plan, paths, restoration.failed)

    def _survey(self) -> DiskComparison:
        entries = [entry for entry in self._shelf.entries() if entry.workspace == self.entry.workspace]
        latest = next((entry for entry in entries if entry.folder == self.entry.folder), self.entry)
        # A plan rearranges the tree, and a task that is still running may have gone on.
        if self._planned or latest != self.entry:
            self.entry = latest
            self._load()
        self._planned = True
        return DiskComparison(
            self._tree, latest, [entry for entry in reversed(entries) if entry.last_ns > latest.last_ns]
        )

    def _outcomes(self, plan: UndoPlan, paths: Sequence[str], failed: Mapping[Name, str]) -> list[UndoResult]:
        """What is already as it was has no outcome."""
        chosen, outcomes = set(self.changes(paths)), []
        for change in self._changes:
            names = [name for name in (change.new, change.old, *change.between) if name]
            done = any(name in plan.moves or name in plan.edits for name in names)
            skipped = next((plan.skipped[name] for name in names if name in plan.skipped), "")
            if reason := next((failed[name] for name in names if name in failed), ""):
                outcomes.append(UndoResult(change, "failed", reason))
            elif done and skipped in ("", CHANGED_DURING):
                outcomes.append(UndoResult(change, "undone", PARTLY if skipped and _differ(names) else ""))
            elif skipped and change in chosen:
                outcomes.append(UndoResult(change, "skipped", skipped))
        return outcomes


def _differ(names: list[Name]) -> bool:
    firsts = (name.file.first for name in names if not name.file.created)
    return len({fingerprint(first) for first in firsts if first}) > 1
