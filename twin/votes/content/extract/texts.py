"""Text that is written in another text: HTML, a notebook, RTF and Base64."""

import base64
import io
import json
import re
from contextlib import suppress
from typing import IO, Any

from twin.votes.content.extract.markup import text_of_html
from twin.votes.content.extract.parts import Member, Parts, Text, encoded, whole
from twin.votes.content.file_kind import Genre


def read_html(file: IO[bytes]) -> Parts:
    content = whole(file)
    wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    yield Text(encoded(text_of_html(content.decode("utf-16" if wide else "utf-8-sig", "replace"))), None)


def read_notebook(file: IO[bytes]) -> Parts:
    try:
        cells = json.loads(whole(file))["cells"]
        texts = [text for cell in cells for text in _cell(cell)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return  # It is text in any case, and was scanned as such.
    for genre in (Genre.CODE, Genre.MANUAL):
        yield Text(encoded("\n\n".join(text for text, its in texts if its is genre)), genre)


def _cell(cell: dict[str, Any]) -> list[tuple[str, Genre]]:
    texts = [
        ("".join(cell.get("source", "")), Genre.CODE if cell.get("cell_type") == "code" else Genre.MANUAL)
    ]
    for output in cell.get("outputs", ()):
        shown = output.get("data", {})
        plain = "".join(output.get("text", "")) + "".join(shown.get("text/plain", ""))
        texts += [(plain, Genre.MANUAL), (text_of_html("".join(shown.get("text/html", ""))), Genre.MANUAL)]
    return texts


def read_rtf(file: IO[bytes]) -> Parts:
    text = re.sub(rb"[\r\n]", b"", re.sub(rb"\\(?:(?:par|line|row)\b|\r?\n)", rb"\\par ", whole(file)))
    text = re.sub(rb"\\(?:cell|tab)\b ?", b"\t", text.replace(b"\\par ", b"\n"))
    yield Text(re.sub(rb"\\[a-z]+-?\d* ?|\\'..|[{}]", b"", text))


def read_base64(file: IO[bytes]) -> Parts:
    with suppress(ValueError):
        yield Member("", io.BytesIO(base64.b64decode(b"".join(whole(file).split()), validate=True)))
