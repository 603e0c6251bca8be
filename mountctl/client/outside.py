"""What `allow` does besides its rule, for a path outside the workspace: it makes the path appear."""

import os
from collections.abc import Sequence

from mountctl.client.grants import open_store
from mountctl.client.locate import Target
from mountctl.client.protocol import ShowPath
from mountctl.output.text import note
from pincerfs.outside.records import AddedRoots
from twin.paths import within
from twin.store.log_writer import known_workspace


def show_allowed(place: Target, typed: Sequence[str], lifetime: str) -> None:
    # From a folder above live runs, those runs are meant.
    below = {mount.workspace for mount in place.live if place.covers(mount)}
    workspaces = below if below and place.workspace not in below else {place.workspace}
    if place.workspace == os.path.realpath(os.path.expanduser("~")) and lifetime == "always":
        with open_store() as store:
            # From a home that is no workspace itself, every run is meant.
            for word in typed if not known_workspace(store, place.workspace) else ():
                AddedRoots(store, "").note(os.path.normpath(os.path.join(place.start, word)), lasting=True)
    for word in typed:
        spelled, real = os.path.normpath(os.path.join(place.start, word)), place.path(word)
        for workspace in workspaces:
            if not (within(real, workspace) or real == os.path.dirname(workspace) == place.workspace):
                _show(place, workspace, spelled, real, lifetime)


def _show(place: Target, workspace: str, spelled: str, real: str, lifetime: str) -> None:
    from pincerfs.outside.limits import obstacle

    if reason := obstacle(real, workspace):
        return note(f"{real} {reason}.")
    if lifetime == "always":
        with open_store() as store:
            AddedRoots(store, workspace).note(spelled, lasting=True)
    for mount in place.live:
        is_meant = mount.workspace == workspace and (lifetime == "always" or mount == place.mount())
        if is_meant and not mount.stopped and (reason := mount.call(ShowPath(spelled))):
            note(f"{reason}.")
