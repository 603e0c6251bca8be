"""The cells of a table in text: CSV with any separator, Markdown, a dump of SQL, or what a program prints.

Sheets, databases and HTML tables come here as rows of cells between tabs.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from twin.text.patterns import lazy_pattern

LONGEST_LINE = 8000
_ABOVE = 1000
_STATEMENT = lazy_pattern(r"(?i)\s*(?:COPY|INSERT\s+INTO)\s+\S+\s*\(([^()]*)\)\s*(FROM|VALUES)(.*)")
_RULE = lazy_pattern(r"[ |:+\u2501-\u257f]*+[-=\u2500][-=:+| \u2500-\u257f]*+\n?|[\u2500-\u257f]++\n?")
_BARS = str.maketrans("│┃║", "|||")


class TextTable(NamedTuple):
    headings: list[str]
    rows: Iterator[list[str]]
    widths: range
    """How many cells a row may have."""
    spaced: bool = False
    """Only spaces part its cells, so it may as well be prose."""


def table_at(text: bytes, start: int) -> TextTable | None:
    """The table whose heading is the line that starts here. Raises `csv.Error`, as its rows may."""
    lines = _lines_from(text, start)
    first = next(lines, "")[:LONGEST_LINE]
    if statement := _STATEMENT.match(first):
        return _dumped(statement, lines)
    above = [*_lines_from(text[max(start - _ABOVE, 0) : start], 0)][-1:]
    second = next(lines, "")
    lines = chain([second], lines)
    return _spaced(first, second, lines, "".join(above)) or _separated(first, lines, "".join(above))


def _lines_from(text: bytes, start: int) -> Iterator[str]:
    """Without the rules that are drawn between rows."""
    stream = io.BytesIO(text)
    stream.seek(start)
    lines = io.TextIOWrapper(stream, "utf-8", "replace", newline=None)
    return (line if line.isascii() else line.translate(_BARS) for line in lines if not _RULE.fullmatch(line))


def _widths(headings: list[str], tabs: bool) -> range:
    """A sheet leaves out empty cells at the end, and some programs the last one."""
    return range(0 if tabs else len(headings) - (len(headings) > 3), len(headings) + 2)


def _dumped(statement: re.Match[str], lines: Iterator[str]) -> TextTable:
    headings = [name.strip(' "`[]') for name in statement[1].split(",")]
    widths = _widths(headings, "\t" in statement[0])
    if statement[2].upper() == "FROM":
        return TextTable(headings, (line.rstrip("\n").split("\t") for line in lines), widths)
    tuples = _tuples(chain([statement[3]], lines))
    return TextTable(headings, csv.reader(tuples, quotechar="'", skipinitialspace=True), widths)


def _tuples(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        yield from re.findall(r"\(((?:'[^']*+'|[^'()])*+)\)", line)
        if line.rstrip().endswith(";"):
            return


def _spaced(first: str, second: str, lines: Iterator[str], above: str) -> TextTable | None:
    """Columns that are lined up with spaces. In the text of a PDF, one space is left of each gap."""
    gap = r" {2,}" if "  " in first.strip() else " "

    def cells(line: str) -> list[str]:
        return re.split(gap, line.strip())

    width = len(headings := cells(first))
    if width < 2 or len(cells(second)) != width or re.search(r"[\t,;|]", first):
        return None
    if gap == " " and not (width > 2 and all(name[:1].isupper() for name in headings)):
        return None
    if gap != " " and len(cells(above)) == width:
        return None
    # Nothing marks these as rows, so the first line of another shape ends the table.
    rows = takewhile(lambda row: len(row) == width, map(cells, lines))
    return TextTable(headings, rows, range(width, width + 1), spaced=True)


def _separated(first: str, lines: Iterator[str], above: str) -> TextTable | None:
    separator = "\t" if "\t" in first else max(",;|", key=first.count)
    rows = csv.reader(chain([first], lines), delimiter=separator, skipinitialspace=separator != "\t")
    headings = [name.strip(" *`'\"") for name in next(rows, [])]
    named = [name for name in headings if name]
    if len(named) == 1 and first[0] in "\t " and " " in named[0]:
        return None  # An indented sentence, as in a change log.
    # A row in the midst of a table may hold the same word, and a title above it fills fewer cells.
    if sum(bool(cell.strip()) for cell in above.split(separator)) >= len(named):
        return None
    return TextTable(headings, rows, _widths(headings, separator == "\t"))
