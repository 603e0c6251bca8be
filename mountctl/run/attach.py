"""A run's hold on its mount: one fresh task."""

from typing import NamedTuple

from mountctl.client.connection import LiveMount
from mountctl.client.locate import Target
from twin.errors import Problem


class AttachOptions(NamedTuple):
    task: str
    ask: str
    ask_timeout: float | None
    allow: list[str]
    quarantine: list[str]
    read_only: bool
    only: list[str]


def standing_mount(place: Target) -> LiveMount:
    standing = place._replace(live=[mount for mount in place.live if not mount.private])
    mount = standing.optional_mount()
    if mount is None or mount.workspace != place.workspace:
        raise Problem(
            f"{place.workspace} has no standing mount to attach to; "
            "start one with `mountctl mount` or `mountctl service`, or drop --attach"
        )
    return mount
