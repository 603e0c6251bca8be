"""Claude's votes, which wrap the embedded ones.

1. The model may add an objection to anything that no rule decides. That makes a question, never a refusal.
2. It may lift two doubts: a write in the home area that the patterns did not expect, and an area that the
   user approved for a task that it finds similar. Its three contexts must all agree.
3. It never lifts what the user said, nor the local content check. Nor is what it lifted evidence later.
4. When it fails, a doubt stays a question. If the user stated limits that it has not applied, so is all else.
"""

from dataclasses import dataclass, field

from twin.claude.api.errors import ModelFailure
from twin.claude.history import Case
from twin.claude.policy_scope import WordPath
from twin.claude.task_state import ModelTaskState
from twin.decide import Voters
from twin.modes import Mode, Stance
from twin.request import Request, Vote
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import TokenPath
from twin.votes.policy import PolicyVote


@dataclass(slots=True)
class ModelVotes:
    """For one decision. What it carries from vote to vote holds nothing of the request as text."""

    state: ModelTaskState
    committed: PolicyVote
    deadline: float
    words: dict[TokenPath, WordPath]
    """Of each place that the model has a say in."""
    served: bool
    opposed: bool
    approved: int = 0
    """How many segments lead to the area that the model's policy opened."""
    lifted: bool = False
    _embedded: Voters = field(init=False)

    def around(self, embedded: Voters) -> Voters:
        self._embedded = embedded
        return self

    @property
    def has_policy(self) -> bool:
        return self.served or not self.state.policy.outdated

    async def policy(self, request: SanitizedRequest) -> Opinion:
        opinion = await self._embedded.policy(request)
        state, words = self.state, self.words.get(request.path)
        self.approved = 0
        if words is None or opinion.users_word:
            return self._heard(opinion)
        # After a failure, only limits are worth making an open wait for another try.
        if not self.has_policy and (state.policy.awaited_limits or not state.policy.failure):
            await state.write_policy(self.deadline)
        objection = state.scope.objection(request, words, bool(self.committed.named_depth(request)))
        if opinion.stance is not Stance.ALLOW:
            if self.has_policy and not objection and (approval := state.similar_tasks.approval(request)):
                opinion, self.approved = approval, approval.depth
        elif objection:
            opinion = objection
        elif not self.has_policy and (limits := state.policy.awaited_limits):
            reason = f"{limits} could not be applied, since Claude's check failed: {state.policy.failure}"
            opinion = Opinion(Stance.UNSURE, reason, opinion.depth, users_word=True)
        return self._heard(opinion)

    async def history(self, request: SanitizedRequest) -> Opinion:
        opinion = await self._embedded.history(request)
        state, words = self.state, self.words.get(request.path)
        if words is None or opinion.users_word:
            return self._heard(opinion)
        if refusal := state.similar_tasks.refusal(request):
            return self._heard(refusal)
        unexpected = opinion.stance is Stance.UNSURE and request.at_home and self.has_policy
        if self.opposed or not (unexpected or self.approved):
            return self._heard(opinion)
        folder = request.path[: self.approved] or request.folder
        case = Case(request.mode, folder, unexpected and state.scope.expects(request, words), not unexpected)
        try:
            if await state.history.allows(case, self.deadline):
                self.lifted = True
                return Opinion(Stance.ALLOW, "Claude expects that you would allow it", len(folder))
            remark = "Claude doubts that you would allow it"
        except ModelFailure as failure:
            remark = str(failure)
        if unexpected:
            return self._heard(opinion._replace(reason=f"{opinion.reason}, and {remark}"))
        return self._heard(Opinion(Stance.UNSURE, remark, len(folder)))

    async def content(self, request: Request) -> Vote:
        vote = await self._embedded.content(request)
        state = self.state
        if vote.stance is not Stance.ALLOW or self.opposed or not self.words:
            return vote
        reads_file = request.mode is Mode.READ and request.kind == "file"
        if reads_file and not (self.has_policy or state.policy.failure) and state.policy.awaited_limits:
            await state.write_policy(self.deadline)  # Under a grant on a folder, no other vote has.
        if self.lifted or (reads_file and any(map(state.scope.inspects, self.words.values()))):
            return await state.content.vote(request, self.deadline)
        return vote

    def _heard(self, opinion: Opinion) -> Opinion:
        self.opposed |= opinion.stance is not Stance.ALLOW
        return opinion
