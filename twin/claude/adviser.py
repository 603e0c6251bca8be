"""Claude's part in a twin: it follows the task, and wraps the votes of each decision."""

import trio

from twin.areas.tree import TreeReader
from twin.claude.api.client import ModelClient
from twin.claude.outbound import CheckedSender
from twin.claude.policy_scope import PathWords
from twin.claude.preferences import Preferences
from twin.claude.task_state import ModelTaskState
from twin.claude.votes import ModelVotes
from twin.modes import DecidedBy, Mode
from twin.paths import parent
from twin.prompt.terms import gist_of
from twin.request import Decision, Request, Verdict
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.file_kind import Genre
from twin.votes.content.vote import ContentVote


def twin_with_claude(
    store: Store, workspace: str, layout: TreeReader, content: ContentVote, client: ModelClient
) -> Twin:
    twin = Twin(store, workspace, layout, content)
    twin.adviser = ClaudeAdviser(twin, store, client)
    return twin


class ClaudeAdviser:
    def __init__(self, twin: Twin, store: Store, client: ModelClient) -> None:
        self._twin = twin
        self._patience = client.settings.deadline
        self._sender = CheckedSender(client, twin.content)
        self._preferences = Preferences(store)
        self._path_words = PathWords(twin.prf)
        self.end()

    async def decide(self, request: Request) -> Decision:
        twin, state = self._twin, self._state
        votes = ModelVotes(
            state,
            twin.policy,
            trio.current_time() + self._patience,
            {twin.prf.path(place): self._path_words.path(place) for place in self._places(request)},
            served=(request.mode, request.path) in state.served,
            opposed=bool(request.objection),
        )
        decision = await twin.decider().decide(request, votes.around)
        if state is not self._state:
            return await self.decide(request)  # The task ended while the model thought.
        if votes.lifted and decision.verdict is Verdict.ALLOW:
            state.lifted.add(request.path)
        return decision

    def commit(self, prompt: str) -> None:
        # A "yes" changes no policy, and need not wait for one. "Not 2023" may.
        if gist_of(prompt, self._twin.prf) or any(map(str.isdigit, prompt)):
            self._state.policy.add(prompt)

    async def prepare(self) -> None:
        await self._state.write_policy(trio.current_time() + self._patience)

    def end(self) -> None:
        self._state = ModelTaskState(self._twin, self._sender, self._path_words, self._preferences.texts())

    def refresh(self) -> None:
        self._state.refresh(self._preferences.texts())

    def record(self, request: Request, allowed: bool, by: DecidedBy) -> bool:
        state = self._state
        if allowed and by != "user" and not (request.own or request.disposable):
            state.served.add((request.mode, request.path))
            if not (request.objection or request.searching):
                state.content.note(request)
        return by == "twin" and request.path in state.lifted

    def _places(self, request: Request) -> list[str]:
        """Not what the task made, nor the new file by way of which an editor saves a granted one."""
        if request.own:
            return []
        saves = request.creates and self._twin.rules.file_granted_in(parent(request.path))
        places = request.origins if saves else (request.path, *request.origins)
        return [place for place in places if not self._is_machinery(place, request.mode)]

    def _is_machinery(self, place: str, mode: Mode) -> bool:
        """git's bookkeeping, or a library being loaded: nothing that a user's words are about."""
        if self._twin.sanitizer.is_bookkeeping(place):
            return True
        [kind] = self._twin.content.kinds_at([place], self._twin.workspace)
        return mode is Mode.READ and kind.dependency and kind.genre is not Genre.DATA
