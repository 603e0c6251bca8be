"""`mountctl diff` and `undo`. Both read the journal directly, so they need no mount."""

import os
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from mountctl.client.connection import announce_change
from mountctl.client.locate import Target, locate
from mountctl.commands.options import PATH, json_option, mount_option, workspace_option
from mountctl.output.text import Span, Table, brief, counted, note, print_json, progress, say
from pincerfs.host.xdg import state_folder
from twin.errors import Problem
from twin.paths import relative, within
from twin.store.reading import reading_store

if TYPE_CHECKING:
    from pincerfs.journal.storage import TaskJournal
    from pincerfs.journal.undo.changes import Change
    from pincerfs.journal.undo.restore import OnMove
    from pincerfs.journal.undo.task import JournalledTask, UndoResult

_TASK_ID = re.compile(r"u?[0-9]+")
_STYLES = {
    "remove": "bad",
    "restore": "good",
    "revert": "name",
    "move back": "apart",
    "skip": "doubt",
    "fail": "bad",
}
_REMEDIES = {"created": "remove", "deleted": "restore", "changed": "revert", "renamed": "move back"}
arguments = click.argument("words", nargs=-1, type=PATH, metavar="[TASK] [PATH]...")


@click.command()
@arguments
@click.option("--list", "listing", is_flag=True, help="List the tasks that can be undone.")
@workspace_option
@mount_option
@json_option
def diff(
    words: Sequence[str], listing: bool, workspace: str | None, mount_id: str | None, as_json: bool
) -> None:
    """Show what a task changed, as a patch.

    TASK is an id from --list; the default is the last task that changed anything. Git's own files and very
    large new or deleted folders take one line each, unless you name them.

    \b
    Examples:
      mountctl diff
      mountctl diff --list
      mountctl diff 12 src/
    """
    from mountctl.output.patch import bulk_folders, patch_lines, print_patch

    place = locate(workspace, mount_id)
    if listing:
        return _list_tasks(place, as_json)
    task, paths = _choose(place, words)
    if not task:
        return note(f"No task has changed anything in {place.workspace}.")
    root, changes = task.entry.workspace, task.changes(paths)
    if as_json:
        patches = ("".join(f"{line.text}\n" for line in patch_lines(change, root)) for change in changes)
        return print_json(
            _row(task, change, patch=text) for change, text in zip(changes, patches, strict=True)
        )
    _introduce(task, counted(len(changes), "change"))
    folders = bulk_folders(changes, paths)
    for change, folder in zip(changes, folders, strict=True):
        if not folder:
            print_patch(patch_lines(change, root))
    for folder, number in Counter(filter(None, folders)).items():
        say(Span(f"# {relative(folder, root)}/: {counted(number, 'change')}; name it to see them", "faint"))


@click.command()
@arguments
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@click.option("--force", is_flag=True, help="Also revert files changed since, or that cannot be saved first.")
@workspace_option
@mount_option
@json_option
def undo(
    words: Sequence[str], yes: bool, force: bool, workspace: str | None, mount_id: str | None, as_json: bool
) -> int:
    """Take back what a task changed, or some of it.

    TASK is an id from `mountctl diff --list`; the default is the last task that changed anything. Files
    changed since are skipped and listed. An undo counts as a task, so a second `undo` takes it back.

    \b
    Examples:
      mountctl undo
      mountctl undo 12 src/app.py --yes
    """
    place = locate(workspace, mount_id)
    task, paths = _choose(place, words)
    if not task:
        raise Problem(f"no task has changed anything in {place.workspace}; name another workspace with -w")
    if not task.changes(paths):
        raise Problem(f"task {task.entry.id} changed nothing there; see `mountctl diff {task.entry.id}`")
    _introduce(task, counted(len(task.changes(paths)), "change"))
    if not yes and not _agreed(task, paths, force):
        return 0
    with progress("Undoing"), _carrying_provenance() as on_move:
        undo_id, outcomes = task.undo(paths, force, on_move)
    if as_json:
        print_json(_row(task, change, result=result, reason=why) for change, result, why in outcomes)
    else:
        for line in _report([outcome for outcome in outcomes if yes or outcome.reason], task, paths):
            say(*line)
    results = Counter(outcome.result for outcome in outcomes)
    tally = ", ".join(f"{number:,} {result}" for result, number in results.items())
    note(f"{tally or 'Everything is already as it was'}.")
    if results["undone"]:
        note(f"`mountctl undo {undo_id}` takes this back.")
    if results["skipped"] and not force:
        note(f"`mountctl undo {task.entry.id} PATH --force` reverts a skipped file, and saves it first.")
    return 1 if results["failed"] else 0


def _agreed(task: "JournalledTask", paths: Sequence[str], force: bool) -> bool:
    outcomes = task.preview(paths, force)
    for line in _report(outcomes, task, paths):
        note(*line)
    if not any(outcome.result == "undone" for outcome in outcomes):
        note("There is nothing that can be undone.")
        return False
    with suppress(click.Abort):
        if click.confirm("Undo?", err=True):
            return True
    raise Problem("nothing was undone; answer y, or pass --yes")


def _entries(place: Target) -> list["TaskJournal"]:
    """The workspace's own; failing those, the ones of a workspace that holds the current directory."""
    from pincerfs.journal.storage import JournalStore

    entries = JournalStore(state_folder()).entries()
    own = [entry for entry in entries if entry.workspace == place.workspace]
    return own or [entry for entry in entries if not place.named and within(place.start, entry.workspace)]


def _choose(place: Target, words: Sequence[str]) -> tuple["JournalledTask | None", list[str]]:
    from pincerfs.journal.undo.task import JournalledTask

    entries, named = _entries(place), bool(words and _TASK_ID.fullmatch(words[0]))
    paths = [_real_name(place, word) for word in words[named:]]
    if not named:
        tasks = map(JournalledTask, entries)
        task = next((task for task in tasks if (task.changes(paths) if paths else task.matters)), None)
        if paths and not task:
            raise Problem(f"no task changed {', '.join(words)}; `mountctl diff --list` has the tasks' ids")
        return task, paths
    for entry in entries:
        if entry.id == words[0]:
            return JournalledTask(entry), paths
    raise Problem(f"the journal of {place.workspace} has no task {words[0]}; see `mountctl diff --list`")


def _real_name(place: Target, typed: str) -> str:
    """Links inside the workspace are not followed: the task may have made them."""
    literal = os.path.normpath(os.path.join(place.start, typed))
    if typed and within(literal, place.workspace):
        return literal
    folder, name = os.path.split(literal)
    return os.path.join(place.path(folder), name) if os.path.islink(literal) else place.path(typed)


def _list_tasks(place: Target, as_json: bool) -> None:
    from pincerfs.journal.undo.task import JournalledTask

    rows = [
        {"task": entry.id, "time": entry.last_ns / 1e9, "changes": len(task.changes()), "text": _text(entry)}
        for entry in _entries(place)
        if (task := JournalledTask(entry)).matters
    ]
    if as_json:
        return print_json(rows)
    Table("task", "last change", "changes", "text").print(
        [Span(str(row["task"]), "name"), _clock(row["time"]), f"{row['changes']:,}", brief(str(row["text"]))]
        for row in rows
    )


def _clock(seconds: Any) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _text(entry: "TaskJournal") -> str:
    """The journal keeps no prompts, so that `forget` has one place to erase them from."""
    if entry.undoes:
        return f"undo of {entry.undoes}"
    with suppress(sqlite3.Error), reading_store(state_folder()) as sql:
        query = "SELECT text FROM tasks WHERE id = ? AND time <= ?"
        return "".join(text for (text,) in sql.execute(query, (int(entry.id), entry.last_ns / 1e9)))
    return ""


def _introduce(task: "JournalledTask", size: str) -> None:
    entry = task.entry
    text = brief(_text(entry), 60)
    note(Span(f"Task {entry.id}", "strong"), f", {_clock(entry.last_ns / 1e9)}, {size}", text and f": {text}")
    if entry.unrecorded:
        note(Span(f"The journal had no room for {counted(entry.unrecorded, 'step')} of this task.", "doubt"))


def _row(task: "JournalledTask", change: "Change", **more: str) -> dict[str, Any]:
    root, versions = task.entry.workspace, filter(None, (change.old, *change.between, change.new))
    return {
        "task": task.entry.id,
        "path": relative(change.path, root),
        "change": change.kind,
        "old_path": relative(change.old_path, root),
        "saved": list(dict.fromkeys(name.file.blob for name in versions if name.file.blob)),
        **more,
    }


def _report(
    outcomes: Sequence["UndoResult"], task: "JournalledTask", paths: Sequence[str]
) -> Iterator[list[Span]]:
    from mountctl.output.patch import bulk_folders

    root = task.entry.workspace
    folders = bulk_folders([outcome.change for outcome in outcomes], paths)
    lines: Counter[tuple[str, str, str]] = Counter()
    for (change, result, reason), folder in zip(outcomes, folders, strict=True):
        action = {"skipped": "skip", "failed": "fail"}.get(result) or _REMEDIES[change.kind]
        shown = relative(change.path, root)
        if folder and (not reason or not change.old):
            shown = f"{relative(folder, root)}/"
        elif change.kind == "renamed":
            shown += f" -> {relative(change.old_path, root)}"
        lines[action, shown, reason] += 1
    for (action, shown, reason), number in lines.items():
        remarks = ", ".join(filter(None, (counted(number, "path") * (number > 1), reason)))
        yield [
            Span(action.ljust(10), _STYLES[action]),
            Span(shown),
            Span(remarks and f"  ({remarks})", "faint"),
        ]


@contextmanager
def _carrying_provenance() -> Iterator["OnMove"]:
    """A file that is moved back stays judged by everywhere it has been. A full disk does not stop an undo."""
    from pincerfs.gate.provenance import Provenance
    from twin.store.connection import Store

    provenance, carried = None, False

    def on_move(old: str, new: str, folder: bool) -> None:
        nonlocal provenance, carried
        with suppress(Problem, sqlite3.Error):
            provenance = provenance or Provenance(Store(state_folder()))
            if records := provenance.carried(old, new, folder):
                provenance.add(records)
                carried = True

    yield on_move
    if carried:
        announce_change()
