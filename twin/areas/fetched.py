"""Checkouts that a package manager or a build tool fetched into a project. They are part of that project.

The evidence is a checkout's place, because an agent cannot change that without a record. Ignore rules have no
say: an agent can write them, and a folder of clients' repositories is ignored just as `.venv` is.
"""

import os
from collections.abc import Callable

from twin.paths import lineage, parent
from twin.votes.content.dependencies import Dependencies

# Build tools that fetch sources, which are no installed packages to the content vote: where CMake, SwiftPM
# and mix put them. A name that people use too needs the tool's project file beside it.
_SOURCES = {"/_deps": "", "/.build/checkouts": "", "/deps": "mix.exs"}


class FetchedCheckouts:
    def __init__(self, made: Callable[[str], bool]) -> None:
        self._made = made
        self._packages = Dependencies(made)

    def note_marks(self, folder: str) -> None:
        """On the way in, since `rm -rf` may remove a folder's marks before it reaches the checkouts."""
        self._packages.hold(f"{folder}/-/-", parent(folder))

    def include(self, checkout: str, project: str) -> bool:
        above = lineage(parent(checkout))
        return self._packages.hold(checkout, project) or any(
            self._holds_sources(folder, project) for folder in above
        )

    def _holds_sources(self, folder: str, project: str) -> bool:
        for ending, name in _SOURCES.items():
            if folder[len(project) :].endswith(ending):
                mark = f"{parent(folder)}/{name}"
                return not name or (os.path.isfile(mark) and not self._made(mark))
        return False
