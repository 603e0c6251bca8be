"""A place where a pattern matched. Whether it matters is for a detector to say."""

from typing import NamedTuple

_REACH = 200


class Hit(NamedTuple):
    rule: str
    text: bytes
    start: int
    end: int
    encoded: bool = False
    """It was found inside Base64, and `text` is the decoded match alone."""

    @property
    def matched(self) -> str:
        return self._decoded(self.start, self.end)

    @property
    def before(self) -> str:
        """The start of its line."""
        return self._decoded(self.start - _REACH, self.start).replace("\r", "\n").rpartition("\n")[2]

    @property
    def after(self) -> str:
        """The rest of its line."""
        return self._decoded(self.end, self.end + _REACH).replace("\r", "\n").partition("\n")[0]

    @property
    def surroundings(self) -> tuple[bytes, bytes]:
        return self.text[max(self.start - 2 * _REACH, 0) : self.start], self.text[
            self.start : self.end + 2 * _REACH
        ]

    @property
    def labels(self) -> str:
        """Where its label would stand: just before it, or in the header of a table."""
        return f"{self._decoded(0, 2 * _REACH)}\n{self._decoded(self.start - _REACH, self.start)}"

    def _decoded(self, start: int, end: int) -> str:
        return self.text[max(start, 0) : end].decode(errors="replace")
