"""Decides a request: the user's rules first, then the three votes. See `twin.verdict` for the rule."""

from twin.areas.areas import Areas
from twin.decision_cache import FolderDecisionCache
from twin.explain import place_of, reason_of, vote_of
from twin.paths import parent, relative, within
from twin.question_scope import RecentWrites
from twin.request import Decision, Mode, Request, Stance, Verdict, Vote, Votes
from twin.rules.in_force import RulesInForce
from twin.rules.rules import Rule
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.sanitizer import Sanitizer
from twin.verdict import conjunction, strictest
from twin.votes.content.vote import ContentVote
from twin.votes.history.vote import HistoryVote
from twin.votes.policy import PolicyVote

_RULED = {"allow": "allowed", "deny": "denied", "quarantine": "quarantined"}
_BESIDE_GRANTED = Opinion(Stance.ALLOW, "it is new, and beside a file that you allowed")


class Judge:
    """The half of the twin that decides. It changes nothing; `Twin` keeps its state up to date."""

    workspace: str
    content: ContentVote
    areas: Areas
    sanitizer: Sanitizer
    policy: PolicyVote
    history: HistoryVote
    _grants: RulesInForce
    _burst: RecentWrites
    _shortcuts: FolderDecisionCache
    _embedded: bool
    """No model has a say. One may object to any name, so then only a task's own files take shortcuts."""

    # The three votes. A twin that consults a model overrides these.

    async def policy_vote(self, access: SanitizedRequest) -> Opinion:
        return self.policy.vote(access)

    async def history_vote(self, access: SanitizedRequest) -> Opinion:
        return self.history.vote(access)

    async def content_vote(self, request: Request) -> Vote:
        return self.content.vote(request, self.workspace)

    async def decide(self, request: Request) -> Decision:
        """Teaches nothing and logs nothing."""
        known = self._shortcuts
        if not (
            known.policy is self.policy and known.history is self.history and known.book is self._grants.book
        ):
            known = self._shortcuts = FolderDecisionCache(self.policy, self.history, self._grants.book)
        decision = known.get(request)
        if decision and self.content.vote(request, self.workspace).stance is Stance.ALLOW:
            return decision
        return await self._hear(request, known)

    async def _hear(self, request: Request, known: FolderDecisionCache) -> Decision:
        if not self.areas.serves(request.path):
            return Decision(Verdict.DENY, "twin", "it is outside the workspace")
        places = (request.path, *request.origins)
        rules = [self._grants.book.ruling(place, request.mode) for place in places]
        if decision := self._by_rule(request, places, rules):
            return decision

        heard = [
            await self._opinions(request, place, rule) for place, rule in zip(places, rules, strict=True)
        ]
        policy = strictest((opinions[0], place) for opinions, place in zip(heard, places, strict=True))
        history = strictest((opinions[1], place) for opinions, place in zip(heard, places, strict=True))
        on_file = all(opinions[2] for opinions in heard)
        votes = Votes(
            vote_of(*policy, request.path, self.workspace),
            vote_of(*history, request.path, self.workspace),
            Vote(Stance.ALLOW, policy[0].reason) if on_file else await self.content_vote(request),
        )
        verdict = conjunction(votes)
        if verdict is not Verdict.ALLOW:
            return self._objected(request, verdict, votes, [policy, history])
        if policy[0].depth and not rules[0]:
            self._grants.offer(place_of(*policy), request.mode)
        by_rule = all(rules)
        decision = Decision(
            verdict, "rule" if by_rule else "twin", policy[0].reason, None if by_rule else votes
        )
        if (self._embedded or request.own) and policy[0].depth < request.path.count("/"):
            known.add(request, decision)
        return decision

    def _by_rule(
        self, request: Request, places: tuple[str, ...], rules: list[Rule | None]
    ) -> Decision | None:
        for place, rule in zip(places, rules, strict=True):
            if rule and rule.effect != "allow":
                came = (
                    "" if place == request.path else f"it came from {relative(place, self.workspace)}, and "
                )
                return Decision(Verdict.DENY, "rule", came + self._said(rule))
        moves_folder = request.kind == "folder" and request.mode is Mode.DELETE and not request.own
        if moves_folder and (guard := self._grants.book.guard_inside(request.path)):
            return Decision(Verdict.DENY, "rule", f"{self._said(guard)}, which is inside it")
        if rules[0] and all(rule and rule.path == place for place, rule in zip(places, rules, strict=True)):
            return Decision(Verdict.ALLOW, "rule", self._said(rules[0]))
        return None

    def _said(self, rule: Rule) -> str:
        return f"you {_RULED[rule.effect]} {relative(rule.path, self.workspace)}"

    async def _opinions(
        self, request: Request, place: str, rule: Rule | None
    ) -> tuple[Opinion, Opinion, bool]:
        """Policy and history on one place that the file has been, and whether the file itself is granted."""
        access = self.sanitizer.access(request, place)
        objection = self.policy.objection(access)
        if rule:
            depth = rule.path.rstrip("/").count("/")
            more_specific = objection and objection.depth > depth
            if not more_specific and not (rule.answered and depth < access.border):
                granted = Opinion(Stance.ALLOW, self._said(rule))
                return granted, granted, rule.path == place
        if access.at_home and access.overwrites and self.history.patterns.narrows:
            access = self.sanitizer.detailed(access, place)
        if not objection and (habit := self.history.habit(access)):
            return habit, habit, True
        saves = not (objection or access.at_home or access.is_folder) and access.creates
        if saves and self._grants.file_granted_in(parent(place)):
            return _BESIDE_GRANTED, await self.history_vote(access), False
        return await self.policy_vote(access), await self.history_vote(access), False

    def _objected(
        self, request: Request, verdict: Verdict, votes: Votes, opinions: list[tuple[Opinion, str]]
    ) -> Decision:
        against = [(opinion, place) for opinion, place in opinions if opinion.stance is not Stance.ALLOW]
        reasons = [reason_of(opinion, place, request.path, self.workspace) for opinion, place in against]
        if votes.content.stance is not Stance.ALLOW:
            reasons.insert(0, votes.content.reason)
            scope = request.path  # Only a grant on the file itself overrules the content vote.
        else:
            scope = self._scope(request, *against[0])
        return Decision(verdict, "twin", "; ".join(reasons), votes, scope if verdict is Verdict.ASK else "")

    def _scope(self, request: Request, opinion: Opinion, place: str) -> str:
        scope = place_of(opinion, place)
        if not within(scope, self.workspace) or (scope == place and place != request.path):
            return request.path
        unexpected = request.mode is not Mode.READ and not opinion.users_word
        if unexpected and self.areas.of(parent(place), bool(request.origins)).at_home and opinion.depth:
            return self._burst.scope(request, scope) if self.areas.home.repository else scope
        return scope
