"""The user's own word on a host. The most specific rule wins, and a refusal wins a tie."""

from collections.abc import Iterable

from twin.decide import Given
from twin.hosts.addresses import AddressKind, kind_of
from twin.hosts.destination import EVERY_HOST, LOCALHOST, Act, Destination, literal, parse
from twin.hosts.tokens import sanitized
from twin.modes import Mode
from twin.request import Request
from twin.rules.rules import Rule
from twin.sanitize.access import SanitizedRequest
from twin.sanitize.prf import Prf


def request_for(destination: Destination) -> Request:
    return Request(Mode.CONNECT, destination.address, act=destination.act)


def destination_of(request: Request) -> Destination:
    return parse(request.path).doing(request.act)


def is_forbidden(host: str) -> bool:
    address = literal(host)
    return address is not None and kind_of(address) in (AddressKind.FORBIDDEN, AddressKind.LOOPBACK)


class HostRules:
    def __init__(self, rules: Iterable[Rule], prf: Prf) -> None:
        self._prf = prf
        about_hosts = (rule for rule in rules if Mode.CONNECT in rule.modes)
        in_order = sorted(about_hosts, key=lambda rule: (rule.effect != "allow", not rule.answered))
        self._winners = {parse(rule.path): rule for rule in in_order}
        self.denies_any = any(rule.effect != "allow" for rule in in_order)

    def ruling(self, destination: Destination) -> Rule | None:
        for pattern in destination.patterns():
            rule = self._winners.get(pattern)
            if rule and _reaches(rule, pattern, destination):
                return rule
        if destination.act == Act.LOCAL:
            return self.ruling(Destination(LOCALHOST, destination.port))
        return None

    def refusal(self, request: Request) -> str:
        rule = self.ruling(destination_of(request))
        return f"you denied {rule.path}" if rule and rule.effect != "allow" else ""

    def grant_on_the_file(self, request: Request) -> str:
        rule = self.ruling(destination_of(request))
        return f"you allowed {rule.path}" if rule and rule.effect == "allow" else ""

    def given_at(self, request: Request, place: str) -> tuple[SanitizedRequest, Given]:
        return sanitized(destination_of(request), self._prf), Given()


def _reaches(rule: Rule, pattern: Destination, destination: Destination) -> bool:
    """Does a rule on `pattern` speak for all that `destination` asks?"""
    everywhere, exact = pattern.host == EVERY_HOST, pattern.host == destination.host
    if pattern.act:
        return True
    if destination.act == Act.PUBLISH:
        return everywhere  # The host's own port of that number is another matter.
    if rule.effect != "allow":
        return True
    match destination.verb:
        case "":
            return exact or not is_forbidden(destination.host)
        case Act.UPLOAD | Act.CREDENTIAL:
            return not rule.answered
        case Act.PRIVATE:
            return everywhere or (exact and not rule.answered)
        case Act.LOCAL:
            return everywhere
    return False
