"""The gate on a file's bytes and attributes: at the open, and again while it stays open."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pincerfs.approval.authorizer import Authorizer, marked_if_unanswered
from pincerfs.approval.questions import Outcome
from pincerfs.approval.refused import GaveUp, Refused
from pincerfs.gate.masks import Masks
from pincerfs.gate.provenance import Provenance
from pincerfs.gate.requests import Git, RequestBuilder
from pincerfs.gate.save_first import SaveBeforeChange
from pincerfs.gate.scanning import EVERY_WINDOW, HEAD, WindowScanner, note_stamp, scanned
from pincerfs.held.rule import HoldRule
from pincerfs.host import disk
from pincerfs.inodes.node import Handle
from twin.modes import Mode, Stance
from twin.request import Decision, Request, Verdict

REVOKED = -1

Divert = Callable[[], Awaitable[None]]


class FileGate:
    def __init__(
        self,
        authorizer: Authorizer,
        facts: RequestBuilder,
        scanner: WindowScanner,
        provenance: Provenance,
        saver: SaveBeforeChange,
        git: Git,
        twin_reads_bytes: bool,
        hold_rule: HoldRule,
        masks: Masks,
    ) -> None:
        self._masks = masks
        self._hold_rule = hold_rule
        self._authorizer = authorizer
        self._facts = facts
        self._scanner = scanner
        self._provenance = provenance
        self._saver = saver
        self._git = git
        self._twin_reads_bytes = twin_reads_bytes

    async def admit(self, handle: Handle, status: os.stat_result, ask: bool = True) -> None:
        """Judge an open in each mode that it has. O_TRUNC is a write, whatever the access mode says."""
        node, authorizer = handle.node, self._authorizer
        note_stamp(node, disk.stamp(status))
        epoch, path = authorizer.epoch, os.fsdecode(handle.path)
        if handle.reads and node.epoch != epoch:
            request, decision = await self.judge_read(handle, path, status)
            if decision.verdict is Verdict.ASK and not handle.task:
                outcome = await authorizer.outcome(request, handle.pid, decision)
                if await self._masks.serve(handle, request, decision, outcome):
                    return
                if outcome.allowed and outcome.once and request.in_history and node.read_through:
                    outcome = Outcome(False, "twin", "a copy of a pack needs leave for more than once")
                if authorizer.conclude(request, outcome):
                    handle.once += ((request.mode, _content_objects(decision)),)
            else:
                await self._settle(handle, request, decision, ask)
            handle.excused = bool(request.objection)
            if not (handle.excused or handle.once or node.read_through) and node.scanned == disk.stamp(
                status
            ):
                node.epoch = epoch
        if handle.writes or handle.flags & os.O_TRUNC:
            request = await self._facts.existing(Mode.WRITE, node, path, status, handle.pid)
            await self._settle(handle, request, await authorizer.decide(request), ask)
            places = (path, *request.origins) if status.st_nlink > 1 else (path,)
            handle.guarded = any(map(self._hold_rule.covers, places))
        handle.task = authorizer.task
        with suppress(OSError):
            if node.path() != handle.path:
                return  # It moved while we waited, so the first use judges it again.
        handle.epoch = epoch

    def before_readable_create(self, path: str) -> None:
        """The kernel would serve what is written back through this handle, from its own pages."""
        if (rule := self._authorizer.twin.ruling(path, Mode.READ)) and rule.effect == "quarantine":
            raise Refused("a file in a quarantined folder can only be opened for writing")

    def admit_created(self, handle: Handle, guarded: bool, once: bool) -> None:
        handle.epoch, handle.task = self._authorizer.epoch, self._authorizer.task
        handle.once = ((Mode.WRITE, False),) if once else ()
        handle.guarded = guarded

    async def judge_read(
        self, handle: Handle, path: str, status: os.stat_result, reason: str = ""
    ) -> tuple[Request, Decision]:
        node = handle.node
        request = await self._facts.existing(Mode.READ, node, path, status, handle.pid)
        places = (path, *request.origins)
        if histories := any(map(self._git.holds_history, places)):
            closed = await self._git.closed_in_history(handle, request, node.windows == EVERY_WINDOW)
            if all(map(self._git.is_packed, places)):
                node.windows = EVERY_WINDOW  # The check of the history sees these bytes unpacked.
            if closed and (await self._authorizer.decide(request)).verdict is not Verdict.DENY:
                return closed
        if request.own:
            node.windows = EVERY_WINDOW
            return request, await self._authorizer.decide(request)
        objection = next(filter(None, map(self._provenance.objection, places)), "")
        objection = objection or await self._scanner.inspect_head(node, places, handle.fd, status)
        if objection or reason or self._twin_reads_bytes:
            content = os.pread(handle.fd, HEAD, 0) if self._twin_reads_bytes and not histories else None
            request = request._replace(objection=objection, content=content, reason=reason, scanned=True)
        decision = await self._authorizer.decide(request)
        if decision.only_content and await self._git.opened_with_history(request):
            decision = Decision(Verdict.ALLOW, "rule", "you opened git's history, which holds this file")
        return request, decision

    async def settle(self, handle: Handle, request: Request) -> None:
        await self._settle(handle, request, await self._authorizer.decide(request))

    async def _settle(self, handle: Handle, request: Request, decision: Decision, ask: bool = True) -> None:
        doubt = (request.mode, _content_objects(decision))
        if decision.verdict is Verdict.ASK:
            if doubt in handle.once or (request.mode, True) in handle.once:
                return
            if not ask:
                outcome = marked_if_unanswered(
                    decision, self._authorizer.questions.no_answer(decision.reason)
                )
                self._authorizer.conclude(request, outcome)
                return
        if await self._authorizer.authorize(request, handle.pid, decision):
            handle.once += (doubt,)

    async def renew(self, handle: Handle) -> None:
        """Judge an open file again, after a change of rules, task or name. A refusal is final."""
        if handle.epoch == REVOKED:
            raise Refused("the grant has ended")
        with suppress(OSError):
            if (path := handle.node.path()) != handle.path:
                # What was harmless or allowed at the old name says nothing of writing it at the new one.
                handle.path, handle.original = path, None
                handle.once = tuple(doubt for doubt in handle.once if doubt != (Mode.WRITE, True))
        new_task = handle.task != self._authorizer.task
        if new_task:
            handle.once = ()
        handle.excused = False
        try:
            # A server left running into the next task may ask to go on writing. A revoked grant just ends.
            await self.admit(handle, os.fstat(handle.fd), ask=new_task and not handle.reads)
        except GaveUp:
            raise
        except (Refused, PermissionError):
            handle.epoch = REVOKED
            raise

    async def before_read(self, handle: Handle, offset: int, size: int) -> None:
        if handle.epoch != self._authorizer.epoch:
            await self.renew(handle)
        node = handle.node
        if not handle.excused:
            status = os.fstat(handle.fd)
            note_stamp(node, disk.stamp(status))
            size = min(size, status.st_size - offset)
            if size <= 0 or scanned(node, offset, size):
                return
            request = await self._facts.existing(
                Mode.READ, node, os.fsdecode(handle.path), status, handle.pid
            )
            places = (request.path, *request.origins)
            objection = await self._scanner.inspect(node, places, handle.fd, offset, size)
            if handle.epoch != self._authorizer.epoch:
                await self.renew(handle)
            if not objection:
                return
            request = request._replace(objection=objection)
            try:
                await self.settle(handle, request)
            except Refused:
                handle.epoch = REVOKED  # Or the kernel's retry of the same page would ask again.
                raise
            handle.excused = True
        node.cached = 0  # These pages must not outlive the grant.

    async def before_change(self, handle: Handle, divert: Divert | None, data: bool) -> os.stat_result:
        """Returns the file's status. Change it with no await in between, then call `RequestBuilder.carry`.

        `divert` judges the change to a guarded file, and may put a held copy behind the handle.
        """
        authorizer = self._authorizer
        while True:
            if handle.epoch != authorizer.epoch:
                await self.renew(handle)
            judged = None
            if divert and handle.guarded and not handle.held:
                judged = disk.stamp(os.fstat(handle.fd))
                await divert()
            if handle.backing and handle.held:
                return os.fstat(handle.fd)
            await self._saver.changing(os.fsdecode(handle.path), handle.fd, data, handle.pid)
            status = os.fstat(handle.fd)
            if handle.epoch == authorizer.epoch and judged in (None, disk.stamp(status)):
                return status

    async def before_overwrite(self, handle: Handle, status: os.stat_result, offset: int, size: int) -> bool:
        """Defacing a secret's telltale part must not free the rest of it, so its objection is kept.

        True if that may have taken time, so that `before_change` is due again.
        """
        node = handle.node
        note_stamp(node, disk.stamp(status))
        if node.windows == EVERY_WINDOW or scanned(node, offset, size) or self._facts.own(status):
            return False
        path = os.fsdecode(handle.path)
        if status.st_size == 0:
            self._facts.emptied(node, status)
        elif not self._provenance.objection(path):
            places = (path, *self._facts.other_places(node, path, status, own=False))
            try:
                # The head too: a mark at the top, or a file format, speaks for the whole file.
                objection = await self._scanner.inspect(node, places, handle.fd, 0, 1)
                objection = objection or await self._scanner.inspect(node, places, handle.fd, offset, size)
            except PermissionError:
                objection = "it could not be read for checking"
            if objection:
                self._provenance.remember_objection(path, f"before an agent edited it: {objection}")
            return True
        return False


def _content_objects(decision: Decision) -> bool:
    return decision.votes is not None and decision.votes.content.stance is not Stance.ALLOW
