"""The places that one mount serves. Everything at or below a root passes through the same gate."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from twin.paths import lineage, parent, within


class Root(NamedTuple):
    path: str
    role: Literal["workspace", "git", "added"]
    """`git`: a git directory that the workspace needs from outside, which is part of the home area.
    `added`: a file or folder that the user brought into the run, which never is."""
    is_folder: bool = True

    @property
    def top(self) -> str:
        """The folder from which names in it are counted."""
        return self.path if self.is_folder else parent(self.path)


class Roots:
    """One object is shared by all parts of a mount, so each sees a root from the moment that it is added."""

    def __init__(self, workspace: str, git_dirs: Iterable[str] = ()) -> None:
        self.workspace = workspace
        self.git_dirs = tuple(git_dirs)
        self._own = Root(workspace, "workspace")
        self._others = {path: Root(path, "git") for path in self.git_dirs}
        self._supposed: list[Root] = []

    def __iter__(self) -> Iterator[Root]:
        return iter((self._own, *self._others.values(), *self._supposed))

    @property
    def added(self) -> list[Root]:
        return [root for root in self if root.role == "added"]

    def of(self, path: str) -> Root | None:
        """The innermost root that holds `path`, if it is served at all."""
        if within(path, self.workspace):
            return self._own
        supposed = (root for root in self._supposed if within(path, root.path))
        return self._holding(path) or next(supposed, None)

    def _holding(self, path: str) -> Root | None:
        return next((self._others[place] for place in lineage(path) if place in self._others), None)

    def shows(self, path: str) -> bool:
        """Is it served in earnest, and not only supposed to be?"""
        return within(path, self.workspace) or self._holding(path) is not None

    @contextmanager
    def supposing(self, path: str, is_folder: bool) -> Iterator[None]:
        """Lets the twin judge a path as a root before it is one."""
        self._supposed.append(root := Root(path, "added", is_folder))
        try:
            yield
        finally:
            self._supposed.remove(root)

    def serves(self, path: str) -> bool:
        return self.of(path) is not None

    def top_of(self, path: str) -> str:
        """What stands for the workspace at this path: the top of its added root, or the workspace itself."""
        root = self.of(path)
        # A root's own `.git` file may make it a worktree of the workspace.
        return root.top if root and root.role == "added" and path != f"{root.path}/.git" else self.workspace

    def add(self, path: str, is_folder: bool) -> None:
        """It takes the place of the added roots inside it."""
        self._keep(
            root for root in self._others.values() if root.role == "git" or not within(root.path, path)
        )
        self._others[path] = Root(path, "added", is_folder)

    def drop_added(self) -> None:
        self._keep(root for root in self._others.values() if root.role == "git")

    def _keep(self, roots: Iterable[Root]) -> None:
        self._others = {root.path: root for root in roots}
