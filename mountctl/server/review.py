"""The one question about held files, raised when a prompt ends. The agent does not wait for it."""

import logging
from collections.abc import Sequence

import trio

from mountctl.client.connection import announce_change
from pincerfs.approval.questions import Outcome
from pincerfs.gate.gate import Gate
from pincerfs.git.facts import GitFacts
from pincerfs.git.mounted_commits import MountedCommit
from pincerfs.held import review
from pincerfs.held.commits import doubted_commits
from pincerfs.held.review import HeldChange
from pincerfs.held.store import HeldStore
from pincerfs.host.xdg import state_folder
from twin.modes import Mode
from twin.request import Request

log = logging.getLogger("pincerfs")

LONGEST_PATCH = 1 << 20
"""Files beyond it are left out of the question, and so are not applied by a yes."""


class ReviewQuestion:
    def __init__(self, gate: Gate, git: GitFacts, mount_id: str) -> None:
        self._gate = gate
        self._git = git
        self._mount_id = mount_id
        self._asking = False
        self._answered = 0
        self._answered_commits: set[tuple[bytes, int, bytes]] = set()

    async def _commits(self) -> list[MountedCommit]:
        if not self._git.has_changed_refs:
            return []
        await self._git.settle_branches()
        return await trio.to_thread.run_sync(doubted_commits, self._gate.workspace)

    def _unreviewed(self, commits: Sequence[MountedCommit]) -> list[str]:
        """What this mount has held or let be committed since the user last answered."""
        store = self._gate.held.store
        held = [path for path, change in store.touched.items() if change > self._answered]
        return held + [each.path for each in commits if each.version not in self._answered_commits]

    async def summary(self) -> dict[str, list[str]]:
        commits, held = await self._commits(), self._gate.held.store.of_workspace(self._gate.workspace)
        return {
            "held": [each.path for each in held],
            "committed": [each.path for each in commits],
            "unreviewed": self._unreviewed(commits),
        }

    async def ask(self) -> None:
        if self._asking or self._gate.authorizer.questions.nobody_to_ask():
            return
        self._asking = True
        try:
            await self._ask()
        except Exception:
            log.exception("the held files could not be reviewed")
        finally:
            self._asking = False

    async def _ask(self) -> None:
        gate, paths = self._gate, self._unreviewed(await self._commits())
        latest = max(gate.held.store.touched.values(), default=0)
        changes, patch = await trio.to_thread.run_sync(self._prepare, paths) if paths else ([], "")
        if not changes:
            return
        outcome = await self._put(changes, patch)
        if outcome.by == "user":
            self._answered = max(self._answered, latest)
            self._answered_commits |= {each.commit.version for each in changes if each.commit}
        if outcome.allowed:
            await trio.to_thread.run_sync(review.apply, HeldStore(state_folder()), gate.workspace, changes)
            gate.held.refresh()
            await trio.to_thread.run_sync(announce_change, self._mount_id, abandon_on_cancel=True)

    def _prepare(self, paths: Sequence[str]) -> tuple[list[HeldChange], str]:
        from mountctl.output.held import as_text, held_patch

        workspace, shown, patch = self._gate.workspace, [], ""
        for change in review.named(review.waiting(HeldStore(state_folder()), workspace), paths):
            if len(patch) < LONGEST_PATCH:
                shown.append(change)
                patch += as_text(held_patch(change, workspace))
        return shown, patch

    async def _put(self, changes: Sequence[HeldChange], patch: str) -> Outcome:
        first, store = changes[0].path, self._gate.held.store
        return await self._gate.authorizer.questions.ask(
            Request(Mode.WRITE, first),
            first,
            "these changes are held for your review; a yes applies the patch",
            lambda: not any(change.commit or change.path in store.files for change in changes),
            None,
            patch,
        )
