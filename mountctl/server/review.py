"""The one question about held files, raised when a prompt ends. The agent does not wait for it."""

import logging
from collections.abc import Sequence

import trio

from mountctl.client.connection import announce_change
from mountctl.output.text import counted
from pincerfs.approval.questions import Outcome
from pincerfs.gate.gate import Gate
from pincerfs.held import review
from pincerfs.held.review import HeldChange
from pincerfs.held.store import HeldStore
from pincerfs.host.xdg import state_folder
from twin.modes import Mode
from twin.request import Request

log = logging.getLogger("pincerfs")


class ReviewQuestion:
    def __init__(self, gate: Gate, mount_id: str) -> None:
        self._gate = gate
        self._mount_id = mount_id
        self._asking = False
        self._answered = 0

    def unreviewed(self) -> list[str]:
        """The paths that this mount has held, or changed while held, since the user last answered."""
        store = self._gate.held.store
        return [
            path for path, change in store.touched.items() if path in store.files and change > self._answered
        ]

    async def ask(self) -> None:
        if self._asking or self._gate.authorizer.questions.nobody_to_ask() or not self.unreviewed():
            return
        self._asking = True
        try:
            await self._ask()
        except Exception:
            log.exception("the held files could not be reviewed")
        finally:
            self._asking = False

    async def _ask(self) -> None:
        gate, paths = self._gate, self.unreviewed()
        latest = max(gate.held.store.touched.values())
        changes, patch = await trio.to_thread.run_sync(self._prepare, paths)
        if not changes:
            return
        outcome = await self._put(changes, patch)
        if outcome.by == "user":
            self._answered = latest
        if outcome.allowed:
            await trio.to_thread.run_sync(review.apply, HeldStore(state_folder()), gate.workspace, changes)
            gate.held.refresh()
            await trio.to_thread.run_sync(announce_change, self._mount_id, abandon_on_cancel=True)

    def _prepare(self, paths: Sequence[str]) -> tuple[list[HeldChange], str]:
        from mountctl.output.held import as_text, held_patch

        workspace = self._gate.workspace
        changes = review.named(review.waiting(HeldStore(state_folder()), workspace), paths)
        return changes, "".join(as_text(held_patch(change, workspace)) for change in changes)

    async def _put(self, changes: Sequence[HeldChange], patch: str) -> Outcome:
        first, store = changes[0].path, self._gate.held.store
        return await self._gate.authorizer.questions.ask(
            Request(Mode.WRITE, first),
            first,
            f"the agent's change to {counted(len(changes), 'file')} is held; a yes applies the patch",
            lambda: not any(change.path in store.files for change in changes),
            None,
            patch,
        )
