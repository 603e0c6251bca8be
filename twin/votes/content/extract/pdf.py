"""The text of a PDF: its pages, notes and form fields, as PDFium reads them, and the files attached to it."""

import base64
import ctypes
import io
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import IO

import pypdfium2

from twin.text.patterns import lazy_pattern
from twin.votes.content.extract.parts import Member, Parts, Text, Unseen, encoded, whole

_PDFIUM = threading.Lock()  # It must never run in two threads at once.
_STREAM = lazy_pattern(rb"(?s)stream\r?\n(.*?)(?:endstream|\Z)")
_DRAWN = lazy_pattern(rb"\(((?:\\.|[^\\()])*+)\)?|T[dDm*]")
_LONGEST_NOTE = 1 << 16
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
                text = "\n".join([shown.get_text_range(), *_annotations(page)])
            yield Text(encoded(text))
        for number in range(attachments):
            with _PDFIUM:
                attached = document.get_attachment(number)
                member = Member(attached.get_name() or "file", io.BytesIO(bytes(attached.get_data())))
            yield member
    finally:
        with _PDFIUM:
            document.close()


def _annotations(page: pypdfium2.PdfPage) -> Iterator[str]:
    """Notes, stamps and what was typed into a form, none of which is part of the page's text."""
    raw, buffer = pypdfium2.raw, (ctypes.c_ushort * _LONGEST_NOTE)()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        texts = []
        for key in (b"T", b"V", b"Contents"):
            size = raw.FPDFAnnot_GetStringValue(annotation, key, buffer, ctypes.sizeof(buffer))
            fits = 2 < size <= ctypes.sizeof(buffer)
            texts.append(ctypes.string_at(buffer, size - 2).decode("utf-16-le", "replace") if fits else "")
        raw.FPDFPage_CloseAnnot(annotation)
        label, value, note = texts
        yield f"{label}: {value}\n{note}" if value else note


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
