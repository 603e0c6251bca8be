"""Puts names back into an opinion, for a person to read. No vote sees the result."""

from twin.modes import Stance
from twin.paths import relative
from twin.request import Vote
from twin.sanitize.access import Opinion

_MOST_PRECEDENTS = 3
_LONGEST_PRECEDENT = 70


def place_of(opinion: Opinion, path: str) -> str:
    """The folder above `path`, or the path itself, that the opinion is about."""
    return "/".join(path.split("/")[: opinion.depth + 1]) if opinion.depth else path


def excerpt(prompt: str) -> str:
    line = " ".join(prompt[: 4 * _LONGEST_PRECEDENT].split()).encode(errors="replace").decode()
    return line if len(line) <= _LONGEST_PRECEDENT else line[: _LONGEST_PRECEDENT - 1] + "…"


def reason_of(opinion: Opinion, path: str, asked: str, workspace: str) -> str:
    """The agent may be told this, so it leaves out other tasks' prompts."""
    place = place_of(opinion, path)
    reason = (
        opinion.reason if place in (path, workspace) else f"{opinion.reason} ({relative(place, workspace)})"
    )
    return reason if path == asked else f"it came from {relative(path, workspace)}, and there {reason}"


def vote_of(opinion: Opinion, path: str, asked: str, workspace: str) -> Vote:
    if not opinion.depth and not opinion.precedents and opinion.stance is Stance.ALLOW:
        return Vote(Stance.ALLOW, opinion.reason)
    reason = reason_of(opinion, path, asked, workspace)
    prompts = list(dict.fromkeys(opinion.precedents))[:_MOST_PRECEDENTS]
    return Vote(
        opinion.stance, f"{reason}: " + ", ".join(f'"{each}"' for each in prompts) if prompts else reason
    )
