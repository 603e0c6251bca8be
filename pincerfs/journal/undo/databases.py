"""A SQLite database and the files beside it hold one state, so they go back together or not at all."""

from collections.abc import Iterator
from contextlib import suppress

from pincerfs.host.databases import SIDE_FILES, is_locked, main_file_of, starts_like_database
from pincerfs.host.disk import READING, opened
from pincerfs.journal.undo.changes import altered
from pincerfs.journal.undo.compare import DiskComparison, is_original
from pincerfs.journal.undo.net_effect import Name, NetEffect, Slot, look

IN_USE = "a program has this database open; close it, and undo again"
WRITTEN_SINCE = "the database was written since the task"


def databases_to_leave(tree: NetEffect, survey: DiskComparison, force: bool) -> dict[Name, str]:
    """With `force`, a log that somebody wrote since is added to `tree`, and so is saved and removed."""
    groups: dict[Slot, list[Name]] = {}
    for name in tree.names:
        if not name.file.is_folder and (name.was != name.now or altered(name.file)):
            for slot in filter(None, {name.was, name.now}):
                groups.setdefault(Slot(slot.folder, main_file_of(slot.name)), []).append(name)
    left: dict[Name, str] = {}
    for slot, names in groups.items():
        path = tree.path_of(slot)
        if path and (reason := _objection(path, slot, tree, survey, force)):
            left |= dict.fromkeys(names, reason)
    return left


def _objection(path: str, slot: Slot, tree: NetEffect, survey: DiskComparison, force: bool) -> str:
    with suppress(OSError), opened(path, READING) as fd:
        if not starts_like_database(fd):
            return ""
        if is_locked(fd):
            return IN_USE
        for last in _written_since(path, slot, survey):
            if not force:
                return WRITTEN_SINCE
            if last != slot.name and last not in slot.folder.children:
                tree.adopt(Slot(slot.folder, last))
    return ""


def _written_since(path: str, slot: Slot, survey: DiskComparison) -> Iterator[str]:
    for suffix in ("", *SIDE_FILES):
        name, state = slot.folder.children.get(slot.name + suffix), look(path + suffix)
        if suffix == "-shm" or not (state and state.st_size):
            continue
        if name is None:
            changed = state.st_mtime_ns > survey.ended_ns
        else:
            file, place = name.file, path + suffix
            changed = not (survey.as_left(file, place, state) or is_original(file, place))
        if changed:
            yield slot.name + suffix
