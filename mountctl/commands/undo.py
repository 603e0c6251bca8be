"""`mountctl diff` and `undo`. Both read the journal directly, so they need no mount."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import click

from mountctl.client.connection import announce_change
from mountctl.client.journal import WorkspaceJournal, words_of
from mountctl.client.locate import locate
from mountctl.commands.options import PATH, json_option, mount_option, workspace_option
from mountctl.output.folding import bulk_folders, how_it_runs
from mountctl.output.text import Span, Table, brief, counted, note, print_json, progress, say
from mountctl.output.undo_report import clock, introduce, ref_lines, result_lines, result_rows, row
from pincerfs.host.xdg import state_folder
from pincerfs.journal.pruning import sentences
from pincerfs.journal.undo.changes import only_rewritten
from pincerfs.journal.undo.origins import OriginCarrier
from pincerfs.journal.undo.work import JournalledWork, UndoReport
from twin.errors import Problem
from twin.paths import relative

arguments = click.argument("words", nargs=-1, type=PATH, metavar="[ID] [PATH]...")


@click.command()
@arguments
@click.option("--list", "listing", is_flag=True, help="List the prompts that can be undone.")
@workspace_option
@mount_option
@json_option
def diff(
    words: Sequence[str], listing: bool, workspace: str | None, mount_id: str | None, as_json: bool
) -> None:
    """Show what a prompt changed, as a patch.

    ID is from --list: 12.3 is the third prompt of task 12, and 12 is the whole task. The default is the last
    prompt that changed anything. Marked writes come first. Git's own files, large installs and very large
    new or deleted folders take one line each, unless you name them.

    \b
    Examples:
      mountctl diff
      mountctl diff --list
      mountctl diff 12 src/
    """
    from mountctl.output.patch import patch_lines, print_patch

    if listing and words:
        raise click.UsageError("--list takes no ID and no PATH")
    place = locate(workspace, mount_id)
    journal = WorkspaceJournal(place)
    if listing:
        return _list_prompts(journal, as_json)
    work, paths = journal.choose(words)
    if not work:
        return note(f"No prompt has changed anything in {place.workspace}{_why_not(journal)}.")
    root, every = work.entry.workspace, work.changes(paths)
    changes = [change for change in every if not only_rewritten(change)]
    folders = bulk_folders(changes, paths, root)
    pairs = sorted(zip(changes, folders, strict=True), key=lambda pair: not pair[0].mark)
    if as_json:
        return print_json(
            row(work, change, patch="".join(f"{line.text}\n" for line in patch_lines(change, root)))
            for change, _ in pairs
        )
    introduce(work, paths)
    for change, folder in pairs:
        if not folder:
            print_patch(patch_lines(change, root))
    for line in () if paths else ref_lines(work):
        say(line)
    for folder, number in Counter(folder for _, folder in pairs if folder).items():
        say(Span(f"# {relative(folder, root)}/: {counted(number, 'change')}; name it to see them", "faint"))
    if alike := len(every) - len(changes):
        say(Span(f"# {counted(alike, 'file')} written again with the same contents", "faint"))
    for change, folder in pairs:
        if folder and (how := how_it_runs(change)):
            say(Span(f"# {relative(change.path, root)} {how}", "doubt"))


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
    """Take back what a prompt changed, or some of it.

    ID is from `mountctl diff --list`: 12.3 is the third prompt of task 12, and 12 is the whole task. The
    default is the last prompt that changed anything. Files and branches that have changed since are skipped
    and listed. An undo is recorded like a prompt, so a second `undo` takes it back.

    \b
    Examples:
      mountctl undo
      mountctl undo 12 src/app.py --yes
    """
    place = locate(workspace, mount_id)
    journal = WorkspaceJournal(place)
    work, paths = journal.choose(words)
    if not work:
        why = _why_not(journal) or "; name another workspace with -w"
        raise Problem(f"no prompt has changed anything in {place.workspace}{why}")
    if not work.changes(paths):
        raise Problem(f"{work.id} changed nothing there; see `mountctl diff {work.id}`")
    introduce(work, paths)
    if not yes and not _agreed(work, paths, force):
        return 0
    carrier = OriginCarrier(state_folder())
    with progress("Undoing"):
        report = work.undo(paths, force, carrier)
    if carrier.carried:
        announce_change()
    if as_json:
        print_json(result_rows(work, report))
    else:
        for line in result_lines(work, report if yes else _setbacks(report), paths):
            say(*line)
    return _conclude(work, report, force)


def _agreed(work: JournalledWork, paths: Sequence[str], force: bool) -> bool:
    report = work.preview(paths, force)
    for line in result_lines(work, report, paths):
        note(*line)
    if "undone" not in report.results:
        note("There is nothing that can be undone.")
        return False
    with suppress(click.Abort):
        if click.confirm("Undo?", err=True):
            return True
    raise Problem("nothing was undone; answer y, or pass --yes")


def _setbacks(report: UndoReport) -> UndoReport:
    return UndoReport(
        [each for each in report.files if each.reason], [each for each in report.git if each.reason]
    )


def _conclude(work: JournalledWork, report: UndoReport, force: bool) -> int:
    results = report.results
    tally = ", ".join(f"{number:,} {result}" for result, number in results.items())
    note(f"{tally or 'Everything is already as it was'}.")
    if results["undone"]:
        note(f"`mountctl undo {report.id}` takes this back.")
    if not force and report.force_would_help:
        note(f"`mountctl undo {work.id} PATH --force` reverts a skipped file, and saves it first.")
    return 1 if results["failed"] else 0


def _why_not(journal: WorkspaceJournal) -> str:
    return "".join(f" lately; {sentence}" for sentence in sentences(journal.dropped()[-1:]))


def _list_prompts(journal: WorkspaceJournal, as_json: bool) -> None:
    found = [(work.entry, len(work.changes())) for work in journal.prompts() if work.matters]
    texts = words_of([entry for entry, _ in found])
    listed = [(*pair, text) for pair, text in zip(found, texts, strict=True)]
    if as_json:
        print_json(
            {"id": entry.id, "task": entry.task, "time": entry.last_ns / 1e9, "changes": number, "text": text}
            for entry, number, text in listed
        )
    else:
        Table("id", "last change", "changes", "prompt").print(
            [Span(entry.id, "name"), clock(entry.last_ns / 1e9), f"{number:,}", brief(text)]
            for entry, number, text in listed
        )
    for sentence in sentences(journal.dropped()):
        note(Span(sentence, "faint"))
