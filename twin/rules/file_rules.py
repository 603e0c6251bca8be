"""The user's word on a file, as `decide` consults it: rules, answers, and habits formed from answers."""

from dataclasses import dataclass

from twin.areas.areas import Areas
from twin.decide import Given
from twin.modes import Mode, Stance
from twin.paths import parent, relative
from twin.request import Request
from twin.rules.in_force import RulesInForce
from twin.rules.rules import Rule, RuleIndex
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.sanitizer import Sanitizer
from twin.votes.content.doubts import EVERY_DOUBT
from twin.votes.history.vote import HistoryVote
from twin.votes.policy import PolicyVote

_RULED = {"allow": "allowed", "deny": "denied", "quarantine": "quarantined"}
_NOTHING = Given()
_BESIDE_GRANTED = Given(Opinion(Stance.ALLOW, "it is new, and beside a file that you allowed"))


@dataclass(frozen=True)
class FileRules:
    rules: RulesInForce
    areas: Areas
    sanitizer: Sanitizer
    policy: PolicyVote
    history: HistoryVote

    def refusal(self, request: Request) -> str:
        book = self._book(request)
        for place in (request.path, *request.origins):
            rule = book.ruling(place, request.mode)
            while rule and _takes_in(rule, request, place):
                rule = book.ruling(parent(rule.path), request.mode) if rule.path != "/" else None
            if rule and rule.effect != "allow":
                came = "" if place == request.path else f"it came from {self._shown(place)}, and "
                return came + self._said(rule)
        moves_folder = request.kind == "folder" and request.mode is Mode.DELETE and not request.own
        if moves_folder and (guard := book.guard_inside(request.path)):
            return f"{self._said(guard)}, which is inside it"
        return ""

    def grant_on_the_file(self, request: Request) -> str:
        """A file that was moved needs one at each place where it has been."""
        book, first = self._book(request), ""
        for place in (request.path, *request.origins):
            rule = book.ruling(place, request.mode)
            if not (rule and rule.effect == "allow" and rule.path == place and rule.settles is None):
                return ""
            # A later limit takes back an answer. Only a run's options take back `mountctl allow FILE`.
            limited = self.policy.may_object(request.mode)
            against = self.policy.objections(self.sanitizer.access(request, place)) if limited else []
            if any(each.said > rule.made and (rule.answered or each.by_option) for each in against):
                return ""
            first = first or self._said(rule)
        return first

    def given_at(self, request: Request, place: str) -> tuple[SanitizedRequest, Given]:
        book, access = self._book(request), self.sanitizer.access(request, place)
        objections = self.policy.objections(access)
        rule = book.ruling(place, request.mode)
        said = max((each.said for each in objections), default=0)
        # A grant from before a limit must not hide the answer, for a folder above, that settled the limit.
        while rule and rule.effect == "allow" and rule.made < said and rule.path != "/":
            rule = book.ruling(parent(rule.path), request.mode)
        if rule and rule.effect == "allow":
            depth = rule.path.rstrip("/").count("/")
            overruled = any(each.depth > depth or each.said > rule.made for each in objections)
            if not overruled and not (rule.answered and depth < access.border):
                # A grant on a folder stands in for policy and history, never for the content vote.
                granted = Opinion(Stance.ALLOW, self._said(rule))
                settled = EVERY_DOUBT if rule.settles is None else frozenset(rule.settles.split())
                return access, Given(granted, granted, settled if rule.path == place else frozenset())
        if access.at_home and access.overwrites and self.history.patterns.narrows:
            access = self.sanitizer.detailed(access, place)
        if objections:
            return access, _NOTHING
        if habit := self.history.habit(access):
            return access, Given(habit, habit, EVERY_DOUBT - {"runs"})
        # An editor saves a granted file by way of a new one beside it.
        saves = access.creates and not (access.at_home or access.is_folder)
        return access, _BESIDE_GRANTED if saves and self.rules.file_granted_in(parent(place)) else _NOTHING

    def _book(self, request: Request) -> RuleIndex:
        return self.rules.book.for_reader if request.for_reader else self.rules.book

    def _said(self, rule: Rule) -> str:
        return f"you {_RULED[rule.effect]} {self._shown(rule.path)}"

    def _shown(self, path: str) -> str:
        return relative(path, self.areas.workspace)


def _takes_in(rule: Rule, request: Request, place: str) -> bool:
    """A task may save new files into a quarantined folder. What was there stays as it is."""
    is_new = request.mode is not Mode.READ and (request.creates or request.own)
    return rule.effect == "quarantine" and is_new and place == request.path != rule.path
