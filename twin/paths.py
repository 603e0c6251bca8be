"""Comparing absolute paths as text. Nothing here touches the disk."""

from collections.abc import Iterator


def within(path: str, folder: str) -> bool:
    """Is `path` the folder itself, or anything below it?"""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def lineage(path: str) -> Iterator[str]:
    """The path, then each folder above it, ending with the root."""
    while len(path) > 1:
        yield path
        path = path[: path.rfind("/")]
    yield "/"


def relative(path: str, workspace: str) -> str:
    """How a path is shown: from the workspace if it lies there, else whole."""
    if not within(path, workspace):
        return path
    return path[len(workspace) :].lstrip("/") or "."


def parent(path: str) -> str:
    return path[: path.rfind("/")] or "/"


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def child(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"
