"""What `diff` and `undo` print around a patch: headings, rows of JSON, and what became of each path."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from mountctl.client.journal import words_of
from mountctl.output.folding import bulk_folders
from mountctl.output.text import Span, brief, counted, note
from pincerfs.journal.git.repositories import GIT_USED
from pincerfs.journal.git.wording import what_happened
from pincerfs.journal.undo.changes import Change
from pincerfs.journal.undo.work import JournalledWork, UndoReport
from twin.paths import relative

_STYLES = {
    "remove": "bad",
    "restore": "good",
    "revert": "name",
    "move back": "apart",
    "git": "name",
    "skip": "doubt",
    "fail": "bad",
}
_REMEDIES = {"created": "remove", "deleted": "restore", "changed": "revert", "renamed": "move back"}
_MOST_REFS_SHOWN = 20
_SETBACKS = {"skipped": "skip", "failed": "fail"}


def clock(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def introduce(work: JournalledWork, paths: Sequence[str]) -> None:
    prompts = [entry for entry in work.entries if entry.group == work.entries[0].group]
    words = brief(words_of(prompts[:1])[0], 60)
    size = counted(len(work.changes(paths)), "change")
    size += f" in {len(prompts):,} prompts" if len(prompts) > 1 else ""
    kind = "Command" if work.id.startswith("u") else "Prompt" if "." in work.id else "Task"
    title = Span(f"{kind} {work.id}", "strong")
    note(title, f", {clock(work.entry.last_ns / 1e9)}, {size}", words and f": {words}")
    if unrecorded := sum(entry.unrecorded for entry in work.entries):
        note(Span(f"The journal had no room for {counted(unrecorded, 'step')} of it.", "doubt"))


def row(work: JournalledWork, change: Change, **more: str) -> dict[str, Any]:
    root, versions = work.entry.workspace, filter(None, (change.old, *change.between, change.new))
    return {
        "id": work.id,
        "task": work.id.partition(".")[0],
        "path": relative(change.path, root),
        "change": change.kind,
        "old_path": relative(change.old_path, root),
        "marked": bool(change.mark),
        "saved": list(dict.fromkeys(name.file.blob for name in versions if name.file.blob)),
        **more,
    }


def ref_lines(work: JournalledWork) -> Iterator[Span]:
    moves = work.ref_moves()
    for move in moves[:_MOST_REFS_SHOWN]:
        where = _where(f"{move.git_dir}/{move.ref}", work.entry.workspace)
        yield Span(f"# git: {what_happened(move)}{where}", "name")
    if len(moves) > _MOST_REFS_SHOWN:
        yield Span(f"# git: {counted(len(moves) - _MOST_REFS_SHOWN, 'more ref')} changed", "name")


def _where(path: str, root: str) -> str:
    """Nothing for the workspace's own repository."""
    place = relative(path, root)
    usual = place.startswith(".git/") and not place.startswith((".git/worktrees/", ".git/modules/"))
    return "" if usual else f" [{place}]"


def result_rows(work: JournalledWork, report: UndoReport) -> Iterator[dict[str, Any]]:
    for change, result, reason in report.files:
        yield row(work, change, result=result, reason=reason)
    for path, kind, words, result, reason in report.git:
        yield row(work, Change(kind, path, path, None, None), result=result, reason=reason, git=words)


def result_lines(work: JournalledWork, report: UndoReport, paths: Sequence[str]) -> Iterator[list[Span]]:
    root = work.entry.workspace
    folders = bulk_folders([outcome.change for outcome in report.files], paths, root)
    whole = {each.change.path for each in report.files if each.change.kind in ("created", "deleted")}
    lines: Counter[tuple[str, str, str]] = Counter()
    for (change, result, reason), folder in zip(report.files, folders, strict=True):
        shown = relative(change.path, root)
        if folder and (reason in ("", GIT_USED) or not change.old):
            shown = f"{'files in ' * (folder not in whole)}{relative(folder, root)}/"
        elif change.kind == "renamed":
            shown += f" -> {relative(change.old_path, root)}"
        lines[_SETBACKS.get(result) or _REMEDIES[change.kind], shown, reason] += 1
    for path, _, words, result, reason in report.git:
        lines[_SETBACKS.get(result, "git"), words + _where(path, root), reason] += 1
    for (action, shown, reason), number in lines.items():
        remarks = ", ".join(filter(None, (counted(number, "path") * (number > 1), reason)))
        yield [
            Span(action.ljust(10), _STYLES[action]),
            Span(shown),
            Span(remarks and f"  ({remarks})", "faint"),
        ]
