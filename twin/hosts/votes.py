"""The policy and history votes on a host. They see only tokens, and what the user said and set."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from twin.hosts.answers import HostAnswer
from twin.hosts.destination import Act
from twin.hosts.standing import HostRole
from twin.learning.answers import DAY
from twin.modes import Stance
from twin.prompt.terms import TermVector, likeness
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import Token, TokenPath
from twin.votes.history.similarity import SAME_KIND, SIMILAR
from twin.votes.history.vote import APPROVALS_FOR_A_HABIT, FRESH_DAYS

_STANDING = {
    HostRole.SERVICE: "it is the agent's own service",
    HostRole.LENT: "you lent a secret for it",
    HostRole.MCP: "it is one of your MCP servers",
    HostRole.REGISTRY: "it is a package registry of your tools",
    HostRole.GIT: "it is your git remote",
    HostRole.GIT_BY_SSH: "it is your git remote, and you lent your ssh-agent",
}
_DOUBTS = {
    "": "it is a new host, and the task does not name it",
    Act.UPLOAD: "the host is open for fetching, and this may be an upload",
    Act.PUSH: "it is a git push",
    Act.CREDENTIAL: "the request carries a credential that is not yours",
    Act.LOGIN: "it would use your GitHub login, which itself stays outside",
    Act.PRIVATE: "the name leads into a private network",
    Act.PUBLISH: "it would publish a server of the sandbox, whose pages then run in your browser",
}
_REACHING = ("", Act.PRIVATE)
_ASKED_ONCE = (Act.PUBLISH, Act.LOGIN)


@dataclass(frozen=True)
class HostPolicy:
    acts: Mapping[Token, str]
    """The name of each act. Any other token stands for a push."""
    any_port: Token
    standing: Mapping[TokenPath, HostRole] = field(default_factory=dict)
    said: Mapping[TokenPath, Stance] = field(default_factory=dict)
    revoked: frozenset[TokenPath] = frozenset()
    answers: Sequence[HostAnswer] = ()
    """Of earlier tasks, newest first."""
    gists: Sequence[TermVector] = ()

    def act(self, request: SanitizedRequest) -> str:
        return self.acts.get(request.path[2], Act.PUSH)

    def _about_host(self, request: SanitizedRequest) -> tuple[TokenPath, TokenPath]:
        return request.path[:2], (request.path[0], self.any_port)

    def role(self, request: SanitizedRequest) -> HostRole | None:
        return next(filter(None, map(self.standing.get, self._about_host(request))), None)

    def words(self, request: SanitizedRequest) -> Stance | None:
        return next(filter(None, map(self.said.get, self._about_host(request))), None)

    def vote(self, request: SanitizedRequest) -> Opinion:
        if opinion := self.users_own(request):
            return opinion
        if approvals := self._approvals(request):
            return Opinion(Stance.ALLOW, "you approved it before", 0, tuple(filter(None, approvals)))
        return Opinion(Stance.UNSURE, _DOUBTS[self.act(request)])

    def users_own(self, request: SanitizedRequest) -> Opinion | None:
        """What the user's settings and words say, leaving aside all that was learned."""
        act, role, words = self.act(request), self.role(request), self.words(request)
        if act == Act.PUBLISH:
            role = words = None
        if role is not HostRole.SERVICE and words is Stance.DENY:
            return Opinion(Stance.DENY, "the task says to keep away from it", users_word=True)
        if role is not HostRole.SERVICE and words is Stance.UNSURE:
            return Opinion(Stance.UNSURE, "you may have said to keep away from it", users_word=True)
        if request.path in self.revoked:
            return Opinion(Stance.UNSURE, "you revoked the twin's grant", users_word=True)
        # Only an address from the user's own settings may lead to this machine.
        if role in _STANDING and (act in _REACHING or (act == Act.LOCAL and role is not HostRole.LENT)):
            return Opinion(Stance.ALLOW, _STANDING[role])
        if words is Stance.ALLOW and act in _REACHING:
            return Opinion(Stance.ALLOW, "the task names it")
        if role is HostRole.TELEMETRY:
            return Opinion(Stance.DENY, "it is the agent's telemetry or update check")
        if act == Act.LOCAL:
            return Opinion(Stance.DENY, "the name leads to this machine itself")
        return None

    def _approvals(self, request: SanitizedRequest) -> list[str]:
        """The prompts behind them. What sends data to a shared host is never opened this way."""
        act, given = self.act(request), list(takewhile(lambda each: each.allowed, self.about(request)))
        if act in _ASKED_ONCE or (
            act in _REACHING and len({each.task for each in given}) >= APPROVALS_FOR_A_HABIT
        ):
            return [each.prompt for each in given]
        return [each.prompt for each in given if act in _REACHING and self.likeness(each) >= SIMILAR]

    def about(self, request: SanitizedRequest) -> list[HostAnswer]:
        return [each for each in self.answers if each.place == request.path]

    def likeness(self, answer: HostAnswer) -> float:
        return max((likeness(own, other) for own in answer.gists for other in self.gists), default=0)


def history_vote(policy: HostPolicy, request: SanitizedRequest) -> Opinion:
    """It can only take away, for a refusal that was the user's last word on the destination."""
    answers = policy.about(request)
    if not answers or (last := answers[0]).allowed or policy.words(request) is Stance.ALLOW:
        return Opinion(Stance.ALLOW, "nothing that you said or did before speaks against it")
    behind = (last.prompt,) if last.prompt else ()
    fresh = time.time() - last.time < FRESH_DAYS * DAY
    act = policy.act(request)
    if fresh and (act == Act.PUBLISH or (act in _REACHING and policy.likeness(last) >= SAME_KIND)):
        return Opinion(Stance.DENY, "you refused it for a similar task", 0, behind, users_word=True)
    return Opinion(Stance.UNSURE, "you refused it before", 0, behind, users_word=True)
