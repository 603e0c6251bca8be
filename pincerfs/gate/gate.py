"""The parts of the gate, put together for one mount."""

import os
import stat
from collections.abc import Awaitable, Callable

import trio

from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.questions import QuestionQueue
from pincerfs.gate.autorun import UNKNOWN_BYTES, AutorunFiles
from pincerfs.gate.files import FileGate
from pincerfs.gate.marks import Marks
from pincerfs.gate.masks import Masks
from pincerfs.gate.names import NameGate
from pincerfs.gate.provenance import Provenance
from pincerfs.gate.requests import Git, RequestBuilder
from pincerfs.gate.save_first import SaveBeforeChange
from pincerfs.gate.scanning import HEAD, WINDOW, WindowScanner, note_stamp
from pincerfs.held.overlay import HeldOverlay
from pincerfs.held.rule import HoldRule
from pincerfs.held.store import HeldStore
from pincerfs.host import disk
from pincerfs.inodes.backing import Overlay
from pincerfs.inodes.node import Handle, Node
from pincerfs.inodes.table import Numbering
from pincerfs.journal.recorder import Journal
from twin.modes import Mode
from twin.paths import within
from twin.request import Decision, Request, Verdict
from twin.roots import Roots
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.vote import ContentVote

LONGEST_REHEARSAL = 256 * WINDOW


class Gate:
    def __init__(
        self,
        roots: Roots,
        hidden: frozenset[str],
        *,
        twin: Twin,
        content: ContentVote,
        questions: QuestionQueue,
        provenance: Provenance,
        journal: Journal,
        store: Store,
        git: Git,
        twin_reads_bytes: bool,
        on_activity: Callable[[], None],
    ) -> None:
        self.roots = roots
        self.workspace = workspace = roots.workspace
        self.hidden = hidden
        self.identify = Numbering(workspace).identify
        held = HeldStore(store.folder, workspace)
        held.drop_settled(workspace)
        self.live_node: Callable[[int], Node | None] = lambda inode: None
        self.take_in_outside_changes: Callable[[], None] = lambda: None
        """A mount puts its own functions in these two."""
        self.before_linking: Callable[[str, bytes, int], Awaitable[None]] | None = None
        """May refuse a write that would link a git worktree, or bring that worktree in."""
        self.provenance = provenance
        self.journal = journal
        self.git = git
        self.authorizer = authorizer = Authorizer(twin, questions, on_activity)
        self.facts = facts = RequestBuilder(authorizer, provenance, git, self.identify, AutorunFiles(roots))
        self.marks = marks = Marks(store, twin, journal, git)
        authorizer.on_marked = marks.mark
        self.hold_rule = HoldRule(authorizer, facts.guarded, held, git, provenance)
        self.saver = SaveBeforeChange(journal, authorizer, git, self.serves)
        self.held = HeldOverlay(held, self.hold_rule.may_see_values)
        self.overlays: list[Overlay] = [self.held, self.saver.other_worktrees]
        self.masks = Masks(authorizer, content, held, git)
        self.scanner = scanner = WindowScanner(content, roots, git.tracking)
        self.files = FileGate(
            authorizer,
            facts,
            scanner,
            provenance,
            self.saver,
            git,
            twin_reads_bytes,
            self.hold_rule,
            self.masks,
        )
        self.names = NameGate(authorizer, facts, provenance, git, workspace, hidden)

    def end_task(self, nodes: dict[int, Node]) -> None:
        self.authorizer.end_task()
        self.facts.end_task(nodes)
        self.names.end_task()
        self.marks.end_task()

    def serves(self, path: str) -> bool:
        return self.roots.serves(path) and not any(within(path, top) for top in self.hidden)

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
        return request, await self.authorizer.decide(request)

    async def _rehearse_read(self, node: Node, path: str, reason: str) -> tuple[Request, Decision]:
        with disk.opened(path, disk.READING) as fd:
            status = os.fstat(fd)
            if live := self.live_node(node.id):
                # What this task wrote into the file is no secret from it.
                node.scanned, node.windows = live.scanned, live.windows
            note_stamp(node, disk.stamp(status))
            handle = Handle(node, fd, os.fsencode(path), os.O_RDONLY, 0)
            request, decision = await self.files.judge_read(handle, path, status, reason)
            if decision.verdict is Verdict.ALLOW and not request.objection:
                for offset in range(HEAD, min(status.st_size, LONGEST_REHEARSAL), WINDOW):
                    places = (path, *request.origins)
                    if objection := await self.scanner.inspect(node, places, fd, offset, WINDOW):
                        request = request._replace(objection=objection)
                        return request, await self.authorizer.decide(request)
                    await trio.lowlevel.checkpoint()
        return request, decision
