"""What the user's side may say on a mount's control socket, and what comes back. Both sides import this.

A message is one line of JSON with a `verb`. Each line back is a `result`, an `error` or an `event`.
A call's class names its verb, its arguments and, as `Call[...]`, its result.
"""

import json
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from twin.errors import Problem

Result = TypeVar("Result")
Row = dict[str, Any]
"""As `--json` prints it, but with absolute paths."""


class Call(Generic[Result]):
    verb: ClassVar[str]
    by_verb: ClassVar[dict[str, type["Call[Any]"]]] = {}

    def __init_subclass__(cls, verb: str) -> None:
        cls.verb = verb
        Call.by_verb[verb] = cls


def line_of(message: Row) -> bytes:
    return json.dumps(message).encode() + b"\n"


def encode(call: Call[Any]) -> bytes:
    return line_of({"verb": call.verb, **vars(call)})


def decode(line: bytes) -> Call[Any]:
    arguments = json.loads(line)
    verb = arguments.pop("verb")
    try:
        return Call.by_verb[verb](**arguments)
    except (KeyError, TypeError):
        raise Problem(
            f"this mount does not know '{verb}'; start it again with this version of pincerfs"
        ) from None


# `eq` and `repr` would double the time that these take to define, at the start of every command.
@dataclass(eq=False, repr=False)
class Watch(Call[None], verb="watch"):
    """Events follow the reply. A `passive` watcher is nobody to ask."""

    passive: bool = False
    prompts: bool = False


class GetStatus(Call[Row], verb="status"):
    pass


@dataclass(eq=False, repr=False)
class SetTask(Call[str], verb="task"):
    """The reply says what the task's words have opened and closed."""

    text: str
    extend: bool = False


@dataclass(eq=False, repr=False)
class DoubtLine(Call[None], verb="doubt"):
    """A typed line that may or may not have been a prompt."""

    text: str


class PromptDone(Call[None], verb="prompt_done"):
    pass


class ListPending(Call[list[Row]], verb="pending"):
    pass


@dataclass(eq=False, repr=False)
class AnswerQuestion(Call[None], verb="answer"):
    id: str
    allow: bool
    lifetime: str = "task"


@dataclass(eq=False, repr=False)
class AddRule(Call[Row], verb="rule"):
    path: str
    effect: str
    modes: list[str]
    lifetime: str


class ListGrants(Call[list[Row]], verb="grants"):
    pass


@dataclass(eq=False, repr=False)
class RevokeGrant(Call[bool], verb="revoke"):
    id: str


class Refresh(Call[None], verb="refresh"):
    """Rules or learned state changed in the store."""


@dataclass(eq=False, repr=False)
class ExplainPaths(Call[list[Row]], verb="why"):
    paths: list[str]
    mode: str


@dataclass(eq=False, repr=False)
class Attach(Call[Row], verb="attach"):
    """A run takes the mount for as long as this connection lasts."""

    start: str
    task: str = ""
    ask: str = "auto"
    ask_timeout: float | None = None
    allow: list[str] = field(default_factory=list)
    quarantine: list[str] = field(default_factory=list)
    read_only: bool = False
    only: list[str] = field(default_factory=list)
    guarded: list[str] = field(default_factory=list)
    allow_hosts: list[str] = field(default_factory=list)
    network: Row | None = None
    """The arguments of `StandingHosts.begin`. None if the sandbox has no network."""
    starting: bool = False
    """The agent has a prompt hook, and would hang on a question before its first prompt."""


@dataclass(eq=False, repr=False)
class SandboxStarted(Call[list[str]], verb="sandbox_started"):
    """The command waits for the reply, which says why any of the `allowed` paths is not shown."""

    layout: Row
    allowed: list[str]


@dataclass(eq=False, repr=False)
class ShowPath(Call[str], verb="show"):
    """An outside path that the user allowed. The reply says why it is not shown, if it is not."""

    path: str


@dataclass(eq=False, repr=False)
class EndStartUp(Call[None], verb="end_start_up"):
    """After so many seconds questions are asked, whether or not the agent's prompt hook has fired."""

    seconds: float = 0


@dataclass(eq=False, repr=False)
class Pasted(Call[None], verb="pasted"):
    text: str


class GetSummary(Call[Row], verb="summary"):
    pass


class Stop(Call[None], verb="stop"):
    pass
