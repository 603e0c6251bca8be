"""Nothing is changed before the journal holds it, or the user has agreed to go without."""

from collections.abc import Callable
from itertools import takewhile

from pincerfs.approval.authorizer import Authorizer
from pincerfs.gate.requests import Git
from pincerfs.git.other_worktrees import OtherWorktrees
from pincerfs.journal.hooks import Unsaved
from pincerfs.journal.recorder import Journal
from twin.modes import Mode
from twin.paths import lineage
from twin.request import Request


class SaveBeforeChange:
    def __init__(
        self, journal: Journal, authorizer: Authorizer, git: Git, serves: Callable[[str], bool]
    ) -> None:
        self.other_worktrees = OtherWorktrees(authorizer, serves)
        self._git = git
        self._journal = journal
        self._authorizer = authorizer
        self.check: Callable[[str], None] = lambda path: None
        """Raises if the file may not be changed in place just now."""

    async def changing(self, path: str, fd: int, data: bool, pid: int) -> None:
        await self._git.changing(path)
        self.check(path)
        self.other_worktrees.before_change(path, Mode.WRITE, pid)
        try:
            await self._journal.changing(path, fd, data)
        except Unsaved as unsaved:
            await self._confirm(Mode.WRITE, path, unsaved, pid)
            await self._journal.changing(path, fd, data, anyway=True)

    async def removing(self, path: str, folder_fd: int, name: str, pid: int) -> None:
        await self._git.removing(path, pid)
        self.other_worktrees.before_change(path, Mode.DELETE, pid)
        try:
            await self._journal.removing(path, folder_fd, name)
        except Unsaved as unsaved:
            await self._confirm(Mode.DELETE, path, unsaved, pid)
            await self._journal.removing(path, folder_fd, name, anyway=True)

    async def moving(self, old: str, new: str, exchange: bool, pid: int) -> None:
        await self._git.moving(old, new)
        self.other_worktrees.before_change(old, Mode.DELETE, pid)
        self.other_worktrees.before_change(new, Mode.WRITE, pid, old)
        try:
            self._journal.moving(old, new, exchange)
        except Unsaved as unsaved:
            await self._confirm(Mode.DELETE, old, unsaved, pid)
            self._journal.moving(old, new, exchange, anyway=True)

    async def _confirm(self, mode: Mode, path: str, unsaved: Unsaved, pid: int) -> None:
        rule = self._authorizer.twin.ruling(path, mode)
        # As for a secret, the user's own rule on the very file settles the doubt.
        if rule and (rule.effect, rule.path, rule.answered) == ("allow", path, False):
            return
        request = Request(mode, path, program=self._authorizer.callers[pid].program)
        # One question covers a folder of build output. Any other file is a question of its own.
        ignored = takewhile((await self._git.tracking()).disposable, lineage(path))
        scope = path if "/.git/" in path else min(ignored, key=len, default=path)
        await self._authorizer.confirm(request, scope, f"this could not be undone: {unsaved}", pid)
