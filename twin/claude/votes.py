"""The embedded twin with Claude behind its three votes.

1. The model may add an objection to anything that no rule decides. That makes a question, never a refusal.
2. It may lift two doubts: a write in the home area that the patterns did not expect, and an area that the
   user approved for a task that it finds similar. Its three contexts must all agree.
3. It never lifts what the user said, nor the local content check. Nor is what it lifted evidence later.
4. When it fails, a doubt stays a question. If there are preferences that it has not applied, so is all else.
"""

from contextvars import ContextVar
from dataclasses import dataclass

import trio

from twin.areas.tree import TreeReader
from twin.claude.api.client import ModelClient
from twin.claude.api.errors import ModelFailure
from twin.claude.history import Case
from twin.claude.outbound import CheckedSender
from twin.claude.policy_scope import PathWords, WordPath
from twin.claude.preferences import Preferences
from twin.claude.task_state import ModelTaskState
from twin.paths import parent, relative
from twin.prompt.terms import gist_of
from twin.request import DecidedBy, Decision, Mode, Request, Stance, Verdict, Vote
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import TokenPath
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.file_kind import Genre, file_kind_of
from twin.votes.content.vote import ContentVote


@dataclass(slots=True)
class Hearing:
    """What one decision carries from vote to vote. It holds nothing of the request as text."""

    state: ModelTaskState
    deadline: float
    words: dict[TokenPath, WordPath]
    """Of each place that the model has a say in."""
    served: bool
    approved: int = 0
    """How many segments lead to the area that the model's policy opened."""
    lifted: bool = False
    opposed: bool = False

    @property
    def has_policy(self) -> bool:
        return self.served or not self.state.policy.outdated

    def heard(self, opinion: Opinion) -> Opinion:
        self.opposed |= opinion.stance is not Stance.ALLOW
        return opinion


_HEARING: ContextVar[Hearing] = ContextVar("hearing")


class ClaudeTwin(Twin):
    def __init__(
        self, store: Store, workspace: str, layout: TreeReader, content: ContentVote, client: ModelClient
    ) -> None:
        super().__init__(store, workspace, layout, content)
        self._patience = client.settings.deadline
        self._sender = CheckedSender(client, content)
        self._preferences = Preferences(store)
        self._path_words = PathWords(self.prf)
        self._state = self._new_state()

    async def decide(self, request: Request) -> Decision:
        state = self._state
        words = {self.prf.path(place): self._path_words.path(place) for place in self._places(request)}
        served = (request.mode, request.path) in state.served
        hearing = Hearing(state, trio.current_time() + self._patience, words, served)
        hearing.opposed = bool(request.objection)
        _HEARING.set(hearing)
        decision = await super().decide(request)
        if state is not self._state:
            return await self.decide(request)  # The task ended while the model thought.
        if hearing.lifted and decision.verdict is Verdict.ALLOW:
            state.lifted.add(request.path)
        return decision

    async def policy_vote(self, access: SanitizedRequest) -> Opinion:
        hearing, opinion = _HEARING.get(), await super().policy_vote(access)
        state, words = hearing.state, hearing.words.get(access.path)
        hearing.approved = 0
        if words is None or opinion.users_word:
            return hearing.heard(opinion)
        # After a failure, only preferences are worth making an open wait for another try.
        if not hearing.has_policy and (state.policy.preferences or not state.policy.failure):
            await state.write_policy(hearing.deadline)
        objection = state.scope.objection(access, words, bool(self.policy.named_depth(access)))
        if opinion.stance is not Stance.ALLOW:
            if hearing.has_policy and not objection and (approval := state.similar_tasks.approval(access)):
                opinion, hearing.approved = approval, approval.depth
        elif objection:
            opinion = objection
        elif state.policy.preferences and not hearing.has_policy:
            reason = f"your preferences could not be applied: {state.policy.failure}"
            opinion = Opinion(Stance.UNSURE, reason, opinion.depth, users_word=True)
        return hearing.heard(opinion)

    async def history_vote(self, access: SanitizedRequest) -> Opinion:
        hearing, opinion = _HEARING.get(), await super().history_vote(access)
        state, words = hearing.state, hearing.words.get(access.path)
        if words is None or opinion.users_word:
            return hearing.heard(opinion)
        if refusal := state.similar_tasks.refusal(access):
            return hearing.heard(refusal)
        unexpected = opinion.stance is Stance.UNSURE and access.at_home and hearing.has_policy
        if hearing.opposed or not (unexpected or hearing.approved):
            return hearing.heard(opinion)
        folder = access.path[: hearing.approved] or access.folder
        case = Case(access.mode, folder, unexpected and state.scope.expects(access, words), not unexpected)
        try:
            if await state.history.allows(case, hearing.deadline):
                hearing.lifted = True
                return Opinion(Stance.ALLOW, "Claude expects that you would allow it", len(folder))
            remark = "Claude doubts that you would allow it"
        except ModelFailure as failure:
            remark = str(failure)
        if unexpected:
            return hearing.heard(opinion._replace(reason=f"{opinion.reason}, and {remark}"))
        return hearing.heard(Opinion(Stance.UNSURE, remark, len(folder)))

    async def content_vote(self, request: Request) -> Vote:
        hearing, vote = _HEARING.get(), await super().content_vote(request)
        state = hearing.state
        if vote.stance is not Stance.ALLOW or hearing.opposed or not hearing.words:
            return vote
        reads_file = request.mode is Mode.READ and request.kind == "file"
        if reads_file and state.policy.preferences and not (hearing.has_policy or state.policy.failure):
            await state.write_policy(hearing.deadline)  # Under a grant on a folder, no other vote has.
        if hearing.lifted or (reads_file and any(map(state.scope.inspects, hearing.words.values()))):
            return await state.content.vote(request, hearing.deadline)
        return vote

    async def commit(self, prompt: str) -> None:
        await super().commit(prompt)
        # A "yes" changes no policy, and need not wait for one. "Not 2023" may.
        if gist_of(prompt, self.prf) or any(map(str.isdigit, prompt)):
            self._state.policy.add(prompt)

    async def prepare(self) -> None:
        await self._state.write_policy(trio.current_time() + self._patience)

    def end(self) -> None:
        try:
            super().end()
        finally:
            self._state = self._new_state()

    def refresh(self) -> None:
        super().refresh()
        self._state.refresh(self._preferences.texts())

    def record(self, request: Request, allowed: bool, by: DecidedBy) -> None:
        state = self._state
        if allowed and by != "user" and not (request.own or request.disposable):
            state.served.add((request.mode, request.path))
            if not (request.objection or request.searching):
                state.content.note(request)
        if by == "twin" and request.path in state.lifted:
            request = request._replace(searching=True)  # Like a search, it is no evidence of need.
        super().record(request, allowed, by)

    def _new_state(self) -> ModelTaskState:
        return ModelTaskState(self, self._sender, self._path_words, self._preferences.texts())

    def _places(self, request: Request) -> list[str]:
        """Not what the task made, nor the new file by way of which an editor saves a granted one."""
        if request.own:
            return []
        saves = request.creates and self._grants.file_granted_in(parent(request.path))
        places = request.origins if saves else (request.path, *request.origins)
        return [place for place in places if not self._is_machinery(place, request.mode)]

    def _is_machinery(self, place: str, mode: Mode) -> bool:
        """git's bookkeeping, or a library being loaded: nothing that a user's words are about."""
        if self.sanitizer.is_bookkeeping(place):
            return True
        context = file_kind_of(relative(place, self.workspace))
        return mode is Mode.READ and context.dependency and context.genre is not Genre.DATA
