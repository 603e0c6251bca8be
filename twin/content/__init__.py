"""The content vote: the only one that sees real names and bytes, and one that can only object."""

from twin.content.autorun import guards
from twin.content.vote import ContentVote

__all__ = ["ContentVote", "guards"]
