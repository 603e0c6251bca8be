"""Deletes that are granted one by one, but together destroy what git could not bring back."""

import os

from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import Refused
from pincerfs.gate.requests import Git, RequestBuilder
from pincerfs.git.other_worktrees import named_work_tree, points_here
from pincerfs.host import disk
from pincerfs.journal.git.files import is_git_dir
from pincerfs.journal.git.kinds import kind_of
from twin.modes import Mode
from twin.paths import lineage, parent
from twin.request import Request

MOST_UNTRACKED_DELETES = 50
_NEEDED = ("config", "index", "shallow", "gitdir", "commondir", "info/exclude", "objects/info/alternates")


class MassDeletes:
    def __init__(self, authorizer: Authorizer, facts: RequestBuilder, git: Git, workspace: str) -> None:
        self._authorizer = authorizer
        self._facts = facts
        self._git = git
        self._workspace = workspace
        self._untracked = 0
        self._stopped: dict[int, str] = {}

    def end_task(self) -> None:
        self._stopped.clear()
        self._untracked = 0

    def refuse_if_stopped(self, request: Request, pid: int) -> None:
        if pid in self._stopped and not request.own:
            self._authorizer.conclude(
                request,
                Outcome(False, "twin", f"this program's deletes were stopped, as {self._stopped[pid]}"),
            )

    async def spare_repository(self, request: Request, pid: int) -> None:
        """Stop at the first file that the repository needs, in whatever order a program meets them."""
        path = request.path
        top, found, inner = f"{path}/".partition("/.git/")
        if not found:
            return
        head, inner = f"{top}/.git/HEAD", inner.rstrip("/")
        if inner not in ("", "HEAD") and (
            _keeps_house(request) or not _is_needed(f"{top}/.git", inner, request)
        ):
            return
        status = disk.status_if_present(head)
        if status is None or self._facts.own(status) or self._authorizer.twin.areas.is_dependency(top):
            return
        rules = (self._authorizer.twin.ruling(each, Mode.DELETE) for each in (head, path))
        if not any(rule and rule.path in (head, path) for rule in rules):
            await self._confirm(
                request._replace(path=head), head, "this would destroy a git repository", pid, head
            )

    async def count(self, request: Request, pid: int) -> None:
        if request.own or request.kind == "folder" or request.disposable:
            return
        tracking, places = await self._git.tracking(), (request.path, *request.origins)
        # A name that the agent gave it, as in `mv .venv .venv.old`, makes it worth no more.
        if any(map(tracking.tracked, places)) or not any(map(tracking.precious, request.origins or places)):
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
            self._stopped[pid] = reason  # `rm -rf` would otherwise go on with everything else.
            raise


def _keeps_house(request: Request) -> bool:
    """git removes only what it no longer needs. A library that acts like git takes its locks."""
    is_git = request.program in ("git", "jj") or request.program.startswith("git-")
    return is_git or os.path.lexists(f"{request.path.replace('/.git/logs/', '/.git/')}.lock")


def _is_needed(git_dir: str, inner: str, request: Request) -> bool:
    if request.kind == "folder":
        return inner in ("objects", "refs")
    if inner.startswith(("worktrees/", "modules/")):
        nested = next(folder for folder in lineage(request.path) if is_git_dir(folder))
        # What is left of a worktree or a submodule that is gone may be cleared away.
        if nested == git_dir or not points_here(named_work_tree(nested), nested):
            return False
        inner = request.path[len(nested) + 1 :]
    return inner in _NEEDED or kind_of(inner) in ("object", "ref", "log")
