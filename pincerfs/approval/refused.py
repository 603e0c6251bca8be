"""How asking says no. Each caller turns this into its own kind of failure: an errno, a reset, a reply."""

READ_TO_DELETE = "git may delete only what it may read"
"""How the reason starts where a read was refused, and what failed for that was a delete."""


class Refused(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class GaveUp(Refused):
    """The caller stopped waiting, so nobody has refused anything."""
