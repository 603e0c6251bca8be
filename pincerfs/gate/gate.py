"""The parts of the gate, put together for one mount."""

import os
import stat
from collections.abc import Callable, Sequence

import trio

from pincerfs import disk
from pincerfs.gate.arbiter import Arbiter
from pincerfs.gate.contents import HEAD, WINDOW, Inspector, note_stamp
from pincerfs.gate.facts import Facts, Git
from pincerfs.gate.files import FileGate
from pincerfs.gate.guarded import UNKNOWN_BYTES
from pincerfs.gate.keeper import Keeper
from pincerfs.gate.names import NameGate
from pincerfs.gate.questions import Questions
from pincerfs.journal import Journal
from pincerfs.nodes import Handle, Node, Numbering
from pincerfs.provenance import Provenance
from twin.content import ContentVote
from twin.paths import within
from twin.request import Decision, Mode, Request, Verdict
from twin.twin import Twin

LONGEST_REHEARSAL = 256 * WINDOW


class Gate:
    def __init__(
        self,
        workspace: str,
        annexes: Sequence[str],
        hidden: frozenset[str],
        *,
        twin: Twin,
        content: ContentVote,
        questions: Questions,
        provenance: Provenance,
        journal: Journal,
        git: Git,
        twin_reads_bytes: bool,
        on_activity: Callable[[], None],
    ) -> None:
        self.workspace = workspace
        self.hidden = hidden
        self.identify = Numbering(workspace).identify
        self._tops = (workspace, *annexes)
        self.provenance = provenance
        self.journal = journal
        self.arbiter = arbiter = Arbiter(twin, questions, on_activity)
        self.facts = facts = Facts(arbiter, provenance, git, self.identify)
        self.keeper = Keeper(journal, arbiter, git)
        self._inspector = inspector = Inspector(content, workspace)
        self.files = FileGate(arbiter, facts, inspector, provenance, self.keeper, git, twin_reads_bytes)
        self.names = NameGate(arbiter, facts, provenance, git, workspace, hidden)

    def end_task(self, nodes: dict[int, Node]) -> None:
        self.arbiter.end_task()
        self.facts.end_task(nodes)
        self.names.end_task()

    def serves(self, path: str) -> bool:
        return any(within(path, top) for top in self._tops) and not any(
            within(path, top) for top in self.hidden
        )

    async def rehearse(
        self, path: str, mode: Mode, reason: str = "", with_bytes: bool = True
    ) -> tuple[Request, Decision]:
        """What would come of this request now. Nothing is logged, and nobody is asked."""
        request = Request(mode, path, creates=mode is Mode.WRITE, reason=reason)
        if any(within(path, top) for top in self.hidden):
            return request, Decision(Verdict.DENY, "rule", "pincerfs never serves its own files")
        status = disk.status_if_present(path) if self.serves(path) else None
        if status is None:
            request = request._replace(origins=self.provenance.origins(path))
        else:
            node = Node(self.identify(status), stat.S_IFMT(status.st_mode))
            if mode is Mode.READ and node.kind == stat.S_IFREG and with_bytes:
                return await self._rehearse_read(node, path, reason)
            request = await self.facts.existing(mode, node, path, status, 0)
            request = request._replace(reason=reason, searching=not with_bytes)
        if mode is Mode.WRITE and request.kind == "file" and self.facts.guarded.covers(path):
            request = self.facts.guarded.with_bytes(request, UNKNOWN_BYTES, None)
        return request, await self.arbiter.decide(request)

    async def _rehearse_read(self, node: Node, path: str, reason: str) -> tuple[Request, Decision]:
        with disk.opened(path, disk.READING) as fd:
            status = os.fstat(fd)
            note_stamp(node, disk.stamp(status))
            handle = Handle(node, fd, os.fsencode(path), os.O_RDONLY, 0)
            request, decision = await self.files.judge_read(handle, path, status, reason)
            if decision.verdict is Verdict.ALLOW and not request.objection:
                for offset in range(HEAD, min(status.st_size, LONGEST_REHEARSAL), WINDOW):
                    if objection := self._inspector.inspect(
                        node, (path, *request.origins), fd, offset, WINDOW
                    ):
                        request = request._replace(objection=objection)
                        return request, await self.arbiter.decide(request)
                    await trio.lowlevel.checkpoint()
        return request, decision
