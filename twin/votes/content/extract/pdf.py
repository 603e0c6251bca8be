"""The words on a PDF's first pages, roughly: enough to find a marking or a number, in milliseconds.

Nothing is laid out and no object is followed. Fonts often number their glyphs privately, so the strings
are read once as they are and once through each font's table, and the wrong readings match nothing.
"""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from twin.votes.content.extract.budget import ZLIB, UnpackBudget

_DRAWING_BYTES = 256 << 10
_FONTS = 8
_GLYPHS = 4096
_STREAM = re.compile(rb">>\s{0,4}stream\r?\n")
_NOT_TEXT = re.compile(rb"/Image|/Length1|/Type1C|/CIDFontType|/XRef|/ObjStm")
_DRAWN = re.compile(
    rb"\((?P<literal>(?:\\.|[^\\()])*+)\)?|<(?P<hex>[0-9A-Fa-f]+)>"
    rb"|(?P<gap>(?<=[)>])\s?-(?:[2-9]\d\d|\d{4}))|\s(?P<y>-?[\d.]++)\s(?P<move>T[dDm])|T\*"
)
_ESCAPE = re.compile(rb"\\([0-3]?[0-7]{1,2}|.)")
_CONTROLS = bytes.maketrans(b"nrtbf", b"\n\r\t\b\f")
_MAPPING = re.compile(rb"<(\w{2,4})>[ ]*(?:<(\w{2,4})>[ ]*)?<(00[0-7]\w)>")
_NEWLINE, _SPACE = 0, 1


def text_of_pdf(content: bytes, allowance: UnpackBudget) -> Iterator[bytes]:
    drawing = b""
    fonts: list[bytes] = []
    for stream in _streams(content, allowance):
        if b"begincmap" in stream:
            fonts.append(stream)
        elif b"BT" in stream and b"Tf" in stream:
            drawing += stream[: _DRAWING_BYTES - len(drawing)]
    pieces = list(_pieces(drawing))
    yield b"".join(piece if isinstance(piece, bytes) else b"\n "[piece : piece + 1] for piece in pieces)
    for font in fonts[:_FONTS]:
        yield _read_through(font, pieces)


def _streams(content: bytes, allowance: UnpackBudget) -> Iterator[bytes]:
    position = 0
    while not allowance.spent and (opening := _STREAM.search(content, position)):
        header = content[max(position, opening.start() - 400) : opening.start()].rpartition(b" obj")[2]
        position = content.find(b"endstream", opening.end()) % (len(content) + 1)
        if _NOT_TEXT.search(header):
            continue
        body = memoryview(content)[opening.end() : position]
        if b"/ASCII85Decode" in header:
            with suppress(ValueError):
                body = memoryview(base64.a85decode(allowance.take(body[:_DRAWING_BYTES]).partition(b"~")[0]))
        yield allowance.inflate(body, ZLIB) if b"/FlateDecode" in header else allowance.take(body)


def _pieces(drawing: bytes) -> Iterator[bytes | int]:
    """The strings in the order they are drawn, with the line breaks and gaps between them."""
    height = b""
    for drawn in _DRAWN.finditer(drawing):
        if drawn["literal"] is not None:
            yield _ESCAPE.sub(_unescaped, drawn["literal"])
        elif drawn["hex"]:
            yield bytes.fromhex(drawn["hex"][: len(drawn["hex"]) // 2 * 2].decode())
        elif drawn["gap"]:
            yield _SPACE
        elif not drawn["move"]:
            yield _NEWLINE
        elif drawn["y"].strip(b"-0.") and drawn[0] != height:
            height = drawn[0] if drawn["move"] == b"Tm" else b""
            yield _NEWLINE


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if escape[1][0] in b"01234567" else escape[1].translate(_CONTROLS)


def _read_through(font: bytes, pieces: list[bytes | int]) -> bytes:
    letters: dict[int, int] = {}
    wide = False
    for first, last, letter in _MAPPING.findall(font.partition(b"endcodespacerange")[2])[:_GLYPHS]:
        with suppress(ValueError):
            codes = range(int(first, 16), int(last or first, 16) + 1)
            letters.update(zip(codes, range(int(letter, 16), 128), strict=False))
            wide = len(first) > 2
    encoding = "utf-16-be" if wide else "latin-1"
    text = (
        piece.decode(encoding, "ignore").translate(letters) if isinstance(piece, bytes) else "\n "[piece]
        for piece in pieces
    )
    return "".join(text).encode(errors="ignore")
