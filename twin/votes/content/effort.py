"""How much one scan may do. One that needs more raises `TooMuch`, and can be tried with a greater effort."""

from typing import NamedTuple

LONGEST_WAIT = 120
WINDOW = 1 << 20
HEAD = 4 * WINDOW
OVERLAP = 16 << 10  # Longer than any secret, so that none falls between two windows.


class Unscanned(Exception):
    """The bytes were not checked. The message says why."""


class TooMuch(Unscanned):
    def __init__(self) -> None:
        super().__init__("that takes too long")


class Effort(NamedTuple):
    seconds: float
    """At full effort these are of the processor, so that a busy machine changes no verdict."""
    hits: int
    """How many matches are looked at closely."""
    parses: int
    """The longest text that is taken apart as HTML, a table or settings."""
    waits: bool
    """It may wait for the scanner or a rule to load."""
    unpacks: bool


INSTANT = Effort(0.01, 100, 16 << 10, waits=False, unpacks=False)
"""For the thread that answers requests."""
BRIEF = Effort(1, 400, 64 << 10, waits=True, unpacks=False)
"""For another thread of that process. Python holds the other threads up, so there is little of it."""
FULL = Effort(30, 10_000_000, 1 << 40, waits=True, unpacks=True)
