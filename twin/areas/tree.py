"""What the twin needs to know of the tree. It does no I/O itself, so its caller supplies this."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from twin.roots import Roots


class DirEntry(NamedTuple):
    name: str
    is_folder: bool


class TreeReader(Protocol):
    roots: Roots
    made: Callable[[str], bool]
    """Did an agent choose this name, or that of a folder above it?"""
    origins: Callable[[str], tuple[str, ...]]
    """The other places where it has been, by an agent's moves."""

    def repository_of(self, start: str) -> str | None:
        """The part of the workspace that is the repository holding `start`."""

    def holds_git(self, folder: str) -> bool: ...

    def related(self, nested: str, outer: str) -> bool:
        """Is `nested` a submodule or a linked worktree of `outer`?"""

    def entries(self, folder: str) -> list[DirEntry]:
        """Without symlinks, and only the first few thousand."""

    def tracked(self, repository: str) -> int:
        """How many files git tracks there, or 0 if that is not known."""

    def is_folder(self, path: str) -> bool: ...

    def is_empty(self, path: str) -> bool: ...
