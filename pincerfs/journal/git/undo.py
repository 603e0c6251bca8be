"""Undoing a prompt in one repository: its refs, its stash and each worktree's index, said in git's words."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from pincerfs.git.run import GitFailed
from pincerfs.journal.git import files, reflogs
from pincerfs.journal.git.files import STASH, STASH_LOG
from pincerfs.journal.git.index import IndexUndo, index_bytes
from pincerfs.journal.git.objects import History
from pincerfs.journal.git.ref_plan import BUSY, RefPlan
from pincerfs.journal.git.repositories import GitDirectory, GitFiles
from pincerfs.journal.git.wording import GitResult, taking_back
from pincerfs.journal.git.writing import GitWriter
from pincerfs.journal.hooks import Unsaved
from pincerfs.journal.undo.net_effect import Name, NetEffect
from pincerfs.journal.undo.plan import GITS_OWN
from pincerfs.journal.undo.steps import reason_of


class RepositoryUndo:
    def __init__(self, tree: NetEffect, sorted_files: GitFiles, members: Sequence[GitDirectory], redo: bool):
        """`members` are the directories of one history. A `redo` may leave any commit with no ref."""
        self._tree, self._files, self._members = tree, sorted_files, members
        self._own = None if redo else tree.new_objects
        self._lacks_objects = any(not name.now for each in members for name in each.of_kind("object"))
        self._plan(check_objects=not self._lacks_objects)

    def _plan(self, check_objects: bool) -> None:
        self._paths = {each.name: self._tree.path(each.name) or each.path for each in self._members}
        self._shared = shared = files.shared_dir(self._paths[self._members[0].name])
        self._history = History(shared)
        steps = {path: self._tree.ref_steps.get(name, []) for name, path in self._paths.items()}
        self._stash_steps = steps.get(shared, [])
        worktrees = [each for each in files.worktree_dirs(shared) if each not in self._files.going]
        self._busy = set(filter(self._files.is_busy, worktrees))
        self._refs = RefPlan(shared, steps, worktrees, self._busy)
        try:
            if check_objects:
                self._refs.check_objects(self._history, self._own)
        except GitFailed as error:
            for move in self._refs.going():
                move.stays = str(error)

    def left_alone(self) -> dict[Name, str]:
        """The files of a merge or a rebase make sense only on the commit that they were written for."""
        names: list[Name] = []
        for each in self._members:
            steps, head = self._tree.index_steps.get(each.name), self._refs.head(each.path)
            moved_on = bool(steps and steps[0].head != head)
            held_back = self._refs.is_held_back(each.path)
            names += (name for name in each.of_kind("operation") if held_back or (moved_on and name.was))
        return dict.fromkeys(names, GITS_OWN)

    def run(self, writer: GitWriter | None) -> list[GitResult]:
        """After the plain files are back. With no writer it only says what it would do."""
        if writer and (self._lacks_objects or any(self._tree.path(n) != p for n, p in self._paths.items())):
            self._plan(check_objects=True)
        logs = list(self._old_logs()) if writer else []
        results = {move: taking_back(move) for move in self._refs.moves}
        # HEAD leaves a branch before that goes. A name may be free only once another has gone.
        going = sorted(self._refs.going(), key=lambda move: (not move.back, move.ref == "HEAD"))
        for moves in (going, (move for move in going if move.stays)):
            for move in moves if writer else ():
                assert writer
                step = partial(writer.set_ref, move.git_dir, move.ref, move.left, move.back)
                move.stays = ""
                results[move] = _attempted(taking_back(move), step)
                move.stays = results[move].reason
        for git_dir, ref, old in logs:
            assert writer
            with suppress(OSError, Unsaved, GitFailed):
                self._restore_log(writer, git_dir, ref, old)
        indexes = (self._index(writer, name, git_dir) for name, git_dir in self._paths.items())
        return [*results.values(), *filter(None, (self._stash(writer), *indexes))]

    def _old_logs(self) -> Iterator[tuple[str, str, str]]:
        """The text of each ref's log that the prompt erased, replaced or renamed."""
        for each in self._members:
            for name in each.of_kind("log"):
                before = self._tree.path(name, before=True)
                if before and not name.file.is_folder and name.was != name.now:
                    ref = before.removeprefix(f"{self._tree.path(each.name, before=True)}/logs/")
                    text = files.read_text(name.file.blob or self._tree.path(name) or "")
                    yield self._paths[each.name], ref, text

    def _restore_log(self, writer: GitWriter, git_dir: str, ref: str, old: str) -> None:
        if ref != STASH and files.value_of(git_dir, ref):
            now = files.read_text(path := f"{git_dir}/logs/{ref}")
            if (merged := reflogs.with_lost_lines(old, now, self._history.present)) != now:
                writer.set_text(path, now, merged)

    def _stash(self, writer: GitWriter | None) -> GitResult | None:
        shared = self._shared
        now = files.read_text(f"{shared}/{STASH_LOG}")

        def is_whole(commit: str) -> bool:
            pending = self._lacks_objects and not writer
            return pending or self._history.is_whole([commit], files.all_refs(shared).values())

        log = reflogs.stash_taken_back(self._stash_steps, now, is_whole)
        if log == now:
            return None
        old, new = reflogs.commits_in(now), reflogs.commits_in(log)
        words = [f"drop {commit[:7]}" for commit in old if commit not in new]
        words += [f"bring back {commit[:7]}" for commit in new if commit not in old]
        result = GitResult(f"{shared}/{STASH}", "changed", f"stash: {', '.join(words)}")

        def write(writer: GitWriter) -> None:
            writer.set_text(f"{shared}/{STASH_LOG}", now, log)
            top = files.value_of(shared, STASH)
            # A stash whose log has expired is a bare ref.
            bare = next((step.old for step in self._stash_steps if step.ref == STASH), top)
            listed = any(bare in step.old for step in self._stash_steps if step.ref == STASH_LOG)
            kept = bare if files.is_object_id(bare) and (bare == top or not listed) and is_whole(bare) else ""
            writer.set_ref(shared, STASH, top, new[-1] if new else kept)

        return _attempted(result, partial(write, writer)) if writer else result

    def _index(self, writer: GitWriter | None, name: Name, git_dir: str) -> GitResult | None:
        if not (steps := self._tree.index_steps.get(name)):
            return None
        result = GitResult(f"{git_dir}/index", "changed", "index: as it was")
        try:
            undo = IndexUndo(History(git_dir), git_dir, steps, self._refs.head(git_dir))
            if not undo.changes:
                return None
            if git_dir in self._busy:
                return result._replace(words="index", result="skipped", reason=BUSY)
            number = len(undo.changes)
            result = result._replace(words=f"index: reset {number:,} {'path' if number == 1 else 'paths'}")
            before, content = undo.before, undo.result() if writer else b""
        except (GitFailed, OSError) as error:
            # What the prompt wrote is no index at all.
            before, content = index_bytes(git_dir), _saved(steps[0].old)
            if before == content:
                return None
            if before != _saved(steps[-1].new) or not content:
                return result._replace(words="index", result="failed", reason=str(error))
        return _attempted(result, partial(writer.set_index, git_dir, before, content)) if writer else result


def _saved(blob: str) -> bytes:
    with suppress(OSError), open(blob, "rb") as file:
        return file.read()
    return b""


def _attempted(result: GitResult, step: Callable[[], None]) -> GitResult:
    try:
        step()
    except (OSError, Unsaved) as error:
        return result._replace(result="failed", reason=reason_of(error))
    return result
