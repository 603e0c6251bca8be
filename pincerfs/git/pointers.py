"""Following the paths that git writes in its own files."""

import os

from pincerfs.host.mounts import pincerfs_mountpoints
from twin.paths import within

_MOST_LINKS = 40


def resolved(folder: str, pointer: str) -> str:
    """As `realpath`, but one that leads into a mount leads nowhere.

    git writes such a path when it runs in a bare mount, and a mount that looked into itself would hang.
    """
    mounts = {point for point in pincerfs_mountpoints() if not within(folder, point)}
    path = os.path.join(folder, pointer.rstrip("\r\n").partition("\0")[0])
    here, ahead, links = "/", path.split("/")[::-1], 0
    while ahead:
        here = os.path.normpath(os.path.join(here, ahead.pop()))
        if here in mounts or links > _MOST_LINKS:
            return os.devnull
        if os.path.islink(here):
            target, links = os.readlink(here), links + 1
            here = "/" if os.path.isabs(target) else os.path.dirname(here)
            ahead += target.split("/")[::-1]
    return here
