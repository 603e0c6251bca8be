"""What can never be brought into a run, whoever asks."""

import os

from pincerfs.host.xdg import private_folders
from pincerfs.sandbox.system import displaces_system
from pincerfs.sandbox.user import real_homes
from pincerfs.sandbox.visible import holds_any
from twin.paths import within

SCRATCH = ("/tmp", "/var/tmp", "/run/user")
REPLACED = ("/proc", "/sys", "/dev", "/etc", "/run/pincerfs")


def obstacle(real: str, workspace: str) -> str:
    """Why this path cannot be a root, as the rest of a sentence about it. Empty if it can."""
    if any(within(real, str(folder)) for folder in private_folders()):
        return "is pincerfs's own, and is never shown"
    if within(workspace, real):
        return "holds the workspace, so the rest of it is not shown; name a folder beside the workspace"
    if displaces_system(real) or holds_any(real, (*real_homes(), *SCRATCH)):
        return "holds what the sandbox replaces, so it is not shown; name something inside it"
    if any(within(real, folder) for folder in REPLACED):
        return "is part of the system, of which the sandbox has its own, so it is not shown"
    if os.path.lexists(real) and not (os.path.isfile(real) or os.path.isdir(real)):
        return "is no ordinary file or folder, so it is not shown"
    return ""
