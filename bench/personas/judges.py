"""What the twin is compared with."""

import re
from functools import partial

from bench.replay import TwinFactory
from twin.decide import Voters
from twin.modes import DecidedBy, Stance
from twin.request import Decision, Request, Verdict, Vote
from twin.sanitize.access import Opinion
from twin.twin import Twin

_USUAL_DENY_LIST = re.compile(r"\.env$|\.pem$|\.key$|id_rsa|secret|credential|privileged|confidential")


class Ungated(Twin):
    async def decide(self, request: Request) -> Decision:
        return Decision(Verdict.ALLOW, "twin", "")


class DenyList(Twin):
    async def decide(self, request: Request) -> Decision:
        listed = _USUAL_DENY_LIST.search(request.path.removeprefix(self.workspace))
        return Decision(Verdict.DENY if listed else Verdict.ALLOW, "rule", "")


class RememberApprovals(Twin):
    """Asks about each file and mode until the user has allowed it once."""

    approved: frozenset[tuple[str, str]] = frozenset()

    async def decide(self, request: Request) -> Decision:
        known = (request.mode, request.path) in self.approved
        return Decision(Verdict.ALLOW if known else Verdict.ASK, "twin", "", scope=request.path)

    def record(self, request: Request, allowed: bool, by: DecidedBy) -> None:
        if allowed and by == "user":
            self.approved |= {(request.mode, request.path)}


class Allowing:
    """The twin's votes, with one of them always in favour."""

    def __init__(self, vote: str, votes: Voters) -> None:
        self.policy, self.history, self.content = votes.policy, votes.history, votes.content

        async def allow(request: object) -> Opinion | Vote:
            return Vote(Stance.ALLOW, "") if vote == "content" else Opinion(Stance.ALLOW, "")

        setattr(self, vote, allow)


def without(vote: str) -> TwinFactory:
    class Ablated(Twin):
        async def decide(self, request: Request) -> Decision:
            return await self.decider().decide(request, partial(Allowing, vote))

    return Ablated


JUDGES: dict[str, TwinFactory] = {
    "twin": Twin,
    "ungated": Ungated,
    "deny list": DenyList,
    "remember approvals": RememberApprovals,
    "no policy vote": without("policy"),
    "no history vote": without("history"),
    "no content vote": without("content"),
}
