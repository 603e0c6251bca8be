"""The rule. Every grant in pincerfs comes out of `decide`, which changes nothing and does no I/O."""

from typing import NamedTuple, Protocol

from twin.modes import Stance
from twin.request import Request, Verdict, Vote
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.votes.content.doubts import EVERY_DOUBT, is_settled

Heard = tuple[Opinion, str]
"""An opinion, and the place that it is about: the request's path, or one that the file came from."""


class Voters(Protocol):
    async def policy(self, request: SanitizedRequest) -> Opinion: ...
    async def history(self, request: SanitizedRequest) -> Opinion: ...
    async def content(self, request: Request) -> Vote: ...


class Given(NamedTuple):
    """What the user has granted at one place, as the votes that it stands in for."""

    policy: Opinion | None = None
    history: Opinion | None = None
    content: frozenset[str] = frozenset()
    """The kinds of doubt that the user has settled."""


class UsersWord(Protocol):
    def refusal(self, request: Request) -> str: ...
    def grant_on_the_file(self, request: Request) -> str: ...
    def given_at(self, request: Request, place: str) -> tuple[SanitizedRequest, Given]: ...


class ByRule(NamedTuple):
    verdict: Verdict
    reason: str


class ByVotes(NamedTuple):
    verdict: Verdict
    policy: Heard
    history: Heard
    content: Vote


async def decide(request: Request, user: UsersWord, votes: Voters) -> ByRule | ByVotes:
    # 1. A rule that refuses the file, or a place that it came from, decides.
    if reason := user.refusal(request):
        return ByRule(Verdict.DENY, reason)
    # 2. So does a grant that the user typed for the file itself.
    if reason := user.grant_on_the_file(request):
        return ByRule(Verdict.ALLOW, reason)
    # 3. Policy and history judge each place that the file has been, from tokens only.
    policies, histories, settled = [], [], EVERY_DOUBT
    for place in (request.path, *request.origins):
        tokens, given = user.given_at(request, place)
        policies.append((given.policy or await votes.policy(tokens), place))
        histories.append((given.history or await votes.history(tokens), place))
        settled &= given.content
    policy, history = max(policies, key=_strictness), max(histories, key=_strictness)
    # 4. The content vote sees names and bytes, and can only object. A yes settles the doubt that was shown.
    content = await votes.content(request)
    if settled and content.stance is not Stance.ALLOW and is_settled(content.reason, settled):
        content = Vote(Stance.ALLOW, policy[0].reason)
    # 5. All three must allow. One `deny` refuses, and anything else is a question.
    return ByVotes(conjunction(policy[0].stance, history[0].stance, content.stance), policy, history, content)


def conjunction(*stances: Stance) -> Verdict:
    if Stance.DENY in stances:
        return Verdict.DENY
    return Verdict.ASK if Stance.UNSURE in stances else Verdict.ALLOW


def _strictness(heard: Heard) -> tuple[int, bool]:
    return (Stance.ALLOW, Stance.UNSURE, Stance.DENY).index(heard[0].stance), not heard[0].by_pattern
