"""This process's table of mounts."""

import os
import re
from typing import NamedTuple

FILESYSTEM_TYPE = "fuse.pincerfs"


class MountEntry(NamedTuple):
    device: str
    root: str
    point: str
    kind: str


def mount_table() -> list[MountEntry]:
    with open("/proc/self/mountinfo", "rb") as table:
        lines = os.fsdecode(table.read()).split("\n")[:-1]
    mounts = []
    for line in lines:
        place, _, kind = line.partition(" - ")
        device, root, point = (
            re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), field)
            for field in place.split(" ")[2:5]
        )
        mounts.append(MountEntry(device, root, point, kind.split(" ")[0]))
    return mounts


def pincerfs_mountpoints() -> list[str]:
    """Where a pincerfs is mounted, alive or not."""
    return [mount.point for mount in mount_table() if mount.kind == FILESYSTEM_TYPE]
