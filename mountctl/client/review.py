"""Putting held changes to the user on a terminal, and saying what came of them."""

import select
from collections.abc import Sequence
from contextlib import closing

from mountctl.client.connection import announce_change
from mountctl.output.held import held_patch
from mountctl.output.text import Span, counted, note, render
from mountctl.terminal.real_tty import Terminal
from pincerfs.held import review
from pincerfs.held.review import HeldChange
from pincerfs.held.store import HeldStore
from twin.paths import relative


def apply_and_tell(
    store: HeldStore, workspace: str, changes: Sequence[HeldChange], force: bool
) -> dict[str, str]:
    left = review.apply(store, workspace, changes, force)
    announce_change()
    for path, why in left.items():
        note(Span(f"{relative(path, workspace)} is still held", "doubt"), f"; {why}")
    if review.CONFLICT in left.values():
        note("`mountctl review --apply --force` replaces your version; `mountctl review --discard` keeps it.")
    files = len(review.files_among(changes))
    if files > len(left):
        note(f"Applied {counted(files - len(left), 'held file')}.")
    if len(changes) > files:
        note(f"Accepted {counted(len(changes) - files, 'committed file')}.")
    return left


def discard_and_tell(store: HeldStore, workspace: str, changes: Sequence[HeldChange]) -> None:
    review.discard(store, changes)
    announce_change()
    note(f"Discarded {counted(len(review.files_among(changes)), 'held file')}.")
    for commit in (each.commit for each in changes if each.commit):
        note(
            Span(f"{relative(commit.path, workspace)} is still on the branch {commit.branch}", "doubt"),
            "; `mountctl undo` takes back the prompt that committed it",
        )


def ask(store: HeldStore, workspace: str, changes: Sequence[HeldChange], seconds: float | None) -> None:
    """Only what is typed after the question has appeared counts. Without an answer they stay held."""
    with closing(Terminal()) as terminal:
        if not terminal.in_foreground:
            return
        for change in changes:
            lines = (
                render(Span(text.expandtabs(), style), err=True)
                for text, style in held_patch(change, workspace)
            )
            terminal.write("".join(f"{line}\n" for line in lines).encode())
        terminal.discard_input()
        files = counted(len({change.path for change in changes}), "file")
        question = f"pincerfs asks: apply this patch to {files}?   y yes   n not now   d discard it"
        terminal.write(f"{question}\n  a letter, then Enter: ".encode())
        typed = terminal.read() if select.select([terminal], [], [], seconds)[0] else b""
        terminal.write(b"" if typed.endswith(b"\n") else b"\n")
    if (answer := typed.strip().lower()) in (b"y", b"yes"):
        apply_and_tell(store, workspace, changes, force=False)
    elif answer in (b"d", b"discard"):
        discard_and_tell(store, workspace, changes)
