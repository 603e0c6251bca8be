"""`decide` for files, with a cache in front of it and a wording for people behind it."""

from collections.abc import Callable
from dataclasses import replace

from twin.decide import ByRule, ByVotes, Voters, decide
from twin.decision_cache import FolderDecisionCache
from twin.explain import place_of, reason_of, vote_of
from twin.modes import DecidedBy, Mode, Stance
from twin.paths import parent
from twin.question_scope import RecentWrites
from twin.request import Decision, Request, Verdict, Votes
from twin.rules.file_rules import FileRules
from twin.sanitize.access import Opinion
from twin.votes.content.vote import ContentVote
from twin.votes.embedded import EmbeddedVotes

WrapVotes = Callable[[Voters], Voters]


class FileDecider:
    """Holds for one policy, one history and one set of rules."""

    def __init__(self, user: FileRules, content: ContentVote, recent: RecentWrites) -> None:
        self.user = user
        self.cache = FolderDecisionCache(user.policy, user.history, user.rules.book, user.areas)
        self._workspace = user.areas.workspace
        self._votes = EmbeddedVotes(user.policy, user.history, content, user.areas.layout.roots)
        self._recent = recent

    async def decide(self, request: Request, wrap: WrapVotes | None = None) -> Decision:
        """`wrap` lends a model its say. It may object to any name, so only a task's own files are cached."""
        votes = self._votes
        if cached := self.cache.get(request):
            content = votes.content_vote.vote(request, votes.roots.top_of(request.path))
            if content.stance is Stance.ALLOW:
                return cached
            votes = replace(votes, content_heard=content)
        if not self.user.areas.serves(request.path):
            return Decision(Verdict.DENY, "twin", "it is outside the workspace")
        result = await decide(request, self.user, wrap(votes) if wrap else votes)
        if isinstance(result, ByRule):
            return Decision(result.verdict, "rule", result.reason)
        if result.verdict is not Verdict.ALLOW:
            return self._objected(request, result)
        decision = self._granted(request, result)
        # What the reader may have says nothing of what the agent may.
        holds_for_others = (wrap is None or request.own) and not request.for_reader
        if holds_for_others and result.policy[0].depth < request.path.count("/"):
            self.cache.add(request, decision)
        return decision

    def _worded(self, request: Request, result: ByVotes) -> Votes:
        return Votes(
            vote_of(*result.policy, request.path, self._workspace),
            vote_of(*result.history, request.path, self._workspace),
            result.content,
        )

    def _granted(self, request: Request, result: ByVotes) -> Decision:
        rules, policy = self.user.rules, result.policy[0]
        ruled = [rules.book.ruling(place, request.mode) for place in (request.path, *request.origins)]
        if policy.depth and not ruled[0]:
            rules.offer(place_of(*result.policy), request.mode)
        if all(ruled):
            return Decision(result.verdict, "rule", policy.reason)
        return Decision(result.verdict, "twin", policy.reason, self._worded(request, result))

    def _objected(self, request: Request, result: ByVotes) -> Decision:
        against = [heard for heard in (result.policy, result.history) if heard[0].stance is not Stance.ALLOW]
        reasons = [reason_of(*heard, request.path, self._workspace) for heard in against]
        if result.content.stance is not Stance.ALLOW:
            reasons.insert(0, result.content.reason)
            scope = request.path  # Only a grant on the file itself overrules the content vote.
        else:
            scope = self._scope(request, *against[0])
        asks, votes = result.verdict is Verdict.ASK, self._worded(request, result)
        only_patterns = result.content.stance is Stance.ALLOW and all(each.by_pattern for each, _ in against)
        by: DecidedBy = "rule" if result.policy[0].by_option else "twin"
        return Decision(result.verdict, by, "; ".join(reasons), votes, scope if asks else "", only_patterns)

    def _scope(self, request: Request, opinion: Opinion, place: str) -> str:
        areas, scope = self.user.areas, place_of(opinion, place)
        if not areas.serves(scope) or (scope == place and place != request.path):
            return request.path
        unexpected = request.mode is not Mode.READ and not opinion.users_word
        if unexpected and areas.of(parent(place), bool(request.origins)).at_home and opinion.depth:
            return self._recent.scope(request, scope) if areas.home.repository else scope
        return scope
