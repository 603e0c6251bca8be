"""A column's heading labels its values: in CSV with any separator, a Markdown table, or a dump of SQL.

Sheets, databases and HTML tables come here as rows of cells between tabs.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.kinds import identifiers
from twin.votes.content.secrets.labels import names_password, names_secret, words_of
from twin.votes.content.secrets.randomness import is_placeholder, is_switch, looks_chosen, looks_drawn

_TELLING = (
    b"pass",
    b"pwd",
    b"secret",
    b"token",
    b"key",
    b"ssn",
    b"social",
    b"iban",
    b"card",
    b"ccn",
    b"cc_n",
)
_CELL_END = lazy_pattern(rb"""[\w #./-]{0,30}+["'`*]{0,2} {0,99}+(?:[,;\t|\r\n]|\) ?(?:from|values))""")
_CONTROL = lazy_pattern(rb"[\x01-\x08\x0e-\x1f]")

Check = Callable[[str, FileKind], bool]

_LONGEST_LINE = 8000
_LONGEST_GAP = 20
_STATEMENT = lazy_pattern(r"(?i)\s*(?:COPY|INSERT\s+INTO)\s+\S+\s*\(([^()]*)\)\s*(FROM|VALUES)(.*)")
_HEADING_CELL = lazy_pattern(r"[^\W\d][\w #./()'-]{0,60}")
_PROSE = lazy_pattern(r"\b(?:the|is|are|be|will|and|but|that|you|it|if) [a-z]+ [a-z]|\. [A-Z][a-z]")
_LOGIN = lazy_pattern(r"(?i)user|login|mail|url|site|account|benutzer|utilisateur")
_DIGEST = lazy_pattern(r"(?i)\*?(?:[\da-f]{32}|[\da-f]{40}|[\da-f]{64}|[\da-f]{128})|!\w{40}")
_NUMBERS: tuple[tuple[str, Check, str], ...] = (
    (r"ssns?|social sec\w*", identifiers.is_ssn_value, identifiers.HOLDS_SSN),
    (r"iban", identifiers.is_iban_value, identifiers.HOLDS_IBAN),
    (r"passport", identifiers.is_passport_value, identifiers.HOLDS_PASSPORT),
    (r"(?:credit|debit)?card(?:number)?|cc ?num\w*", identifiers.is_card_value, identifiers.HOLDS_CARD),
)


def is_telling_heading(name: str) -> bool:
    return _check_for(name, False) is not None


class Columns(NamedTuple):
    checks: list[tuple[int, tuple[Check, str]]]
    """For each telling column, its number, the test of a value, and what that would show."""
    widths: range
    rows: Iterator[list[str]]


def heading_lines(text: bytes, context: FileKind) -> Iterator[int]:
    """Where lines start that may be a table's heading. The scanner would find too many in source code."""
    if context.genre is Genre.CODE or context.dependency or _CONTROL.search(text, 0, 512):
        return
    lowered = text.lower().replace(b"\r", b"\n")
    for word in _TELLING:
        at = 0
        while (at := lowered.find(word, at) + 1) > 0:
            if _CELL_END.match(lowered, at):
                start = lowered.rfind(b"\n", max(at - _LONGEST_LINE, 0), at) + 1
                if at - start <= _LONGEST_LINE:
                    yield start
                at = lowered.find(b"\n", at) % (len(lowered) + 1)


def columns_at(text: bytes, start: int, context: FileKind) -> Columns | None:
    lines = _lines_from(text, start)
    first = next(lines)[:_LONGEST_LINE]
    try:
        headings, rows = _table(first, lines, text[max(start - 400, 0) : start])
    except csv.Error:
        return None
    named = [heading for heading in headings if _HEADING_CELL.fullmatch(heading)]
    if len(named) * 2 <= sum(map(bool, headings)) or any(map(_PROSE.search, named)):
        return None
    # A list of logins is one of passwords whatever they look like.
    logins = context.is_user_data and any(_LOGIN.search(name) and not names_secret(name) for name in named)
    found = ((at, _check_for(name, logins)) for at, name in enumerate(headings) if name in named)
    checks = [(at, check) for at, check in found if check]
    # A sheet leaves out empty cells at the end, and some programs the last one.
    fewest = 0 if "\t" in first else len(headings) - (len(headings) > 3)
    return Columns(checks, range(fewest, len(headings) + 2), rows) if checks else None


def _lines_from(text: bytes, start: int) -> Iterator[str]:
    stream = io.BytesIO(text)
    stream.seek(start)
    return iter(io.TextIOWrapper(stream, "utf-8", "replace", newline=None))


def _table(first: str, lines: Iterator[str], above: bytes) -> tuple[list[str], Iterator[list[str]]]:
    if statement := _STATEMENT.match(first):
        headings = [name.strip(' "`[]') for name in statement[1].split(",")]
        if statement[2].upper() == "FROM":
            return headings, (line.rstrip("\n").split("\t") for line in lines)
        return headings, csv.reader(
            _tuples(chain([statement[3]], lines)), quotechar="'", skipinitialspace=True
        )
    separator = "\t" if "\t" in first else max(",;|", key=first.count)
    rows = csv.reader(chain([first], lines), delimiter=separator, skipinitialspace=separator != "\t")
    headings = [name.strip(" *`'\"") for name in next(rows, [])]
    # A row in the midst of a table may hold the same word, and a title above it fills fewer cells.
    previous = above.decode(errors="replace").splitlines()[-1:]
    filled = sum(bool(cell.strip()) for line in previous for cell in line.split(separator))
    return ([] if filled >= sum(map(bool, headings)) else headings), rows


def _tuples(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        yield from re.findall(r"\(((?:'[^']*+'|[^'()])*+)\)", line)
        if line.rstrip().endswith(";"):
            return


def column_finding(columns: Columns, context: FileKind) -> str:
    with suppress(csv.Error):
        return _finding(columns, context)
    return ""


def _finding(columns: Columns, context: FileKind) -> str:
    gap, started = 0, False
    for row in columns.rows:
        if not (any(row) and len(row) in columns.widths):
            gap += 1
            if gap > _LONGEST_GAP or context.genre is not Genre.DATA or (any(row) and not started):
                break
            continue
        gap, started = 0, True
        for at, (check, finding) in columns.checks:
            if at < len(row) and (value := row[at].strip(" `")) and check(value, context):
                return finding
    return ""


@lru_cache(1024)
def _check_for(heading: str, logins: bool) -> tuple[Check, str] | None:
    spelled = " ".join(words := words_of(heading))
    if len(words) > 4:
        return None
    for pattern, check, finding in _NUMBERS:
        if re.search(rf"\b(?:{pattern})\b", spelled):
            return check, finding
    if names_password(heading) and names_password(" ".join(words[-2:])):
        return (_is_any_password if logins else _is_password), "holds a column of passwords"
    if (names_secret(heading) and words[-1] != "key") or re.search(r"api ?key", spelled):
        return _is_key, "holds a column of keys"
    return None


def _is_any_password(value: str, context: FileKind) -> bool:
    given = len(value) >= 4 and not (is_switch(value) or is_placeholder(value) or _DIGEST.fullmatch(value))
    return given and " " not in value


def _is_password(value: str, context: FileKind) -> bool:
    if context.is_fixture or context.teaches or " " in value or _DIGEST.fullmatch(value):
        return False
    return looks_drawn(value) or looks_chosen(value)


def _is_key(value: str, context: FileKind) -> bool:
    return (
        not (context.is_fixture or context.teaches)
        and " " not in value
        and len(value) >= 16
        and looks_drawn(value)
    )
