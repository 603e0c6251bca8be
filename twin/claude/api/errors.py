"""How a call to the model ends without an answer."""

from twin.errors import Problem

TOO_SLOW = "the model did not answer in time; try again later, or raise claude_deadline"


class ModelFailure(Problem):
    """There is no usable reply. The message never quotes the server, whose text is untrusted."""


class Unreachable(ModelFailure):
    """The service is down, busy or will not have us, so the next call would fare no better."""

    def __init__(self, cause: str, *, passing: bool = False) -> None:
        super().__init__(cause)
        self.passing = passing
        """One more try, at once, may well succeed."""
