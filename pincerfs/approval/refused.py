"""How asking says no. Each caller turns this into its own kind of failure: an errno, a reset, a reply."""


class Refused(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class GaveUp(Refused):
    """The caller stopped waiting, so nobody has refused anything."""
