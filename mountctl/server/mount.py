"""One mount's state: its gate, its current task, and the `run` that is attached to it."""

import logging
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

import trio

from mountctl.client.connection import LiveMount
from mountctl.client.protocol import Attach
from mountctl.server.agent_api import AgentChannel
from mountctl.server.options import MountOptions
from mountctl.server.outside.paths import OutsidePaths
from mountctl.server.review import ReviewQuestion
from pincerfs.approval.authorizer import Refusal
from pincerfs.approval.questions import AskMode, QuestionQueue
from pincerfs.build import GateParts
from pincerfs.config.settings import Settings
from pincerfs.fuse.filesystem import Filesystem
from pincerfs.fuse.warming import Warmer
from pincerfs.host.xdg import runtime_folder
from pincerfs.journal.words import save_words
from pincerfs.network.link.mount_end import NetworkVerdicts
from twin.errors import Problem
from twin.modes import Mode
from twin.store.connection import Store
from twin.store.writer import StoreWriter

log = logging.getLogger("pincerfs")

FLUSH_SECONDS = 0.05
PROMPT_SECONDS = 15


@dataclass
class Attachment:
    terms: Attach
    changes: dict[str, list[str]] = field(default_factory=dict)
    refusals: dict[tuple[str, Mode], Refusal] = field(default_factory=dict)
    masked: dict[str, Refusal] = field(default_factory=dict)


class Mount:
    def __init__(self, mount: LiveMount, plan: MountOptions, store: Store, settings: Settings) -> None:
        self.mount = mount
        self.store = store
        self._writer = StoreWriter(store)
        self.settings = settings
        self.stopping = trio.Event()
        self.attachment: Attachment | None = None
        self.prompt_listeners: list[Callable[[dict[str, Any]], None]] = []
        self._plan = plan
        self._active = trio.Event()
        self._prompt_done = trio.Event()
        self._news = ""
        self._changing_task = trio.Lock()
        self.questions = QuestionQueue(
            mount.id, cast(AskMode, plan.ask), plan.ask_timeout or settings.ask_timeout
        )
        self._wiring = wiring = GateParts(
            store, mount.workspace, settings, self.questions, self._note_activity
        )
        self.twin, self.git, self.gate = wiring.twin, wiring.git, wiring.gate
        self.authorizer = self.gate.authorizer
        self._review = ReviewQuestion(self.gate, self.git, mount.id)
        self.network = NetworkVerdicts(self.authorizer, store, self.gate.provenance.made)
        self.outside = OutsidePaths(self)
        self._channel = AgentChannel(self, self.outside)
        self.filesystem = Filesystem(self.gate, self._channel.respond)
        self.filesystem.databases.mountpoint = mount.mountpoint

    @property
    def start_folder(self) -> str | None:
        """Where the attached run started, if there is one."""
        return self.attachment.terms.start if self.attachment else None

    async def start(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        if not self.mount.private:
            await self.begin(self._plan.task)
            await self._warm_scanner()
        nursery.start_soon(self.questions.patrol)
        nursery.start_soon(self.filesystem.watcher.follow, self.filesystem.table, self.mount.mountpoint)
        nursery.start_soon(self._flush_when_active)
        nursery.start_soon(self.git.follow_branches)

    async def _warm_scanner(self) -> None:
        await trio.to_thread.run_sync(self._wiring.content.warm, abandon_on_cancel=True)

    def close(self) -> None:
        self.network.standing.end()
        self._end_task()

    def _note_activity(self) -> None:
        self._active.set()

    async def _flush_when_active(self) -> None:
        while True:
            await self._active.wait()
            await trio.sleep(FLUSH_SECONDS)
            self._active = trio.Event()
            await self.flush()

    async def flush(self) -> None:
        self._writer.submit(self.twin.unwritten(), self.gate.provenance.unwritten())
        await self._writer.finished()

    async def begin(self, text: str) -> None:
        attachment = self.attachment
        async with self._changing_task, self.outside.typed(text):
            await self.filesystem.direct.end_prompt()
            self._end_task()
            self.questions.starting = False
            # Until the new task has its rules, nothing may be decided: a quarantine would not hold.
            with self.authorizer.paused():
                await self.twin.begin(text, self.start_folder or self.mount.workspace)
                self.gate.journal.begin(self.twin.task.id)
                self._save_words(text)
                self.gate.facts.guarded.patterns = attachment.terms.guarded if attachment else ()
                if attachment:
                    terms = attachment.terms
                    for host in terms.allow_hosts:
                        self.twin.teaching.add_rule(host, "allow", [Mode.CONNECT], "task")
                    self.twin.take_options(terms.allow, terms.quarantine, terms.read_only, terms.only)
                self.git.start_task()
        self._nursery.start_soon(self.git.look_ahead, self.twin.home)
        self._nursery.start_soon(self.gate.marks.learn_from_kept)
        await self.grants_changed()
        await self.twin.prepare()

    def _save_words(self, prompt: str) -> None:
        if prompt:
            redacted = self._wiring.content.redact(prompt)
            save_words(self.store, self.gate.journal.entry_name, self.twin.task.id, redacted)

    def _end_task(self) -> None:
        self._tally()
        self.gate.end_task(self.filesystem.table.nodes)
        self._channel.end_task()
        self._writer.submit(self.twin.unwritten(), self.gate.provenance.unwritten())
        self._writer.finish()
        self.gate.journal.end()
        self.twin.end()

    async def extend(self, text: str) -> None:
        self.questions.starting = False
        before = self.twin.understood()
        async with self._changing_task, self.outside.typed(text):
            await self.filesystem.direct.end_prompt()
            await self.gate.journal.next_prompt(first=not self.twin.task.text)
            await self.twin.extend(text)
            self._save_words(text)
            self._channel.hints.begin_prompt()
        if (line := self.twin.understood()) != before:
            self._news = line or "nothing is opened or closed now"
            for listener in self.prompt_listeners:
                listener({"event": "understood", "line": self._news})
        await self.grants_changed()
        await self.twin.prepare()

    async def doubt(self, text: str) -> None:
        self.twin.doubt(text)
        await self.grants_changed()

    async def refresh(self) -> None:
        self.twin.refresh()
        self.gate.held.refresh()
        await self.filesystem.settle_held()
        await self.git.settle_branches()
        await self.grants_changed()

    async def grants_changed(self) -> None:
        self.gate.facts.guarded.included.refresh()
        self.authorizer.outdate_grants()
        await self.network.recheck()
        await self.filesystem.recheck_open_files()
        await self.filesystem.direct.recheck()

    async def prompted(self, prompt: str) -> str:
        """The agent's hook says that a prompt was entered. Only the terminal knows if that is so.

        Returns what it opened and closed, for the hook to show.
        """
        self.questions.starting, self._news = False, ""
        done = self._prompt_done
        for listener in self.prompt_listeners:
            listener({"event": "prompted", "prompt": prompt})
        if self.prompt_listeners:
            with trio.move_on_after(PROMPT_SECONDS):
                await done.wait()
        return self._news

    async def prompt_ended(self) -> None:
        await self.filesystem.settle_held()
        self._nursery.start_soon(self._review.ask)

    def end_start_up(self, seconds: float) -> None:
        async def end(attachment: Attachment | None) -> None:
            await trio.sleep(seconds)
            self.questions.starting &= self.attachment is not attachment

        self._nursery.start_soon(end, self.attachment)

    def prompt_done(self) -> None:
        self._prompt_done.set()
        self._prompt_done = trio.Event()

    async def attach(self, attachment: Attachment) -> None:
        self._end_task()  # What came before is not part of this run's summary.
        self.attachment = attachment
        self.filesystem.direct.nursery = self._nursery
        self.questions.mode = cast(AskMode, attachment.terms.ask)
        self.questions.timeout = attachment.terms.ask_timeout or self.questions.timeout
        await self.begin(attachment.terms.task)
        if attachment.terms.network is not None:
            self.network.standing.begin(self.twin.home, **attachment.terms.network)
            self.network.open(runtime_folder() / self.mount.id, self._nursery)
        if self.mount.private:
            # Only now, while the sandbox starts. Any sooner, it would slow the start of the task.
            self._nursery.start_soon(self._warm_scanner)
            warmer = Warmer(self.filesystem, self.mount.mountpoint, self.git.tracking)
            self._nursery.start_soon(warmer.warm, self.twin.home)

    async def detach(self) -> None:
        self.network.close()
        await self.filesystem.direct.catch_up()
        self.filesystem.direct.nursery = None
        self.attachment, self.authorizer.reopens = None, False
        self.outside.sandbox_ended()
        if self.mount.private:
            self.stopping.set()
            return
        self.questions.mode = cast(AskMode, self._plan.ask)
        self.questions.timeout = self._plan.ask_timeout or self.settings.ask_timeout
        try:
            await self.begin("")
        except (sqlite3.Error, Problem) as error:
            log.error("no task could be started, so the mount ends: %s", error)
            self.stopping.set()

    def binds(self) -> list[tuple[str, str]]:
        return [
            (os.path.join(self.mount.mountpoint, name), path)
            for path, name in self.filesystem.root_names.items()
        ]

    def _tally(self) -> None:
        if self.attachment is not None:
            self.attachment.refusals |= self.authorizer.refusals
            self.attachment.masked |= self.authorizer.masked
            for kind, paths in self.gate.journal.summary().items():
                self.attachment.changes[kind] = list(
                    dict.fromkeys(self.attachment.changes.get(kind, []) + paths)
                )

    async def summary(self) -> dict[str, Any]:
        await self.filesystem.settle_held()
        self._tally()
        if self.attachment is None:
            raise Problem("no agent is attached to this mount")
        refused = [refusal._asdict() for refusal in self.attachment.refusals.values()]
        masked = [refusal._asdict() for refusal in self.attachment.masked.values()]
        doubts = {
            "refused": refused,
            "masked": masked,
            "not_shown": [*self.outside.notes],
            **await self._review.summary(),
        }
        return {"created": [], "changed": [], "deleted": [], **self.attachment.changes, **doubts}
