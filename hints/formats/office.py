"""The text of a PDF or of a Word file."""

import html
import io
import re

MOST_PAGES = 300
MOST_XML_BYTES = 32 << 20

_WORD_TEXT = "word/document.xml"
_RUN_EDGE = re.compile(r"(?=<w:r[ >])|(?<=</w:r>)")
_STRUCK_RUN = re.compile(r'<w:r[ >].*?<w:(?:delText\b|d?strike(?: w:val="(?:1|true|on)")? ?/>)', re.DOTALL)


def from_pdf(document: bytes) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(document) as pdf:
        pages = range(min(len(pdf), MOST_PAGES))
        return "\n\n".join(pdf[number].get_textpage().get_text_bounded() for number in pages)


def from_word(document: bytes) -> str:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(document)) as archive:
        if _WORD_TEXT not in archive.namelist():
            return ""
        with archive.open(_WORD_TEXT) as part:
            markup = part.read(MOST_XML_BYTES).decode(errors="replace")
    markup = "".join(run for run in _RUN_EDGE.split(markup) if not _STRUCK_RUN.match(run))
    marks = {"</w:p></w:tc>": " | ", "<w:tr>": "| ", "</w:tr>": "\n", "</w:p>": "\n\n", "<w:tab/>": "\t"}
    for tag, mark in marks.items():
        markup = markup.replace(tag, mark)
    return html.unescape(re.sub(r"<[^<>]*+>", "", re.sub(r"<w:tr [^<>]*+>", "| ", markup)))
