"""The text of a PDF or of a Word file."""

import html
import io
import re

MOST_PAGES = 300
MOST_XML_BYTES = 32 << 20


def from_pdf(document: bytes) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(document) as pdf:
        pages = range(min(len(pdf), MOST_PAGES))
        return "\n\n".join(pdf[number].get_textpage().get_text_bounded() for number in pages)


def from_word(document: bytes) -> str:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(document)) as archive, archive.open("word/document.xml") as part:
        markup = part.read(MOST_XML_BYTES).decode(errors="replace")
    marks = {"</w:p></w:tc>": " | ", "<w:tr>": "| ", "</w:tr>": "\n", "</w:p>": "\n\n", "<w:tab/>": "\t"}
    for tag, mark in marks.items():
        markup = markup.replace(tag, mark)
    return html.unescape(re.sub(r"<[^<>]*+>", "", re.sub(r"<w:tr [^<>]*+>", "| ", markup)))
