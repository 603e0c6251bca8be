"""The text of a PDF: its pages and properties, as PDFium reads them, and the files attached to it."""

import base64
import io
import re
import threading
import zlib
from contextlib import closing, suppress
from typing import IO

import pypdfium2

from twin.votes.content.extract.parts import Member, Parts, Text, Unseen, encoded, whole

_PDFIUM = threading.Lock()  # It must never run in two threads at once.
_STREAM = re.compile(rb"(?s)stream\r?\n(.*?)(?:endstream|\Z)")
_DRAWN = re.compile(rb"\(((?:\\.|[^\\()])*+)\)?|T[dDm*]")
_LONGEST_DRAWING = 1 << 20


def read_pdf(file: IO[bytes]) -> Parts:
    try:
        with _PDFIUM:
            document = pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        file.seek(0)
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        yield from [Unseen("it is encrypted")] if locked else _salvaged(whole(file))
        return
    try:
        with _PDFIUM:
            pages, attachments = len(document), document.count_attachments()
        for number in range(pages):
            with _PDFIUM, closing(document[number]) as page, closing(page.get_textpage()) as shown:
                text = shown.get_text_range()
            yield Text(encoded(text))
        for number in range(attachments):
            with _PDFIUM:
                attached = document.get_attachment(number)
                member = Member(attached.get_name() or "file", io.BytesIO(bytes(attached.get_data())))
            yield member
    finally:
        with _PDFIUM:
            document.close()


def _salvaged(content: bytes) -> Parts:
    """The strings that a damaged file draws. Other programs may repair it, and show them."""
    for stream in _STREAM.finditer(content):
        drawing = stream[1]
        with suppress(ValueError):
            drawing = base64.a85decode(drawing[:_LONGEST_DRAWING].strip(), adobe=True)
        with suppress(zlib.error):
            drawing = zlib.decompressobj().decompress(drawing, _LONGEST_DRAWING)
        if b"begincmap" in drawing:
            yield Unseen("it is damaged")  # Its fonts number their letters privately.
        elif b"Tf" in drawing:
            yield Text(
                b"".join(b"\n" if drawn[1] is None else drawn[1] for drawn in _DRAWN.finditer(drawing))
            )
