"""Printing for people and for programs.

Text reaches the terminal only as a `Span` or a plain `str`, and both are made inert here, so no caller can
forget to. There is no markup to inject. Nothing heavy is imported: `status` prints through this too.
"""

import json
import os
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import click

from pincerfs.display import inert

STYLES: Mapping[str, Mapping[str, Any]] = {
    "good": {"fg": "green"},
    "doubt": {"fg": "yellow"},
    "bad": {"fg": "red"},
    "apart": {"fg": "magenta"},
    "name": {"fg": "cyan"},
    "strong": {"bold": True},
    "faint": {"dim": True},
}
WORD_STYLES = {
    **dict.fromkeys(("allow", "open", "ok", "active"), "good"),
    **dict.fromkeys(("ask", "asked", "unsure", "warn", "activating"), "doubt"),
    **dict.fromkeys(("deny", "closed", "fail", "failed"), "bad"),
    **dict.fromkeys(("quarantine", "quarantined"), "apart"),
}
GAP = "  "


class Span(NamedTuple):
    text: str
    style: str = ""


Cell = Span | str


def verdict(word: str) -> Span:
    """A word such as allow, ask or deny, in its usual colour."""
    return Span(word, WORD_STYLES.get(word, ""))


def in_colour(err: bool = False) -> bool:
    stream = sys.stderr if err else sys.stdout
    return (
        bool(stream and stream.isatty())
        and not os.environ.get("NO_COLOR")
        and os.environ.get("TERM") != "dumb"
    )


def render(*cells: Cell, err: bool = False) -> str:
    spans = map(_span, cells)
    if not in_colour(err):
        return "".join(span.text for span in spans)
    return "".join(
        click.style(span.text, **STYLES[span.style]) if span.style else span.text for span in spans
    )


def say(*cells: Cell) -> None:
    """One line of the result, on standard output."""
    click.echo(render(*cells))


def note(*cells: Cell) -> None:
    """One line that is not part of the result, on standard error."""
    click.echo(render(*cells, err=True), err=True)


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        sys.stdout.write(json.dumps(row) + "\n")
    sys.stdout.flush()


class Table:
    """Aligned columns. Rows may come in batches; a column widens when a later batch needs it."""

    def __init__(self, *headings: str) -> None:
        self._unprinted: list[Sequence[Cell]] = [[Span(heading.upper(), "strong") for heading in headings]]
        self._widths = [0] * len(headings)

    def print(self, rows: Iterable[Sequence[Cell]]) -> None:
        batch = [list(map(_span, row)) for row in (*self._unprinted, *rows)]
        self._unprinted = []
        for row in batch:
            self._widths = [max(most, width(span.text)) for most, span in zip(self._widths, row, strict=True)]
        if batch:
            click.echo("\n".join(map(self._line, batch)))

    def _line(self, row: list[Span]) -> str:
        cells: list[Cell] = []
        for most, span in zip(self._widths, row, strict=True):
            cells += span, " " * (most - width(span.text)) + GAP
        return render(*cells).rstrip()


def width(text: str) -> int:
    """Columns that a terminal gives to inert text."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(letter) else 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
    )


def brief(text: str, most: int | None = None) -> str:
    """Prose, such as a task, on one line that leaves room for others. Never use it on a path."""
    most = most or max(24, shutil.get_terminal_size().columns // 3)
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 3] + "..."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """A spinner on standard error, if that is a terminal. It runs in a thread: do not fork under it."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(inert(doing))):
        yield


def _span(cell: Cell) -> Span:
    return Span(inert(cell)) if isinstance(cell, str) else Span(inert(cell.text), cell.style)
