"""A run's hold on its mount: one fresh task, and the question about git history before it starts."""

import shlex
from typing import Any, NamedTuple

from mountctl.client.connection import Connection, LiveMount
from mountctl.client.locate import Target
from mountctl.client.protocol import AnswerHistory
from mountctl.output.text import note
from mountctl.run.summary import as_typed, listed
from mountctl.terminal import confirm, has_terminal
from twin.errors import Problem


class AttachOptions(NamedTuple):
    task: str
    ask: str
    ask_timeout: float | None
    allow: list[str]
    quarantine: list[str]


def standing_mount(place: Target) -> LiveMount:
    standing = place._replace(live=[mount for mount in place.live if not mount.private])
    mount = standing.optional_mount()
    if mount is None or mount.workspace != place.workspace:
        raise Problem(
            f"{place.workspace} has no standing mount to attach to; "
            "start one with `mountctl mount` or `mountctl service`, or drop --attach"
        )
    return mount


def settle_history(connection: Connection, question: dict[str, Any], place: Target, ask: str) -> None:
    git_dir = question["git_dir"]
    causes = [f"holds {listed(question['files'], place)}"] if question["files"] else []
    causes += [] if question["complete"] else ["is too large to check in full"]
    cause = f"git history {' and '.join(causes)}"
    if ask == "auto" and has_terminal():
        allow = confirm(f"mountctl: {cause}.\nMost git commands need it. Let the agent read the history?")
        connection.call(AnswerHistory(git_dir=git_dir, allow=allow))
        if allow:
            return
    command = shlex.join(["mountctl", "allow", as_typed(git_dir, place)])
    note(f"mountctl: {cause}, so it stays closed; to open it: {command}")
