"""What the twin is asked, and what it answers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from twin.modes import DecidedBy, Mode, Stance

Lifetime = Literal["once", "task", "always"]
Kind = Literal["file", "folder", "link"]


class Verdict(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


@dataclass(frozen=True, slots=True)
class Vote:
    stance: Stance
    reason: str


class Votes(NamedTuple):
    policy: Vote
    history: Vote
    content: Vote


class Request(NamedTuple):
    """A mode on a path, with what the filesystem knows about it. Every text here is untrusted."""

    mode: Mode
    path: str
    """Real and absolute, as `os.fsdecode` gives it."""
    kind: Kind = "file"
    origins: tuple[str, ...] = ()
    """Other places that this file was moved or linked from. It is judged by all of them."""
    creates: bool = False
    """Nothing is at the path yet."""
    own: bool = False
    """This task created it, and nobody else has written to it."""
    disposable: bool = False
    """git ignores it and does not track it, or it is git's own bookkeeping."""
    content: bytes | None = None
    """For a read, the bytes about to be served. For a write, the whole file as it would be afterwards
    (a link's target), or None while no byte has arrived."""
    offset: int = 0
    """Where `content` starts in the file. A large file is judged a window at a time."""
    replaces: bytes | None = None
    """For a write with `content`, the bytes that are there now."""
    objection: str = ""
    """An objection that these bytes cannot show: one raised before an edit, or by git's history."""
    program: str = ""
    searching: bool = False
    """The caller sweeps the tree, so the request is no evidence of need."""
    reason: str = ""
    """Why the agent says it needs the file."""
    act: str = ""
    """For a connection, whose `path` is HOST:PORT: what is done there, if that is a decision of its own."""
    scanned: bool = False
    """The gate has shown the file to the content vote already, and `objection` is what came of that."""
    in_history: bool = False
    """It is for a version in git's history, not for the file that is at the path now."""
    aliases: tuple["Request", ...] = ()
    """For the other closed names of these bytes in the history. Each needs its own leave."""
    for_reader: bool = False
    """The bytes go to the reader behind `hints ask`, and not to the agent."""

    @property
    def doubts_a_version(self) -> bool:
        """Then an answer is about bytes that the file may no longer hold."""
        return self.in_history and bool(self.objection)


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    by: DecidedBy
    reason: str
    votes: Votes | None = None
    """None where a rule decided."""
    scope: str = ""
    """For ASK: the smallest absolute path whose grant would serve this request and its likely burst."""
    only_patterns: bool = False
    """For ASK: a change in the home area that nothing but the access patterns doubts."""

    @property
    def only_content(self) -> bool:
        """Is it a question that nothing but the content vote raises?"""
        votes = self.votes
        return (
            self.verdict is Verdict.ASK
            and votes is not None
            and votes.policy.stance is votes.history.stance is Stance.ALLOW
        )
