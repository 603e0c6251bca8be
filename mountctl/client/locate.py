"""Where a command was typed: which workspace, which live mounts and which real paths it means."""

import os
from typing import NamedTuple

from mountctl.client.connection import LiveMount, live_mounts
from pincerfs.channel import CHANNEL_VARIABLE, find_channel
from pincerfs.git.workspace import find_workspace
from pincerfs.workspaces.registry import follow_moves
from twin.errors import Problem
from twin.paths import within


class Target(NamedTuple):
    workspace: str
    start: str
    """The real current directory, or the workspace when that lies outside it."""
    live: list[LiveMount]
    """Every live mount of this user."""
    named: bool
    """The user named the workspace, so no other is meant."""
    mount_id: str | None

    def path(self, typed: str) -> str:
        """The real, absolute path that a typed one stands for. It need not exist."""
        if not typed:
            raise Problem("a path is empty; type . for the current directory")
        return real_path(os.path.join(self.start, typed), self.live)

    def name(self, typed: str) -> str:
        """As `path`, but a link at its end is meant itself."""
        folder, name = os.path.split(typed)
        return self.path(typed) if name in ("", ".", "..") else os.path.join(self.path(folder or "."), name)

    def existing(self, typed: str) -> str:
        """As `path`, where a misspelling would leave the file that was meant unprotected."""
        if os.path.lexists(path := self.path(typed)):
            return path
        raise Problem(f"{typed} does not exist; {self.suggestion(typed) or 'create it first'}")

    def suggestion(self, typed: str) -> str:
        """For a path that does not exist: a question that names one like it, if there is one."""
        from difflib import get_close_matches

        folder, name = os.path.split(self.path(typed))
        beside = {each.casefold(): each for each in (os.listdir(folder) if os.path.isdir(folder) else ())}
        meant = [beside[each] for each in get_close_matches(name.casefold(), beside, n=1)]
        return f"did you mean {os.path.join(os.path.dirname(typed), *meant)}?" if meant else ""

    def covers(self, mount: LiveMount) -> bool:
        """Are this mount's questions of interest here? A folder above several workspaces covers them all."""
        if self.mount_id:
            return mount.id == self.mount_id
        if self.named:
            return mount.workspace == self.workspace
        return within(mount.workspace, self.workspace) or within(self.start, mount.workspace)

    def mounts(self) -> list[LiveMount]:
        """The workspace's live mounts; failing those, the ones that serve the current directory."""
        covered = list(filter(self.covers, self.live))
        own = [mount for mount in covered if mount.workspace == self.workspace]
        return own or [mount for mount in covered if within(self.start, mount.workspace)]

    def optional_mount(self) -> LiveMount | None:
        mounts = self.mounts()
        if len(mounts) > 1:
            ids = ", ".join(mount.id for mount in mounts)
            raise Problem(f"{self.workspace} has several live mounts ({ids}); pick one with --mount ID")
        return mounts[0] if mounts else None

    def mount(self) -> LiveMount:
        if mount := self.optional_mount():
            return mount
        raise Problem(
            f"{self.workspace} has no live mount; start one with `mountctl run` or `mountctl mount`"
        )


def locate(workspace: str | None = None, mount_id: str | None = None) -> Target:
    """From the values of -w and --mount."""
    live = live_mounts()
    try:
        typed_in = os.getcwd()
    except FileNotFoundError:
        raise Problem("the current directory is gone; change to another") from None
    here = real_path(typed_in, live)
    pointed_at = os.path.realpath(workspace) if workspace else typed_in
    mount = _with_id(mount_id, live) if mount_id else _serving(pointed_at, live)
    folder = real_path(pointed_at, live)
    if not os.path.isdir(folder):
        raise Problem(f"the workspace {workspace or folder} is not a directory; name one that exists")
    if mount_id and mount and workspace and not within(folder, mount.workspace):
        raise Problem(f"mount {mount_id} serves {mount.workspace}, not {folder}; drop -w or --mount")
    root = folder if workspace else mount.workspace if mount else find_workspace(here)
    follow_moves(root)
    return Target(
        root, here if within(here, root) else root, live, bool(workspace), mount.id if mount else None
    )


def real_path(path: str, live: list[LiveMount]) -> str:
    """Follow symlinks, and step from a mountpoint to the workspace behind it."""
    # Stepping first keeps the walk off the mount, where a waiting question may hold a folder's lock.
    return _behind(os.path.realpath(_behind(path, live)), live)


def require_user(command: str) -> None:
    """Inside the sandbox the store is a private, empty one: a command would seem to work and do nothing."""
    if os.environ.get(CHANNEL_VARIABLE) or _on_foreign_mount():
        raise Problem(
            f"`{command}` is for the user, outside the sandbox; "
            "from here, ask with `mountctl request PATH` or see `mountctl refusals`"
        )


def _on_foreign_mount() -> bool:
    """On a mount that cannot be controlled from here, as in a container."""
    try:
        # Our own mounts are not looked into: the very question to be answered may hold the folder's lock.
        channel = None if _serving(os.getcwd(), live_mounts()) else find_channel()
    except FileNotFoundError:
        return False
    return channel is not None and os.path.ismount(os.path.dirname(channel))


def _behind(path: str, live: list[LiveMount]) -> str:
    mount = _serving(path, live)
    return mount.workspace + path[len(mount.mountpoint) :] if mount else path


def _serving(path: str, live: list[LiveMount]) -> LiveMount | None:
    return next((mount for mount in live if within(path, mount.mountpoint)), None)


def _with_id(mount_id: str, live: list[LiveMount]) -> LiveMount:
    for mount in live:
        if mount.id == mount_id:
            return mount
    raise Problem(f"no live mount has the id '{mount_id}'; `mountctl status` lists them")
