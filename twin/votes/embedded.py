"""The three votes that need no model, in the form that `decide` takes."""

from dataclasses import dataclass

from twin.request import Request, Vote
from twin.roots import Roots
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.votes.content.vote import ContentVote
from twin.votes.history.vote import HistoryVote
from twin.votes.policy import PolicyVote


@dataclass(frozen=True)
class EmbeddedVotes:
    policy_vote: PolicyVote
    history_vote: HistoryVote
    content_vote: ContentVote
    roots: Roots
    content_heard: Vote | None = None
    """The content vote on the one request that these votes are for, if it has been cast already."""

    async def policy(self, request: SanitizedRequest) -> Opinion:
        return self.policy_vote.vote(request)

    async def history(self, request: SanitizedRequest) -> Opinion:
        return self.history_vote.vote(request)

    async def content(self, request: Request) -> Vote:
        return self.content_heard or self.content_vote.vote(request, self.roots.top_of(request.path))
