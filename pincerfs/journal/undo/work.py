"""One prompt, or one whole task, as `mountctl diff` and `undo` see it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from pincerfs.journal.format import fingerprint
from pincerfs.journal.git.files import shared_dir
from pincerfs.journal.git.repositories import GitDirectory, GitFiles
from pincerfs.journal.git.wording import GitResult
from pincerfs.journal.git.writing import GitWriter
from pincerfs.journal.storage import JournalEntry, JournalStore, next_users_id
from pincerfs.journal.undo.changes import Change, changes_in, matters
from pincerfs.journal.undo.compare import DiskComparison
from pincerfs.journal.undo.databases import WRITTEN_SINCE, databases_to_leave
from pincerfs.journal.undo.net_effect import Name
from pincerfs.journal.undo.plan import (
    CHANGED_DURING,
    CHANGED_SINCE,
    FOLDER_GONE,
    GITS_OWN,
    GONE_SINCE,
    PLACE_TAKEN,
    UndoPlan,
)
from pincerfs.journal.undo.replay import replay
from pincerfs.journal.undo.restore import OnMove, Restoration
from pincerfs.journal.user_edits import journalled
from twin.errors import Problem
from twin.paths import within

if TYPE_CHECKING:
    from pincerfs.journal.git.ref_plan import RefMove
    from pincerfs.journal.git.undo import RepositoryUndo

PARTLY = "back to your own version from during the task; --force goes back to its start"
_FORCEABLE = (CHANGED_SINCE, CHANGED_DURING, GONE_SINCE, PLACE_TAKEN, FOLDER_GONE, WRITTEN_SINCE)


class UndoResult(NamedTuple):
    change: Change
    result: str
    """undone, skipped or failed"""
    reason: str


class UndoReport(NamedTuple):
    files: list[UndoResult]
    git: list[GitResult]
    id: str = ""
    """Under which this undo can itself be undone."""

    @property
    def force_would_help(self) -> bool:
        return any(each.result == "skipped" and each.reason in _FORCEABLE for each in self.files)

    @property
    def results(self) -> Counter[str]:
        return Counter([*(each.result for each in self.files), *(each.result for each in self.git)])


def entries_of(wanted: str, entries: Sequence[JournalEntry]) -> list[JournalEntry]:
    """What an id stands for, oldest first. A task is its prompts, with the undos that went between them."""
    latest = next((entry for entry in entries if wanted in (entry.id, entry.task)), None)
    prompts = [entry for entry in entries if latest and entry.group == latest.group and not entry.is_empty]
    if not latest or latest.id == wanted or len(prompts) < 2:
        return [latest] if latest else []
    chosen: list[JournalEntry] = []
    ids = {wanted}
    for entry in reversed(entries):
        of_the_whole = entry.undoes == wanted and entry.order > latest.order
        is_prompt = entry.group == latest.group and not entry.is_empty
        if is_prompt or (chosen and entry.undoes in ids and not of_the_whole):
            chosen.append(entry)
            ids.add(entry.id)
    return chosen


class JournalledWork:
    def __init__(self, wanted: str, entries: Sequence[JournalEntry], whole: Sequence[JournalEntry]) -> None:
        """`entries` are those that the id `wanted` stands for, out of the `whole` journal."""
        self.id = entries[0].id if len(entries) == 1 else wanted
        self._store = JournalStore(whole[0].journal.parent)
        self._load(entries, whole)

    def _load(self, entries: Sequence[JournalEntry], whole: Sequence[JournalEntry]) -> None:
        self.entries, self.entry, self._all = entries, entries[-1], whole
        ours = (each for each in reversed(whole) if each.workspace == self.entry.workspace)
        self._later = [each for each in ours if each.order > self.entry.order]
        self._tree = replay(self.entries, self._later)
        self._changes = changes_in(self._tree)
        self._planned = False

    def changes(self, paths: Sequence[str] = ()) -> list[Change]:
        return [
            change
            for change in self._changes
            if not paths or any(within(change.path, path) or within(change.old_path, path) for path in paths)
        ]

    def ref_moves(self) -> "list[RefMove]":
        if not self._tree.ref_steps:
            return []
        from pincerfs.journal.git.ref_plan import net_moves

        steps = self._tree.ref_steps.items()
        moves = (move for name, each in steps for move in net_moves(self._tree.path(name) or "", each))
        return [move for move in moves if move.git_dir and move.back != move.left]

    @property
    def matters(self) -> bool:
        return matters(self._tree)

    def preview(self, paths: Sequence[str], force: bool) -> UndoReport:
        self._refresh()
        plan = self._plan(paths, force, {})
        git = [result for repository in self._repositories for result in repository.run(None)]
        return UndoReport(self._outcomes(plan, paths, {}), git)

    def undo(self, paths: Sequence[str], force: bool, on_move: OnMove = lambda *_: None) -> UndoReport:
        self._refresh()
        workspace, undo_id = self.entry.workspace, next_users_id(self._all)
        with ExitStack() as stack:
            # One lock keeps the whole task from being pruned.
            for entry in self.entries:
                with suppress(FileNotFoundError):
                    stack.enter_context(entry.locked())
                    break
            edits = stack.enter_context(journalled(self._store, workspace, force, id=undo_id, undoes=self.id))
            restoration = Restoration(self._tree, edits, on_move)
            plan = restoration.run(workspace, lambda modes: self._plan(paths, force, modes))
            writer = GitWriter(edits, f"mountctl undo {self.id}")
            git = [result for repository in self._repositories for result in repository.run(writer)]
        return UndoReport(self._outcomes(plan, paths, restoration.failed), git, undo_id)

    def _refresh(self) -> None:
        """A plan rearranges the tree, and a task that is still running may have gone on since."""
        if self._planned:
            whole = self._store.entries()
            entries = entries_of(self.id, [each for each in whole if each.workspace == self.entry.workspace])
            if not entries:
                raise Problem(f"{self.id} has just been dropped from the journal")
            self._load(entries, whole)
        self._planned = True

    def _plan(self, paths: Sequence[str], force: bool, modes: Mapping[Name, int]) -> UndoPlan:
        survey = DiskComparison(self._tree, self.entry, self._later)
        git_files = GitFiles(self._tree, survey, paths)
        self._repositories = list(self._in_repositories(git_files))
        left_alone = databases_to_leave(self._tree, survey, force) | git_files.left_alone
        for repository in self._repositories:
            left_alone |= repository.left_alone()
        return UndoPlan(self._tree, survey, paths, force, modes, left_alone)

    def _in_repositories(self, git_files: GitFiles) -> "Iterator[RepositoryUndo]":
        members: dict[str, list[GitDirectory]] = {}
        for each in git_files.by_meaning:
            members.setdefault(shared_dir(each.path), []).append(each)
        for directories in members.values():
            from pincerfs.journal.git.undo import RepositoryUndo

            yield RepositoryUndo(self._tree, git_files, directories, redo=self.id.startswith("u"))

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
            elif skipped not in ("", GITS_OWN) and change in chosen:
                outcomes.append(UndoResult(change, "skipped", skipped))
        return outcomes


def _differ(names: list[Name]) -> bool:
    firsts = (name.file.first for name in names if not name.file.created)
    return len({fingerprint(first) for first in firsts if first}) > 1
