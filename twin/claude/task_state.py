"""What the model has to say in one task: its three contexts, and the policy that it committed."""

import time

from twin.claude.content import ModelContent
from twin.claude.history import HistoryFacts, ModelHistory
from twin.claude.outbound import CheckedSender, Facts
from twin.claude.policy import ModelPolicy
from twin.claude.policy_scope import PathWords, Scope
from twin.claude.similar_tasks import SimilarTaskAnswers, answered_tasks
from twin.learning.answers import PastAnswer
from twin.modes import Mode
from twin.twin import Twin


class ModelTaskState:
    def __init__(
        self, twin: Twin, sender: CheckedSender, path_words: PathWords, preferences: list[str]
    ) -> None:
        self._twin = twin
        self._sender = sender
        self._path_words = path_words
        self._began = time.time()
        self.policy = ModelPolicy(sender, preferences)
        self.history = ModelHistory(sender, self._recollection)
        self.content = ModelContent(sender, twin.content, twin.workspace, self._policy_for_content)
        self.scope = Scope()
        self.similar_tasks = SimilarTaskAnswers((), (), twin.policy, twin.task.id)
        self.served: set[tuple[Mode, str]] = set()
        """Granted in this task. These go on being served while a new policy is awaited."""
        self.lifted: set[str] = set()
        """Granted on the model's word."""

    async def write_policy(self, deadline: float) -> None:
        if self.policy.outdated:
            await self.policy.update(self._answered_tasks, deadline, self._apply)

    def refresh(self, preferences: list[str]) -> None:
        if preferences != self.policy.preferences:
            self.policy = ModelPolicy(self._sender, preferences, self.policy.prompts)
            self.history = ModelHistory(self._sender, self._recollection)
            self.served.clear()
        self._apply()

    def _apply(self) -> None:
        twin, policy = self._twin, self.policy
        # Until the next draft arrives, the last one's limits hold.
        if policy.draft:
            self.scope = Scope.sanitized(policy.draft, self._path_words, twin.policy.workspace)
        elif not policy.outdated:
            self.scope = Scope()
        self.similar_tasks = SimilarTaskAnswers(
            self._earlier_lessons(), policy.similar, twin.policy, twin.task.id
        )

    def _answered_tasks(self) -> list[str]:
        twin = self._twin
        repository = twin.prf.path(twin.home) if twin.areas.home.repository else None
        return answered_tasks(self._earlier_lessons(), repository)

    def _earlier_lessons(self) -> list[PastAnswer]:
        """The scope can shrink during a task, and never grow."""
        return [each for each in self._twin.memory.lessons() if each.time < self._began or not each.allowed]

    def _recollection(self) -> HistoryFacts:
        twin = self._twin
        return HistoryFacts(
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
        if not self._sender.client.settings.content_sees_policy:
            return {}
        return {key: value for key, value in self.policy.stated().items() if key != "likely_change"}
