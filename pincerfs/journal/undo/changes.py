"""A net effect, path by path, as a person thinks of it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Literal, NamedTuple

from pincerfs.host.disk import opened
from pincerfs.journal.copies import same_bytes
from pincerfs.journal.format import fingerprint
from pincerfs.journal.git.index import staged_anything
from pincerfs.journal.git.kinds import is_bookkeeping_at
from pincerfs.journal.storage import JournalEntry
from pincerfs.journal.undo.net_effect import File, Name, NetEffect, look
from pincerfs.journal.undo.replay import replay

_LARGEST_COMPARED = 4 << 20


class Change(NamedTuple):
    kind: Literal["created", "changed", "deleted", "renamed"]
    path: str
    old_path: str
    """Where the file was before the task. Differs from `path` also if only a folder above it moved."""
    old: Name | None
    new: Name | None
    between: tuple[Name, ...] = ()
    """Versions that the user put there while the task ran, and that it removed as well."""
    mark: str = ""
    """Why the change was in doubt, if it was."""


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
    if marked := tree.marked:
        changes = [c._replace(mark=marked.get(c.path) or marked.get(c.old_path, "")) for c in changes]
    return sorted(changes, key=lambda change: (change.path.split("/"), change.new is not None))


def only_rewritten(change: Change) -> bool:
    """It has its old bytes and mode again, as after `git switch` and back. Undo still restores its times."""
    if change.kind != "changed" or change.path != change.old_path or change.between or change.mark:
        return False
    assert change.old and change.new
    old, first, last = change.old.file, change.old.file.first, change.new.file.last
    if not (first and last and not old.attributes and first.st_size <= _LARGEST_COMPARED):
        return False
    with suppress(OSError):
        if (first.st_mode, first.st_size) == (last.st_mode, last.st_size) and (now := look(change.path)):
            return fingerprint(now) == fingerprint(last) and _holds_the_same(old, change.path)
    return False


def _holds_the_same(old: File, path: str) -> bool:
    if old.target is None:
        return old.blob is not None and same_bytes(old.blob, path)
    with opened(path, os.O_PATH) as fd:
        return os.readlink("", dir_fd=fd) == old.target


def matters(tree: NetEffect) -> bool:
    """Merely looking at a repository makes git refresh its index, which is no change to a person."""
    if not all(is_bookkeeping_at(change.path) for change in changes_in(tree)):
        return True
    return any(staged_anything(tree.path(name), steps) for name, steps in tree.index_steps.items())


def summarize(entries: Sequence[JournalEntry]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {"created": [], "changed": [], "deleted": [], "marked": []}
    changes = changes_in(replay(entries, look_inside=False)) if entries else ()
    for change in filterfalse(only_rewritten, changes):
        if change.kind == "renamed":
            paths["deleted"].append(change.old_path)
        paths["created" if change.kind == "renamed" else change.kind].append(change.path)
        if change.mark:
            paths["marked"].append(change.path)
    return paths
