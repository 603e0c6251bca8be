"""Word, Excel, PowerPoint and OpenDocument files. A sheet comes out as rows of cells between tabs."""

import html
import io
from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile, ZipInfo

from twin.text.patterns import lazy_pattern
from twin.votes.content.extract.markup import text_of_markup
from twin.votes.content.extract.parts import Parts, Text, Unseen, encoded, whole

_DOCUMENT_PART = lazy_pattern(r"(?:word|xl|ppt)/[^/]+\.xml|content\.xml")
_SHARED_STRINGS = "xl/sharedStrings.xml"
_STRING = lazy_pattern(r"<(?:\w+:)?si\b")
_CELL_OR_ROW = lazy_pattern(r"<(?:\w+:)?(?:(c)\b([^<>]*+)>|row\b[^<>]*+>|/?sheetData>)")
_VALUE = lazy_pattern(r"<(?:\w+:)?[vt]\b[^<>]*+>([^<]*+)")
_COLUMN = lazy_pattern(r'\br="([A-Z]{1,3})')
_HEADER = lazy_pattern(r"(?:Header|Footer)>([^<>]++)")
_HEADER_CODE = lazy_pattern(r'&(?:"[^"]*+"|K\w{6}|\d+|\w)')
# A sensitivity label that was set by hand says `Privileged` here, whichever label it is.
_LABEL_METHOD = lazy_pattern(r'<property [^<>]{0,300}_Method"><[^<>]{0,40}>\w{0,20}<')
_WIDEST_GAP = 64


def is_document(archive: ZipFile) -> bool:
    return any(map(_DOCUMENT_PART.fullmatch, archive.namelist()))


def is_sheet(name: str) -> bool:
    return name.startswith("xl/worksheets/") and name.endswith(".xml")


def read_part(archive: ZipFile, entry: ZipInfo) -> Parts:
    yield Text(encoded(text_of_markup(_LABEL_METHOD.sub("<", _xml(archive, entry)))))


def read_sheets(archive: ZipFile) -> Parts:
    shared = _xml(archive, _SHARED_STRINGS) if _SHARED_STRINGS in archive.namelist() else ""
    strings = [_value(string) for string in _STRING.split(shared)[1:]]
    for entry in archive.infolist():
        if is_sheet(entry.filename) and not entry.flag_bits & 1:
            sheet = _xml(archive, entry)
            headers = (_HEADER_CODE.sub("\n", html.unescape(header)) for header in _HEADER.findall(sheet))
            yield Text(encoded("\n".join([*headers, *map("\t".join, _rows(sheet, strings))])))


def read_old_office(file: IO[bytes]) -> Parts:
    """Its text stands in it as it is. Only a sheet's columns need a reader."""
    import xlrd

    content = whole(file)
    if "EncryptedPackage".encode("utf-16-le") in content:
        yield Unseen("it is encrypted")
    if "Workbook\0".encode("utf-16-le") not in content:
        return
    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True)
    except Exception as error:  # It is stricter than Excel, and a letter with a chart has that name too.
        if "encrypted" in str(error):
            yield Unseen("it is encrypted")
        return
    for sheet in book.sheets():
        rows = (map(_one_line, map(str, sheet.row_values(row))) for row in range(sheet.nrows))
        yield Text(encoded("\n".join("\t".join(cell.removesuffix(".0") for cell in row) for row in rows)))


def _xml(archive: ZipFile, entry: ZipInfo | str) -> str:
    with archive.open(entry) as stream:
        return whole(stream).decode(errors="replace")


def _rows(sheet: str, strings: list[str]) -> Iterator[list[str]]:
    row: list[str] = []
    pieces = _CELL_OR_ROW.split(sheet)
    for is_cell, attributes, inside in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if not is_cell:
            yield row
            row = []
            continue
        if column := _COLUMN.search(attributes):
            number = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(column[1][::-1]))
            row += [""] * min(number - 1 - len(row), _WIDEST_GAP)
        value = _value(inside)
        shared = 't="s"' in attributes and value.isdecimal() and int(value) < len(strings)
        row.append(strings[int(value)][:200] if shared else value)
    yield row


def _value(xml: str) -> str:
    return _one_line(html.unescape("".join(_VALUE.findall(xml))))


def _one_line(cell: str) -> str:
    return " ".join(cell.split())
