"""Printing for people and for programs.

Text reaches the terminal only as a `Span` or a plain `str`, and both are made inert here, so no caller can
forget to. There is no markup to inject. Nothing heavy is imported: `status` prints through this too.
"""

import json
import os
import shutil
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from operator import getitem
from typing import Any, NamedTuple

import click

from pincerfs.console.escape import escape_for_terminal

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
# A longer cell pushes the rest of its own row along, and leaves the other rows alone.
WIDEST = 60


class Span(NamedTuple):
    text: str
    style: str = ""


Cell = Span | str


def verdict(word: str) -> Span:
    """A word such as allow, ask or deny, in its usual colour."""
    return Span(word, WORD_STYLES.get(word, ""))


def in_colour(err: bool = False) -> bool:
    stream = sys.stderr if err else sys.stdout
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def render(*cells: Cell, err: bool = False) -> str:
    colour = in_colour(err)
    return "".join(_painted(cell, colour) for cell in cells)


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
        self._unprinted: list[list[Cell]] = [[Span(heading.upper(), "strong") for heading in headings]]
        self._widths = [0] * len(headings)

    def print(self, rows: Iterable[list[Cell] | Span]) -> None:
        """A lone `Span` runs across the columns."""
        batch = [*self._unprinted, *rows]
        self._unprinted = []
        # Most cells of a long table repeat, so each is drawn and measured once.
        columns = zip(*(row for row in batch if isinstance(row, list)), strict=True)
        drawn = [self._draw(index, set(cells)) for index, cells in enumerate(columns)]
        lines = (
            GAP.join(map(getitem, drawn, row)).rstrip() if isinstance(row, list) else render(row)
            for row in batch
        )
        click.echo("\n".join(lines))

    def _draw(self, column: int, cells: set[Cell]) -> dict[Cell, str]:
        colour = in_colour()
        widths = {cell: width(_painted(cell, colour=False)) for cell in cells}
        most = self._widths[column] = max(
            self._widths[column], *(min(each, WIDEST) for each in widths.values())
        )
        return {cell: _painted(cell, colour) + " " * (most - used) for cell, used in widths.items()}


def width(text: str) -> int:
    """Columns that a terminal gives to inert text."""
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.category(letter) == "Mn"
        else 2
        if unicodedata.east_asian_width(letter) in "WF"
        else 1
        for letter in text
    )


def brief(text: str, most: int | None = None) -> str:
    """Prose, such as a task, on one line that leaves room for others. Never use it on a path."""
    most = most or max(24, shutil.get_terminal_size().columns // 3)
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 3] + "..."


@lru_cache
def moment(seconds: int) -> str:
    """A time of day, with its date unless that is today."""
    then = time.localtime(seconds)
    return time.strftime("%H:%M:%S" if then[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M", then)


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

    with Console(stderr=True).status(Text(escape_for_terminal(doing))):
        yield


def _painted(cell: Cell, colour: bool) -> str:
    text, style = (cell, "") if isinstance(cell, str) else cell
    return (
        click.style(escape_for_terminal(text), **STYLES[style])
        if colour and style and text
        else escape_for_terminal(text)
    )
