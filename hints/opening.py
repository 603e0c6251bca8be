"""Whether the reader may have a file. A quarantine hands it over, but a folder's does not if it is marked."""

from pincerfs.approval.refused import Refused
from pincerfs.gate.gate import Gate
from twin.modes import Mode
from twin.request import Decision, Request, Verdict
from twin.votes.content.doubts import doubt_in


async def open_for_agent(gate: Gate, pid: int, path: str) -> None:
    """May ask the user. Raises `Refused`."""
    authorizer = gate.authorizer
    request, decision = await gate.rehearse(path, Mode.READ)
    if not _is_quarantined(gate, request):
        await authorizer.authorize(request, pid, decision)
        return
    # Each hint is checked for secrets and identifiers. What a marking protects cannot be told from the rest.
    objection = request.objection if doubt_in(request.objection) == "marked" else ""
    request = request._replace(objection=objection, for_reader=True, program="hints")
    decision = await authorizer.decide(request)
    if decision.verdict is Verdict.ASK:
        # An ordinary yes would become a rule on the file, and so open it to the agent itself.
        await authorizer.confirm(request, path, f"{decision.reason}; hints would answer from it", pid)
        decision = Decision(Verdict.ALLOW, "user", "you allowed it")
    # Only a refusal is logged, since the agent has not read the file.
    if not (outcome := await authorizer.outcome(request, pid, decision)).allowed:
        authorizer.conclude(request, outcome)


async def open_for_user(gate: Gate, path: str) -> None:
    """With no mount, the caller named the file, which answers any question about it, wherever it lies."""
    request, decision = await gate.rehearse(path, Mode.READ, with_bytes=False)
    if _is_quarantined(gate, request):
        decision = await gate.authorizer.decide(request._replace(for_reader=True))
    if decision.verdict is Verdict.DENY and decision.by == "rule":
        raise Refused(decision.reason)


def _is_quarantined(gate: Gate, request: Request) -> bool:
    rules = (gate.authorizer.twin.ruling(place, Mode.READ) for place in (request.path, *request.origins))
    return gate.serves(request.path) and any(rule and rule.effect == "quarantine" for rule in rules)
