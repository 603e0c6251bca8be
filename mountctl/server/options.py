"""What a mount process is started with."""

from typing import NamedTuple


class MountOptions(NamedTuple):
    workspace: str
    mountpoint: str | None
    """None for a private mount, which lives in the runtime folder and ends with its parent."""
    task: str = ""
    ask: str = "auto"
    ask_timeout: float | None = None
