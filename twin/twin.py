"""The twin of one mount: it follows the task, commits a policy at each prompt, and learns from the user."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from twin.areas.areas import Areas
from twin.areas.tree import TreeReader
from twin.decider import FileDecider
from twin.hosts.task_hosts import TaskHosts
from twin.learning.answers import PastAnswer
from twin.learning.carry_over import Approvals, carried_over
from twin.learning.memory import Memory
from twin.learning.teaching import Teaching
from twin.learning.writes import MOST_WRITES
from twin.modes import FILE_MODES, DecidedBy, Mode
from twin.paths import parent, within
from twin.prompt.closings import option_limits
from twin.prompt.limits import Limit
from twin.prompt.parse import limits_in_context, parse_prompt
from twin.prompt.scope import PromptScope
from twin.question_scope import RecentWrites
from twin.request import Decision, Request
from twin.rules.file_rules import FileRules
from twin.rules.in_force import RulesInForce
from twin.rules.rules import Rule
from twin.sanitize.prf import Prf, TokenPath
from twin.sanitize.sanitizer import Sanitizer
from twin.store.connection import Store
from twin.store.log_writer import Task
from twin.votes.content.vote import ContentVote
from twin.votes.history.similarity import similar_lessons, standing_refusals
from twin.votes.history.vote import HistoryVote
from twin.votes.history.write_model import WriteModel
from twin.votes.policy import PolicyVote
from twin.votes.understood import understood


class Adviser(Protocol):
    """A model that has a say in the twin's votes."""

    async def decide(self, request: Request) -> Decision: ...
    def commit(self, prompt: str) -> None: ...
    async def prepare(self) -> None: ...
    def end(self) -> None: ...
    def refresh(self) -> None: ...
    def record(self, request: Request, allowed: bool, by: DecidedBy) -> bool:
        """Was it granted on the model's word? Then it is no evidence of need."""


class Twin:
    policy: PolicyVote
    history: HistoryVote
    _fresh_doubts: list[Limit]
    prompt: str

    def __init__(
        self, store: Store, workspace: str, layout: TreeReader, content: ContentVote | None = None
    ) -> None:
        self.workspace = workspace
        self.content = content or ContentVote()
        self.prf = Prf.of(store)
        self.memory = Memory(store, workspace)
        self._layout = layout
        self.rules = RulesInForce(store, layout)
        self.hosts = TaskHosts(store, workspace, self.prf, self.rules, self.memory)
        self.teaching = Teaching(self)
        self._writes: dict[TokenPath, int] = {}
        self.adviser: Adviser | None = None
        self._clear(workspace)
        self._decider = self._new_decider()

    @property
    def task(self) -> Task:
        return self.memory.task

    @property
    def home(self) -> str:
        return self.areas.home.root

    async def decide(self, request: Request) -> Decision:
        """Teaches nothing and logs nothing."""
        if request.mode is Mode.CONNECT:
            return await self.hosts.decide(request)
        return await (self.adviser or self.decider()).decide(request)

    def decider(self) -> FileDecider:
        cache = self._decider.cache
        if not (
            cache.policy is self.policy and cache.history is self.history and cache.book is self.rules.book
        ):
            self._decider = self._new_decider()
        return self._decider

    def _new_decider(self) -> FileDecider:
        user = FileRules(self.rules, self.areas, self.sanitizer, self.policy, self.history)
        return FileDecider(user, self.content, self.recent_writes)

    async def begin(self, text: str, start: str, *, rehearsal: bool = False) -> None:
        """End the last task and start one. A rehearsal stores nothing."""
        self.end()
        self._clear(start if within(start, self.workspace) else self.workspace)
        prompt = self.content.redact(text)
        self.memory.start_task(prompt, self.prf.path(self.home), rehearsal)
        self.rules.start_task(self.task.id)
        await self.commit(prompt)

    async def extend(self, text: str) -> None:
        self.flush()
        prompt = self.content.redact(text)
        self.memory.extend_task(prompt)
        self._survey(self.areas.start)
        await self.commit(prompt)

    def end(self) -> None:
        try:
            self.flush()
            self.memory.end_task()
        finally:
            self._clear(self.areas.start)
            self.rules.start_task(0)
            if self.adviser:
                self.adviser.end()

    async def commit(self, prompt: str) -> None:
        """Fix the scope for the requests that follow this prompt."""
        limited = bool(self.policy.reading.limits or self.policy.doubted)
        latest = parse_prompt(prompt, self.areas, self.prf, limited)
        if not latest.limits:
            latest = replace(latest, limits=limits_in_context(self.prompt, prompt, self.areas, self.prf))
        reading = self.policy.reading.then(latest)
        # A doubt since the last prompt may be about the pasted part of this one, so this one cannot lift it.
        earlier = [limit for limit in self.policy.doubted if limit not in self._fresh_doubts]
        fresh = [limit for limit in self._fresh_doubts if not limit.is_among(latest.limits)]
        self._fresh_doubts = []
        self.policy = replace(
            self.policy, reading=reading, doubted=(*latest.follow_up.applied_to(earlier), *fresh)
        )
        if latest.gists:
            self.prompt = prompt
        if reading.gists and self.areas.home.repository:
            self.memory.start_episode(self.prompt, reading.gists[-1], latest.words)
        self.recall()
        self.policy = replace(self.policy, approved=self._carried_over())
        self.hosts.commit(prompt, self.policy.reading.gists)
        if self.adviser:
            self.adviser.commit(prompt)

    async def prepare(self) -> None:
        """Called after each prompt, while requests are served. A twin that consults a model does so here."""
        if self.adviser:
            await self.adviser.prepare()

    def doubt(self, text: str) -> None:
        """For a line that may or may not have been a prompt: ask about what it would close."""
        self.hosts.doubt(text)
        limits = [limit._replace(firm=False) for limit in parse_prompt(text, self.areas, self.prf).limits]
        if limits:
            self._fresh_doubts += limits
            self.policy = replace(self.policy, doubted=(*self.policy.doubted, *limits))

    def take_options(
        self, allow: Sequence[str], quarantine: Sequence[str], read_only: bool, only: Sequence[str]
    ) -> None:
        """What a run's options open and close, for this task."""
        for path in allow:
            self.teaching.add_rule(path, "allow", FILE_MODES, "task")
        for path in quarantine:
            self.teaching.add_rule(path, "quarantine", FILE_MODES, "task")
        self.policy = replace(self.policy, options=option_limits(read_only, only, self.areas, self.prf))

    def understood(self) -> str:
        """What the task's words have opened and closed, for the user."""
        return understood(self.policy, self.areas, self.prf)

    def record(self, request: Request, allowed: bool, by: DecidedBy, doubted: bool = False) -> None:
        """What went ahead `doubted` is logged, and is no evidence."""
        mode, path = request.mode, request.path
        if mode is Mode.CONNECT:
            return self.hosts.record(request, allowed, by)
        self.memory.rows.append((time.time(), path, mode, allowed, by, request.program))
        lifted = self.adviser is not None and self.adviser.record(request, allowed, by)
        if not allowed:
            return
        if by == "twin":
            self.rules.use(path, mode)
        if mode is Mode.READ or request.own:
            return
        if mode is Mode.DELETE and path.endswith("/.git") and not self.areas.of(parent(path)).at_home:
            self.memory.add_fence(parent(path))
        if request.kind == "folder":
            if self.areas.reconsider(path):
                self._decider.cache.clear()
            if request.creates and by != "user":
                self._decider.cache.making(path)
        elif not (request.creates or request.disposable or request.searching or lifted or doubted):
            self._note_write(path)

    def note_kept_write(self, path: str, episode: int) -> None:
        """A write that went ahead doubted is evidence after all."""
        tokens = self.prf.path(path[len(self.home) :])
        self.memory.add_writes(episode, {tokens: self.sanitizer.breadth(parent(path))})

    def flush(self) -> None:
        self.memory.write(self.unwritten())

    def unwritten(self) -> Callable[[Store], None] | None:
        """Hands over the writing of what has happened since the last time."""
        writes, self._writes = self._writes, {}
        return self.memory.unwritten(writes)

    def refresh(self) -> None:
        """Rules or lessons changed in the store. The committed scope can shrink for that, and never grow."""
        self.rules.reload()
        self.hosts.refresh()
        self.recall()
        standing = self._carried_over()
        approved = {key: each for key, each in self.policy.approved.items() if key in standing}
        self.policy = replace(self.policy, approved=approved)
        if self.adviser:
            self.adviser.refresh()

    def grants(self) -> list[Rule]:
        served = [root.path for root in self._layout.roots]
        return [grant for grant in self.rules.all() if any(map(grant.touches, served))]

    def revoke(self, id: str) -> bool:
        grant = self.rules.remove(id)
        if grant and Mode.CONNECT in grant.modes:
            self.hosts.revoked(grant)
        elif grant and grant.source == "twin":
            self.policy = replace(self.policy, revoked=self.policy.revoked | {self.prf.path(grant.path)})
        self.refresh()
        return grant is not None

    def ruling(self, path: str, mode: Mode) -> Rule | None:
        return self.rules.book.ruling(path, mode)

    def closed_paths(self) -> list[Rule]:
        """The rules in force that keep something in the workspace from being read."""
        return [rule for rule in self.grants() if rule.effect != "allow" and Mode.READ in rule.modes]

    def _clear(self, start: str) -> None:
        self.prompt = ""
        self.hosts.clear()
        self._fresh_doubts = []
        self._survey(start)
        self.policy = PolicyVote(workspace=len(self.prf.path(self.workspace)))
        self.history = HistoryVote((), WriteModel((), PromptScope(), 0, 0), self.policy, 0)

    def _survey(self, start: str) -> None:
        self.areas = Areas(self._layout, self.workspace, start, self.memory.fences())
        self.sanitizer = Sanitizer(self.prf, self.areas)
        self.recent_writes = RecentWrites(self.home)

    def recall(self, patterns: WriteModel | None = None) -> None:
        """Builds the history vote anew from what the store has learned."""
        reading, task = self.policy.reading, self.task.id
        if patterns is None:
            episodes = self.memory.episodes() if reading.gists and self.areas.home.repository else ()
            tracked = self._layout.tracked(self.home) if episodes else 0
            patterns = WriteModel(episodes, reading, task, len(self.prf.path(self.home)), tracked)
        lessons = self.memory.lessons() if reading.gists else []
        similar = similar_lessons(lessons, reading.gists, task)
        self.history = HistoryVote(similar, patterns, self.policy, task, standing_refusals(reversed(lessons)))

    def _carried_over(self) -> Approvals:
        def earlier(lessons: Iterable[PastAnswer]) -> list[PastAnswer]:
            return [each for each in lessons if each.task != self.task.id or not each.allowed]

        lessons = self.memory.lessons() if self.policy.reading.gists else []
        return carried_over(earlier(lessons), earlier(self.history.lessons), self.policy.reading)

    def _note_write(self, path: str) -> None:
        written = self.recent_writes.written
        if len(written) >= MOST_WRITES or path in written or self.sanitizer.is_bookkeeping(path):
            return
        if within(path, self.home) and self.areas.of(parent(path)).at_home:
            written[path] = None
            self._writes[self.prf.path(path[len(self.home) :])] = self.sanitizer.breadth(parent(path))
