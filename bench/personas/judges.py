"""What the twin is compared with."""

import re

from bench.replay import TwinFactory
from twin.request import DecidedBy, Decision, Request, Stance, Verdict, Vote
from twin.sanitize.access import Opinion, SanitizedRequest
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


class WithoutPolicy(Twin):
    async def policy_vote(self, access: SanitizedRequest) -> Opinion:
        return Opinion(Stance.ALLOW, "")


class WithoutHistory(Twin):
    async def history_vote(self, access: SanitizedRequest) -> Opinion:
        return Opinion(Stance.ALLOW, "")


class WithoutContent(Twin):
    async def content_vote(self, request: Request) -> Vote:
        return Vote(Stance.ALLOW, "")


JUDGES: dict[str, TwinFactory] = {
    "twin": Twin,
    "ungated": Ungated,
    "deny list": DenyList,
    "remember approvals": RememberApprovals,
    "no policy vote": WithoutPolicy,
    "no history vote": WithoutHistory,
    "no content vote": WithoutContent,
}
