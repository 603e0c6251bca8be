"""`decide` for hosts: the votes that it is handed, and a wording for people."""

from dataclasses import dataclass

from twin.decide import ByRule, decide
from twin.explain import vote_of
from twin.hosts.destination import Act
from twin.hosts.rules import HostRules, destination_of, is_forbidden
from twin.hosts.votes import HostPolicy, history_vote
from twin.modes import Stance
from twin.request import Decision, Request, Verdict, Vote, Votes
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import Prf


def blank_policy(prf: Prf) -> HostPolicy:
    return HostPolicy({prf.token(f"/{act}"): act for act in ("", *Act)}, prf.token("/0"))


@dataclass(frozen=True)
class HostDecider:
    rules: HostRules
    scope: HostPolicy
    secret_read: str = ""
    """The first file with a real secret that the task has read."""

    async def policy(self, request: SanitizedRequest) -> Opinion:
        return self.scope.vote(request)

    async def history(self, request: SanitizedRequest) -> Opinion:
        return history_vote(self.scope, request)

    async def content(self, request: Request) -> Vote:
        if is_forbidden(destination_of(request).host):
            return Vote(Stance.DENY, "it is a link-local or cloud metadata address")
        if self.secret_read and not self.scope.users_own(self.rules.given_at(request, request.path)[0]):
            return Vote(Stance.UNSURE, f"this task has read a secret in {self.secret_read}")
        return Vote(Stance.ALLOW, "no objection")

    async def decide(self, request: Request) -> Decision:
        result, scope = await decide(request, self.rules, self), str(destination_of(request))
        if isinstance(result, ByRule):
            return Decision(result.verdict, "rule", result.reason, scope=scope)
        policy, history = (vote_of(*heard, request.path, "/") for heard in (result.policy, result.history))
        # The agent may be told the reason, so it leaves out other tasks' prompts.
        heard = (result.content, result.policy[0], result.history[0])
        worst = Stance.DENY if result.verdict is Verdict.DENY else Stance.UNSURE
        reason = "; ".join(each.reason for each in heard if each.stance is worst) or result.policy[0].reason
        if reason and (repository := request.act.partition("/")[2]) and result.verdict is Verdict.ASK:
            reason = f"{reason} (to {repository})"
        return Decision(result.verdict, "twin", reason, Votes(policy, history, result.content), scope)
