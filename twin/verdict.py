"""How rules and the three votes become a verdict.

1. A rule that refuses the file, or a place that it came from, decides. So does a grant on the file itself.
2. A grant on a folder stands in for the policy and history votes, never for the content vote.
3. Otherwise all three must allow. One `deny` refuses, and anything else is a question.
"""

from collections.abc import Iterable

from twin.request import Stance, Verdict, Votes
from twin.sanitize.access import Opinion

_WEIGHT = {Stance.ALLOW: 0, Stance.UNSURE: 1, Stance.DENY: 2}


def conjunction(votes: Votes) -> Verdict:
    stances = (votes.policy.stance, votes.history.stance, votes.content.stance)
    if stances == (Stance.ALLOW, Stance.ALLOW, Stance.ALLOW):
        return Verdict.ALLOW
    return Verdict.DENY if Stance.DENY in stances else Verdict.ASK


def strictest(opinions: Iterable[tuple[Opinion, str]]) -> tuple[Opinion, str]:
    """Of one vote's opinions on each place that a file has been, with the place."""
    return max(opinions, key=lambda pair: _WEIGHT[pair[0].stance])
