"""From a document's bytes to its characters. A binary file has none."""

import codecs

from hints.formats.office import from_pdf, from_word

SAMPLE_BYTES = 8000
MOST_CONTROLS = 0.05
"""Of random bytes, a tenth are controls that no text has."""
_CONTROLS = bytes({*range(32)} - {*b"\a\b\t\n\f\r\x1b"})


def decoded(document: bytes) -> str:
    if document.startswith(b"%PDF-"):
        return from_pdf(document)
    if document.startswith(b"PK\x03\x04"):
        return from_word(document)
    if document.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return document.decode("utf-16", "replace")
    # A log that was truncated under its writer starts with a hole.
    document = document.lstrip(b"\0")
    sample = document[:SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return "" if controls > MOST_CONTROLS * len(sample) else characters_of(document)


def characters_of(text: bytes) -> str:
    """UTF-8 comes before what a page declares, since a page that is saved anew keeps its declaration."""
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError:
        from turbohtml.detect import detect

    declared = detect(text[:SAMPLE_BYTES])
    if declared.codec and declared.confidence == 1 and declared.encoding not in ("ascii", "UTF-8"):
        return text.decode(declared.codec, "replace")
    # Documents are English, and a guess from a few bytes would make Polish of a pound sign.
    is_damaged_utf8 = not text.decode(errors="ignore").isascii()
    return text.decode("utf-8-sig" if is_damaged_utf8 else "cp1252", "replace")
