"""Which of a repository's refs can go back: those still where the prompt left them, if nothing is lost."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pincerfs.journal.git import files
from pincerfs.journal.git.files import STASH, STASH_LOG, SYMBOLIC
from pincerfs.journal.git.objects import History
from pincerfs.journal.git.reflogs import commits_in
from pincerfs.journal.git.watch import RefStep

MOVED_SINCE = "it has moved since"
PUSHED = "a push cannot be taken back"
PRUNED = "git has pruned what it pointed to"
ONLY_HOLDER = "no other ref holds some of your commits"
IN_THE_WAY = "another ref has part of its name"
CHECKED_OUT = "you have checked it out since"
BRANCH_MOVED = "its branch has moved since"
BUSY = "you are in the middle of a merge or a rebase"


@dataclass(eq=False)
class RefMove:
    git_dir: str
    first: RefStep
    last: RefStep
    stays: str = ""
    """Why it cannot go back."""

    @property
    def ref(self) -> str:
        return self.last.ref

    @property
    def back(self) -> str:
        return self.first.old

    @property
    def left(self) -> str:
        return self.last.new


def net_moves(git_dir: str, steps: Sequence[RefStep]) -> list[RefMove]:
    """Where the user moved a ref between two steps, only what came after counts."""
    moves: dict[str, RefMove] = {}
    for step in steps:
        move = moves.get(step.ref)
        if move and move.left == step.old:
            move.last = step
        elif step.ref not in (STASH, STASH_LOG):
            moves[step.ref] = RefMove(git_dir, step, step)
    return list(moves.values())


class RefPlan:
    def __init__(
        self,
        shared: str,
        steps: Mapping[str, Sequence[RefStep]],
        worktrees: Sequence[str],
        busy: Collection[str],
    ) -> None:
        """`steps` are by git directory. `worktrees` are the git directories that the undo will leave."""
        self._shared, self._worktrees, self._busy = shared, worktrees, busy
        self._recorded = [move for git_dir, each in steps.items() for move in net_moves(git_dir, each)]
        self._refs = files.all_refs(shared) if self._recorded else {}
        self.moves: list[RefMove] = []
        for move in self._recorded:
            now = files.value_of(move.git_dir, move.ref)
            if move.back not in (move.left, now):
                move.stays = MOVED_SINCE if now != move.left else PUSHED if _was_pushed(move) else ""
                self.moves.append(move)
        self._settle(self._clashes)

    def going(self) -> list[RefMove]:
        return [move for move in self.moves if not move.stays]

    def check_objects(self, history: History, own: Collection[str] | None) -> None:
        """`own` are the commits that may be left with no ref. None lets any."""
        tips = [move for move in self.going() if files.is_object_id(move.back)]
        known = set(self._refs.values())
        if tips and not history.is_whole([move.back for move in tips], known):
            for move in tips:
                move.stays = "" if history.is_whole([move.back], known) else PRUNED
        self._settle(self._clashes, lambda: self._losses(history, own))

    def head(self, git_dir: str) -> str:
        """The commit that will be checked out."""
        value = self._head_value(git_dir)
        moved = (move.back for move in self.going() if SYMBOLIC + move.ref == value)
        return files.resolved(git_dir, next(moved, value))

    def is_held_back(self, git_dir: str) -> bool:
        """Does this worktree's HEAD or branch stay where the prompt left it?"""
        branch = self._head_value(git_dir).removeprefix(SYMBOLIC)
        return git_dir in self._busy or any(
            move.stays and (move.ref == branch or (move.git_dir, move.ref) == (git_dir, "HEAD"))
            for move in self.moves
        )

    def _settle(self, *checks: Callable[[], Iterator[tuple[RefMove, str]]]) -> None:
        """One ref that stays can hold back another."""
        while found := next(filter(None, (list(check()) for check in checks)), None):
            for move, reason in found:
                move.stays = reason

    def _after(self) -> dict[str, str]:
        going = (move for move in self.going() if move.git_dir == self._shared and move.ref != "HEAD")
        return {ref: value for ref, value in (self._refs | {m.ref: m.back for m in going}).items() if value}

    def _head_move(self, git_dir: str) -> RefMove | None:
        return next((move for move in self.going() if (move.git_dir, move.ref) == (git_dir, "HEAD")), None)

    def _head_value(self, git_dir: str) -> str:
        move = self._head_move(git_dir)
        return move.back if move else files.value_of(git_dir, "HEAD")

    def _clashes(self) -> Iterator[tuple[RefMove, str]]:
        after = self._after()
        folders = {folder for ref in after for folder in _folders_of(ref)}
        for move in self.going():
            if move.ref == "HEAD":
                reason = BUSY if move.git_dir in self._busy else self._branches_moved(move, after)
            elif move.left:
                reason = self._in_use(move) if move.ref.startswith("refs/heads/") else ""
            else:
                reason = IN_THE_WAY * (move.ref in folders or any(f in after for f in _folders_of(move.ref)))
            if reason:
                yield move, reason

    def _branches_moved(self, head: RefMove, after: Mapping[str, str]) -> str:
        """The files go back to what they were, which suits only the commit that was checked out then."""
        recorded = {SYMBOLIC + move.ref: move for move in self._recorded}
        if head.left.startswith(SYMBOLIC):
            move = recorded.get(head.left)
            expected = (move.left, move.back) if move else (head.last.commits[1],)
            if self._refs.get(head.left.removeprefix(SYMBOLIC), "") not in expected:
                return BRANCH_MOVED
        if head.back.startswith(SYMBOLIC):
            move = recorded.get(head.back)
            if after.get(head.back.removeprefix(SYMBOLIC), "") != (
                move.back if move else head.first.commits[0]
            ):
                return f"{head.back.removeprefix(SYMBOLIC + 'refs/heads/')} has moved since"
        return ""

    def _in_use(self, move: RefMove) -> str:
        for user in files.users_of(self._shared, move.ref):
            git_dir = self._shared + user
            if git_dir in self._busy:
                return BUSY
            if git_dir in self._worktrees and user not in move.first.users and not self._head_move(git_dir):
                return CHECKED_OUT
        return ""

    def _losses(self, history: History, own: Collection[str] | None) -> Iterator[tuple[RefMove, str]]:
        going = self.going()
        if own is None or not going:
            return
        kept = {*self._after().values(), *map(self._head_value, self._worktrees)}
        kept |= {*commits_in(files.read_text(f"{self._shared}/{STASH_LOG}"))}
        # What a fetch brought is still on the remote.
        kept |= {move.left for move in going if move.ref.startswith("refs/remotes/")}
        if history.only_from([move.left for move in going], kept).difference(own):
            for move in going:
                if history.only_from([move.left], kept).difference(own):
                    yield move, ONLY_HOLDER
                    return


def _folders_of(ref: str) -> Iterator[str]:
    while "/" in ref:
        yield (ref := ref.rpartition("/")[0])


def _was_pushed(move: RefMove) -> bool:
    is_remote = move.ref.startswith("refs/remotes/")
    return is_remote and files.read_text(f"{move.git_dir}/logs/{move.ref}").endswith("\tupdate by push\n")
