"""What the model has to say in one task: its three contexts, and the policy that it committed."""

import time

from twin.claude.content_context import ContentContext
from twin.claude.history_context import HistoryContext, Recollection
from twin.claude.kindred import Kindred, answered_tasks
from twin.claude.outbox import Facts, Outbox
from twin.claude.policy_context import PolicyContext
from twin.claude.scope import Scope, Wordbook
from twin.lessons import Lesson
from twin.request import Mode
from twin.twin import Twin


class Counsel:
    def __init__(self, twin: Twin, outbox: Outbox, wordbook: Wordbook, preferences: list[str]) -> None:
        self._twin = twin
        self._outbox = outbox
        self._wordbook = wordbook
        self._began = time.time()
        self.policy = PolicyContext(outbox, preferences)
        self.history = HistoryContext(outbox, self._recollection)
        self.content = ContentContext(outbox, twin.content, twin.workspace, self._policy_for_content)
        self.scope = Scope()
        self.kindred = Kindred((), (), twin.policy, twin.task.id)
        self.served: set[tuple[Mode, str]] = set()
        """Granted in this task. These go on being served while a new policy is awaited."""
        self.lifted: set[str] = set()
        """Granted on the model's word."""

    async def write_policy(self, deadline: float) -> None:
        if self.policy.outdated:
            await self.policy.update(self._answered_tasks, deadline, self._apply)

    def refresh(self, preferences: list[str]) -> None:
        if preferences != self.policy.preferences:
            self.policy = PolicyContext(self._outbox, preferences, self.policy.prompts)
            self.history = HistoryContext(self._outbox, self._recollection)
            self.served.clear()
        self._apply()

    def _apply(self) -> None:
        twin, policy = self._twin, self.policy
        # Until the next draft arrives, the last one's limits hold.
        if policy.draft:
            self.scope = Scope.sanitized(policy.draft, self._wordbook, twin.policy.workspace)
        elif not policy.outdated:
            self.scope = Scope()
        self.kindred = Kindred(self._earlier_lessons(), policy.similar, twin.policy, twin.task.id)

    def _answered_tasks(self) -> list[str]:
        twin = self._twin
        repository = twin.prf.path(twin.home) if twin.areas.home.repository else None
        return answered_tasks(self._earlier_lessons(), repository)

    def _earlier_lessons(self) -> list[Lesson]:
        """The scope can shrink during a task, and never grow."""
        return [each for each in self._twin.memory.lessons() if each.time < self._began or not each.allowed]

    def _recollection(self) -> Recollection:
        twin = self._twin
        return Recollection(
            twin.task.text,
            self.policy.preferences,
            twin.policy.reading.gists,
            twin.memory.lessons(),
            twin.memory.episodes(),
            twin.prf.path(twin.workspace),
            twin.prf.path(twin.home),
        )

    def _policy_for_content(self) -> Facts:
        """The paper's P2 variant."""
        if not self._outbox.client.settings.content_sees_policy:
            return {}
        return {key: value for key, value in self.policy.stated().items() if key != "likely_change"}
