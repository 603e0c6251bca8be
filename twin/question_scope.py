"""How wide a question about a write in the home area should be, so that one covers a burst."""

import os
import re

from twin.paths import parent
from twin.request import Request

# A program can call itself anything. That only changes what the user is asked, and they see the scope.
_SWEEPS_THE_TREE = re.compile(
    r"git|jj|hg|black|ruff|isort|yapf|autopep8|prettier|eslint|biome|dprint|pre-commit|rubocop|clang-format"
    r"|goimports|\w*fmt|cargo-fix"
)
_FILES_IN_A_BURST = 8


class RecentWrites:
    """The writes since the last prompt."""

    def __init__(self, home: str) -> None:
        self._home = home
        self.written: dict[str, None] = {}
        self.granted: list[str] = []

    def scope(self, request: Request, folder: str) -> str:
        """A first question is for the folder. A second shows that the work is spreading."""
        if _SWEEPS_THE_TREE.fullmatch(request.program):
            return self._home
        spreading = [
            *self.granted,
            *(map(parent, self.written) if len(self.written) >= _FILES_IN_A_BURST else ()),
        ]
        if spreading:
            return os.path.commonpath([folder, *spreading])
        return request.path if folder == self._home else folder
