"""Which lines may head a table, and what the columns below them hold."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.kinds import identifiers
from twin.votes.content.secrets.labels import ends_in_secret, names_password, names_secret, words_of
from twin.votes.content.secrets.randomness import (
    is_placeholder,
    is_switch,
    is_term,
    looks_chosen,
    looks_drawn,
)
from twin.votes.content.secrets.tables.layouts import LONGEST_LINE, TextTable, table_at

_TELLING = tuple(b"pass pw secret token key ssn social iban card ccn cc_n".split())
# From the second letter of such a word. Base64 often spells `pw`, so that must be a word, or `pwd`.
_CELL_END = lazy_pattern(
    rb"""(?!(?<=[a-z\d+/]p)w(?!d)|w[^\W_d])[\w #./-]{0,30}+["'`*]{0,2} {0,99}+"""
    rb"""(?:[,;\t|\r\n]|\xe2\x94|\) ?(?:from|values))|\w{0,30}+  """
)
_CONTROL = lazy_pattern(rb"[\x01-\x08\x0e-\x1f]")

Check = Callable[[str, FileKind], bool]

_LONGEST_GAP = 20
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
    table: TextTable


def heading_lines(text: bytes, context: FileKind) -> Iterator[int]:
    """Where lines start that may be a table's heading. The scanner would find too many in source code."""
    if context.genre is Genre.CODE or context.dependency or _CONTROL.search(text, 0, 512):
        return
    lowered = text.lower().replace(b"\r", b"\n")
    for word in _TELLING:
        at = 0
        while (at := lowered.find(word, at) + 1) > 0:
            if _CELL_END.match(lowered, at):
                start = lowered.rfind(b"\n", max(at - LONGEST_LINE, 0), at) + 1
                if at - start <= LONGEST_LINE:
                    yield start
                at = lowered.find(b"\n", at) % (len(lowered) + 1)


def columns_at(text: bytes, start: int, context: FileKind) -> Columns | None:
    try:
        table = table_at(text, start)
    except csv.Error:
        return None
    if not table:
        return None
    named = [heading for heading in table.headings if _HEADING_CELL.fullmatch(heading)]
    if len(named) * 2 <= sum(map(bool, table.headings)) or any(map(_PROSE.search, named)):
        return None
    # A list of logins is one of passwords whatever they look like.
    logins = context.is_user_data and any(_LOGIN.search(name) and not names_secret(name) for name in named)
    if table.spaced:  # It may be prose, so its headings and values must be plain.
        logins, named = False, [name for name in named if ends_in_secret(name) or not names_secret(name)]
    found = ((at, _check_for(name, logins)) for at, name in enumerate(table.headings) if name in named)
    checks = [(at, check) for at, check in found if check]
    return Columns(checks, table) if checks else None


def column_finding(columns: Columns, context: FileKind) -> str:
    with suppress(csv.Error):
        return _finding(columns, context)
    return ""


def _finding(columns: Columns, context: FileKind) -> str:
    gap, started = 0, False
    for row in columns.table.rows:
        if not (any(row) and len(row) in columns.table.widths):
            gap += 1
            if gap > _LONGEST_GAP or context.genre is not Genre.DATA or (any(row) and not started):
                break
            continue
        gap, started = 0, True
        for at, (check, finding) in columns.checks:
            value = row[at].strip(" `") if at < len(row) else ""
            prose = columns.table.spaced and value[:1].isalpha() and is_term(value)
            if value and not prose and check(value, context):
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
