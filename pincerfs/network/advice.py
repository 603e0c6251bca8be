"""What the agent and the user are told about refused connections."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from twin.hosts.destination import Act, Destination

UNSETTLED = "-"
"""The scope of a refusal that no grant would settle."""
NAMED = 3


def _opening(scope: str) -> str:
    return shlex.join(["mountctl", "allow", "--host", scope])


def advice_for_agent(by: str, scope: str) -> str:
    if by in ("rule", "user"):
        return "The user refused this. Do without it, or tell the user why you need it."
    if scope == UNSETTLED:
        return "No grant changes this. Do it another way, or tell the user."
    return f"If you need it, tell the user why. They can open it with: {_opening(scope)}"


def lines_for_user(refusals: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for each in refusals[:NAMED]:
        settles = each["by"] not in ("rule", "user") and each["scope"][0] != UNSETTLED
        advice = f"; to open it for good: {_opening(each['scope'][0])}" if settles else ""
        yield f"refused to connect to {each['path']}: {each['reason']}{advice}"
    if len(refusals) > NAMED:
        yield f"refused {len(refusals) - NAMED:,} more hosts; `mountctl log --mode connect` lists them"


def in_words(destination: Destination) -> str:
    """What a question is about, after "wants to"."""
    wordings: dict[str, str] = {
        Act.UPLOAD: "send data to",
        Act.PUSH: f"push to {destination.act.partition('/')[2]} at",
        Act.CREDENTIAL: "use somebody else's credential at",
        Act.LOGIN: "use your login at",
        Act.PUBLISH: "show its server to your browser at",
    }
    return f"{wordings.get(destination.verb, 'connect to')} {destination.address}"
