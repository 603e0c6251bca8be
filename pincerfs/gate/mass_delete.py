"""Deletes that are granted one by one, but together destroy what git could not bring back."""

from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import Refused
from pincerfs.gate.requests import Git
from pincerfs.host import disk
from twin.modes import Mode
from twin.paths import parent
from twin.request import Request

MOST_UNTRACKED_DELETES = 50


class MassDeletes:
    def __init__(self, authorizer: Authorizer, git: Git, workspace: str) -> None:
        self._authorizer = authorizer
        self._git = git
        self._workspace = workspace
        self._untracked = 0
        self._stopped: set[int] = set()

    def end_task(self) -> None:
        self._stopped.clear()
        self._untracked = 0

    def refuse_if_stopped(self, request: Request, pid: int) -> None:
        if pid in self._stopped and not request.own:
            self._authorizer.conclude(request, Outcome(False, "twin", "this program's deletes were stopped"))

    async def spare_repository(self, request: Request, pid: int) -> None:
        path, folder = request.path, request.kind == "folder"
        if not request.own and path.endswith(("/.git/HEAD", "/.git") if folder else "/.git/HEAD"):
            head = f"{path}/HEAD" if folder else path
            rule = self._authorizer.twin.ruling(head, Mode.DELETE)
            if (rule is None or rule.path != head) and disk.status_if_present(head):
                await self._confirm(request, head, "this would destroy a git repository", pid, head)

    async def count(self, request: Request, pid: int) -> None:
        if request.own or request.kind == "folder" or request.disposable:
            return
        tracking, places = await self._git.tracking(), (request.path, *request.origins)
        if any(map(tracking.tracked, places)) or not any(map(tracking.precious, places)):
            return
        if self._authorizer.twin.ruling(request.path, Mode.DELETE) is None:
            self._untracked += 1
            if self._untracked > MOST_UNTRACKED_DELETES:
                reason = (
                    f"this task is deleting more than {MOST_UNTRACKED_DELETES} files that git does not hold"
                )
                await self._confirm(request, self._workspace, reason, pid, parent(request.path))

    async def _confirm(self, request: Request, scope: str, reason: str, pid: int, settled_by: str) -> None:
        try:
            await self._authorizer.confirm(request, scope, reason, pid, settled_by)
        except Refused:
            self._stopped.add(pid)  # `rm -rf` would otherwise go on with everything else.
            raise
