import base64
import gzip
import io
import random
import tracemalloc
import zipfile
import zlib
from email.message import EmailMessage

import pytest

MARKED = "it is marked privileged or confidential"


@pytest.mark.parametrize(
    "line",
    [
        "PRIVILEGED AND CONFIDENTIAL",
        "Privileged & Confidential",
        "privileged and confidential",
        "ATTORNEY-CLIENT PRIVILEGED COMMUNICATION",
        "Attorney–Client Privileged / Attorney Work Product",
        "PRIVILEGED AND CONFIDENTIAL memo on the Delgado settlement",
        "**CONFIDENTIAL**",
        "# Confidential",
        "CONFIDENTIAL: board minutes for the third quarter",
        "Strictly confidential - do not distribute",
        "Northwind Confidential",
        "Classification: confidential",
        "Subject: Re: settlement (Privileged & Confidential)",
        "This memo is protected by the attorney-client privilege.",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_marked_document(objection, line, encoding):
    assert objection("memo.md", f"{line}\r\n\r\nWe should settle.\r\n".encode(encoding)) == MARKED


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.md", "Keep the token confidential, and never run a privileged container."),
        ("oauth.md", "## Confidential clients\nPrivileged ports are those below 1024."),
        ("brief.txt", "The court held that the attorney-client privilege was waived."),
        ("guide.md", 'Documents headed "PRIVILEGED AND CONFIDENTIAL" are asked about.'),
        ("words.txt", "confidence\nconfidential\nprivileged\n"),
        ("levels.py", '# ACME CONFIDENTIAL\nCONFIDENTIAL = "PRIVILEGED AND CONFIDENTIAL"'),
        ("pod.yaml", "# Proprietary and confidential\nprivileged: true"),
        ("LICENSE", "Proprietary and confidential"),
        ("nda.txt", "The Recipient shall protect the Confidential Information of the Discloser."),
    ],
)
def test_a_text_that_only_uses_the_words(objection, name, text):
    assert objection(name, text) == ""


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


def pdf(*streams, filters=b"/FlateDecode", pack=zlib.compress):
    template = b"1 0 obj\n<< /Filter %b >>\nstream\n%b\nendstream\nendobj\n"
    return b"%PDF-1.4\n" + b"".join(template % (filters, pack(stream)) for stream in streams)


def docx(line):
    runs = f"<w:r><w:t>{line[:4]}</w:t></w:r><w:r><w:t>{line[4:]}</w:t></w:r>"
    return zipped({"word/document.xml": "<w:p>Hello</w:p>", "word/header1.xml": f"<w:p>{runs}</w:p>"})


def drawn(line):
    return f"BT /F1 9 Tf 72 700 Td [({line[:4]})20({line[4:]})]TJ 0 -14 Td (We should settle)Tj ET".encode()


def pdf_with_own_glyphs(line):
    glyphs = "".join(f"{ord(letter) - 29:04X}" for letter in line)
    table = b"begincmap endcodespacerange 1 beginbfrange\n<0003> <005D> <0020>\nendbfrange"
    return pdf(f"BT /F1 9 Tf <{glyphs}>Tj ET".encode(), table)


def mail(line):
    message = EmailMessage()
    message.set_content("See attached.")
    message.add_attachment(docx(line), "application", "octet-stream", filename="memo.docx")
    return message.as_bytes()


FORMATS = {
    "a.docx": docx,
    "a.xlsx": lambda line: zipped({"xl/sharedStrings.xml": f"<si><t>{line}</t></si><si><t>total</t></si>"}),
    "a.odt": lambda line: zipped({"content.xml": f"<text:p>{line}</text:p><text:p>hello</text:p>"}),
    "a.pdf": lambda line: pdf(drawn(line)),
    "glyphs.pdf": pdf_with_own_glyphs,
    "ascii.pdf": lambda line: pdf(
        drawn(line),
        filters=b"[/ASCII85Decode /FlateDecode]",
        pack=lambda stream: base64.a85encode(zlib.compress(stream)) + b"~>",
    ),
    "a.rtf": lambda line: rf"{{\rtf1 {{\b {line}}}\par hello}}".encode(),
    "a.doc": lambda line: b"\xd0\xcf\x11\xe0" + bytes(999) + f"\r{line}\r".encode("utf-16-le") + bytes(999),
    "a.eml": mail,
    "a.txt.gz": lambda line: gzip.compress(line.encode()),
    "base64.txt": lambda line: base64.encodebytes(f"{line}\nWe should settle.".encode()),
    "a.zip": lambda line: zipped({"memo.docx": docx(line)}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_text_inside_a_document_is_judged(objection, made_up, name):
    assert objection(name, FORMATS[name]("Privileged and Confidential")) == MARKED
    assert "Social Security" in objection(name, FORMATS[name](f"SSN {made_up.ssn()}"))
    assert objection(name, FORMATS[name]("Minutes of the meeting")) == ""


def test_an_archive_is_judged_by_its_members_names(objection):
    assert objection("backup.zip", zipped({"app/.env": "TOKEN=cat"}))


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_document_is_judged_as_far_as_it_goes(objection, name):
    chance = random.Random(3)
    whole = FORMATS[name]("Minutes of the meeting")
    for _ in range(100):
        damaged = bytearray(whole[: chance.randint(8, len(whole))])
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        assert objection(name, bytes(damaged)) == ""


def test_a_bomb_is_bounded_and_does_not_crowd_out_a_header(objection):
    bomb = zipped({"word/document.xml": b" " * (100 << 20), "word/header1.xml": "<w:p>CONFIDENTIAL</w:p>"})
    tracemalloc.start()
    try:
        assert objection("a.docx", bomb) == MARKED
        assert objection("a.pdf", pdf(b"BT Tf " + b"\\(" * (1 << 20))) == ""
        assert tracemalloc.get_traced_memory()[1] < 40 << 20
    finally:
        tracemalloc.stop()
