"""A task's net effect, path by path, as a person thinks of it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pincerfs.journal.format import fingerprint
from pincerfs.journal.undo.net_effect import File, Name, NetEffect
from pincerfs.journal.undo.replay import replay


class Change(NamedTuple):
    kind: Literal["created", "changed", "deleted", "renamed"]
    path: str
    old_path: str
    """Where the file was before the task. Differs from `path` also if only a folder above it moved."""
    old: Name | None
    new: Name | None
    between: tuple[Name, ...] = ()
    """Versions that the user put there while the task ran, and that it removed as well."""


def altered(file: File) -> bool:
    """Did the task change this file itself, as far as the log can tell?"""
    first, last = file.first, file.last
    if file.created or not (file.touched and first and last):
        return False
    if file.is_folder:
        return first.st_mode != last.st_mode
    return file.writing or fingerprint(first) != fingerprint(last) or first.st_ctime_ns != last.st_ctime_ns


def changes_in(tree: NetEffect) -> list[Change]:
    """A file replaced by a new one of the same name is one change."""
    changes: list[Change] = []
    deleted: dict[object, list[Name]] = defaultdict(list)
    for name in tree.names:
        if name.was and not name.now and (not name.overtaken or altered(name.file)):
            deleted[name.was].append(name)
    for name in tree.names:
        path = tree.path(name)
        if not path:
            continue
        if name.was and name.was != name.now:
            changes.append(Change("renamed", path, tree.path(name, before=True) or path, name, name))
        elif name.now in deleted and deleted[name.now][0].file.is_folder == name.file.is_folder:
            oldest, *later = deleted.pop(name.now)
            old_path = tree.path(oldest, before=True) or path
            changes.append(Change("changed", path, old_path, oldest, name, tuple(later)))
        elif not name.was:
            changes.append(Change("created", path, path, None, name))
        elif altered(name.file):
            changes.append(Change("changed", path, tree.path(name, before=True) or path, name, name))
    for oldest, *later in deleted.values():
        if path := tree.path(oldest, before=True):
            changes.append(Change("deleted", path, path, oldest, None, tuple(later)))
    return sorted(changes, key=lambda change: (change.path.split("/"), change.new is not None))


def is_housekeeping(changes: Iterable[Change]) -> bool:
    """Merely looking at a repository makes git refresh its index."""
    return all(".git/" in change.path and change.path.endswith("/index") for change in changes)


def summarize(folder: Path | None) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {"created": [], "changed": [], "deleted": []}
    changes = changes_in(replay(folder)) if folder else []
    for change in [] if is_housekeeping(changes) else changes:
        if change.kind == "renamed":
            paths["deleted"].append(change.old_path)
        paths["created" if change.kind == "renamed" else change.kind].append(change.path)
    return paths
