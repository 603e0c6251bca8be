"""Paths from outside the workspace, in a live run: when each appears, and how.

To appear opens nothing. Each becomes a root of the mount, so the twin decides every use of it as usual.
"""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from itertools import islice

import trio

from mountctl.server.outside.worktrees import before_linking
from mountctl.server.served import ServedMount
from pincerfs.approval import callers
from pincerfs.approval.questions import Outcome
from pincerfs.git.outside import outside_git_dirs
from pincerfs.host import programs
from pincerfs.outside.binder import Binder, SandboxLayout
from pincerfs.outside.limits import obstacle
from pincerfs.outside.records import AddedRoots
from pincerfs.outside.spelling import Resolved, resolve, spelled_paths
from twin.errors import Problem
from twin.modes import FILE_MODES, Mode
from twin.paths import within
from twin.request import Decision, Request, Verdict

MOST_IN_A_TEXT = 20
OUTSIDE = "it is outside the workspace"


class OutsidePaths:
    def __init__(self, session: ServedMount) -> None:
        self.binder: Binder | None = None
        """None unless a run's sandbox has started."""
        self.notes: dict[str, None] = {}
        """For the end of the run: why paths that the user typed did not appear."""
        self._session = session
        self._gate, self._roots = session.gate, session.gate.roots
        self._records = AddedRoots(session.store, self._roots.workspace)
        self._typed_early: list[Resolved] = []
        self._showing = trio.Lock()
        session.gate.before_linking = self._before_linking

    async def _before_linking(self, pointer: str, content: bytes, pid: int) -> None:
        if self.binder:
            await before_linking(self._session, partial(self.request, folder=True), pointer, content, pid)

    async def sandbox_started(self, layout: SandboxLayout, allowed: Iterable[str]) -> list[str]:
        """The command waits for this. Returns why any of the `allowed` paths is not shown."""
        self.binder = Binder(layout)
        early, self._typed_early = self._typed_early, []
        await self._offer(early, cover=True)
        await self.show_lasting()
        return [reason for path in allowed if (reason := await self.show_allowed(path))]

    def sandbox_ended(self) -> None:
        if self.binder:
            self.binder.close()
        self.binder, self._typed_early, self.notes = None, [], {}
        self._roots.drop_added()
        self._session.filesystem.withdraw_added_roots()

    @asynccontextmanager
    async def typed(self, prompt: str) -> AsyncIterator[None]:
        """Around the twin's reading of a prompt, which then opens or closes these like any other path."""
        spelled = self._spelled(prompt)
        with ExitStack() as stack:
            for each in spelled:
                stack.enter_context(self._roots.supposing(each.real, os.path.isdir(each.real)))
            yield
        if self.binder:
            await self._offer(spelled, cover=True)
        else:
            self._typed_early += spelled

    async def pasted(self, text: str) -> None:
        if self.binder and await self._offer(self._spelled(text), cover=False):
            # An agent reads a pasted image at once, and the user is there to be asked.
            self._session.questions.starting = False

    async def show_lasting(self) -> None:
        for path in self._records.lasting() if self.binder else ():
            found = resolve(path, self._gate.provenance.made)
            rules = [self._session.twin.ruling(found.real, mode) for mode in FILE_MODES] if found else []
            if found and any(rule and (rule.effect, rule.path) == ("allow", found.real) for rule in rules):
                await self.show_allowed(path)

    async def show_allowed(self, path: str) -> str:
        """Returns why it is not shown, if the user should hear of that."""
        found = resolve(path, self._gate.provenance.made)
        if found is None or not self.binder or not os.path.lexists(found.real):
            return ""
        try:
            await self._show(found, cover=True)
        except Problem as problem:
            return str(problem)
        return ""

    def keep(self, path: str) -> None:
        """The user answered `always` about this path."""
        root = self._roots.of(path)
        if os.path.isabs(path) and (root is None or root.role == "added"):
            self._records.note(path, lasting=True)

    async def request(self, path: str, mode: Mode, reason: str, pid: int, folder: bool = False) -> None:
        """Returns once it is shown. Until the user agrees, the agent does not learn whether it exists."""
        if not self.binder:
            raise Problem("that path is not in the workspace; only a `mountctl run` can bring it in")
        found = resolve(path, self._gate.provenance.made)
        if found is None:
            raise Problem(f"{path} is a link that an agent made; ask for what it leads to")
        self._check(found.real)
        real, authorizer, exists = found.real, self._gate.authorizer, os.path.lexists(found.real)
        is_folder = os.path.isdir(real) if exists else folder or not os.path.splitext(real)[1]
        with self._roots.supposing(real, is_folder):
            request, decision = await self._gate.rehearse(real, mode, reason)
        request = request._replace(kind="folder" if is_folder else "file", program="the agent")
        if decision.verdict is Verdict.DENY:
            outcome = Outcome(False, decision.by, decision.reason)
        elif decision.verdict is Verdict.ALLOW and decision.by == "twin":
            outcome = Outcome(True, "twin", decision.reason)
        else:
            # A rule is not enough: it may have been made for another workspace.
            outcome = await self._ask(request, decision, pid)
        if authorizer.conclude(request, outcome):
            authorizer.pass_once(Request(mode, real))
        if not exists:
            _create(real, is_folder, mode)
        await self._show(found, cover=True)

    async def _ask(self, request: Request, decision: Decision, pid: int) -> Outcome:
        async def reconsider() -> Decision:
            served = self._roots.serves(request.path)
            return (
                await self._gate.authorizer.decide(request) if served else Decision(Verdict.ASK, "twin", "")
            )

        content = decision.votes and decision.votes.content
        doubt = f"; {content.reason}" if content and content.stance != "allow" else ""
        outcome = await self._session.questions.ask(
            request, request.path, OUTSIDE + doubt, partial(callers.interrupted, pid), reconsider
        )
        return outcome._replace(reason=outcome.reason.replace(doubt, ""))

    def _spelled(self, text: str) -> list[Resolved]:
        if not (start := self._session.start_folder):
            return []
        paths = (resolve(path, self._gate.provenance.made) for path in spelled_paths(text, start))
        new = (each for each in paths if each and not self._roots.serves(each.real))
        return list(
            islice((each for each in new if not obstacle(each.real, self._roots.workspace)), MOST_IN_A_TEXT)
        )

    async def _offer(self, paths: Iterable[Resolved], cover: bool) -> bool:
        """Show those that are neither in the sandbox already nor closed. Returns whether there were any."""
        shown = False
        for found in paths:
            if not self.binder or self.binder.shows(found.real):
                continue
            if cover and (reason := self.binder.obstacle(found.real)):
                # Else the user would take the agent's private copy for their own file.
                self.notes[f"{found.real} {reason}"] = None
            with suppress(Problem, OSError):
                with self._roots.supposing(found.real, os.path.isdir(found.real)):
                    _, decision = await self._gate.rehearse(found.real, Mode.READ, with_bytes=False)
                if decision.verdict is not Verdict.DENY:
                    holds_roots = any(within(root.path, found.real) for root in self._roots.added)
                    await self._show(found, cover or holds_roots)
                    shown = True
        return shown

    def _check(self, real: str) -> None:
        if reason := obstacle(real, self._roots.workspace) or (self.binder and self.binder.obstacle(real)):
            raise Problem(f"{real} {reason}")

    async def _show(self, found: Resolved, cover: bool) -> None:
        real, is_folder = found.real, os.path.isdir(found.real)
        async with self._showing:
            if not (binder := self.binder):
                return
            try:
                if not self._roots.shows(real):
                    self._check(real)
                    self._records.note(real, lasting=False)
                    programs.distrust(real)
                    with self._roots.supposing(real, is_folder):
                        name = self._session.filesystem.serve_root(real)
                        source = os.path.join(self._session.mount.mountpoint, name)
                        await trio.to_thread.run_sync(partial(binder.bind, source, real, cover=cover))
                        self._roots.add(real, is_folder)
                links = {path: to for path, to in found.links.items() if not self._roots.serves(path)}
                if links:
                    await trio.to_thread.run_sync(binder.link, links)
            except OSError as error:
                if not self._roots.shows(real):
                    self._session.filesystem.withdraw_root(real)
                raise Problem(f"{real} cannot be shown in the sandbox: {error.strerror or error}") from None
        # A linked worktree is no use without its git directory.
        for git_dir in outside_git_dirs(real) if is_folder else ():
            await self._offer([Resolved(git_dir, {})] * (not self._roots.serves(git_dir)), cover=False)


def _create(path: str, is_folder: bool, mode: Mode) -> None:
    if mode is not Mode.WRITE:
        raise Problem(f"{path} does not exist")
    try:
        os.makedirs(path if is_folder else os.path.dirname(path), exist_ok=True)
        if not is_folder:
            open(path, "x").close()
    except OSError as error:
        raise Problem(f"{path} cannot be made: {error.strerror}") from None
