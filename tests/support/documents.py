"""Small, valid files of the formats that the content vote reads."""

import io
import sqlite3
import tarfile
import zipfile
import zlib
from contextlib import closing
from email.message import EmailMessage


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


def tarred(members):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as writer:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            writer.addfile(entry, io.BytesIO(data))
    return archive.getvalue()


def docx(line):
    runs = f"<w:r><w:t>{line[:4]}</w:t></w:r><w:r><w:t>{line[4:]}</w:t></w:r>"
    return zipped({"word/document.xml": "<w:p>Hello</w:p>", "word/header1.xml": f"<w:p>{runs}</w:p>"})


def sheet(rows):
    """As Excel writes it: text is shared, numbers stand in their cells, and empty cells are left out."""
    strings = list(dict.fromkeys(cell for row in rows for cell in row))

    def cell(place, value):
        if value.isdigit():
            return f'<c r="{place}"><v>{value}</v></c>'
        return f'<c r="{place}" t="s"><v>{strings.index(value)}</v></c>' if value else ""

    lines = (
        "".join(cell(f"{'ABCDEF'[column]}{number}", value) for column, value in enumerate(row))
        for number, row in enumerate(rows, 1)
    )
    return zipped(
        {
            "xl/sharedStrings.xml": "".join(f"<si><t>{string}</t></si>" for string in strings),
            "xl/worksheets/sheet1.xml": "".join(f"<row>{line}</row>" for line in lines),
        }
    )


def database(rows):
    with closing(sqlite3.connect(":memory:")) as sql:
        sql.execute(f"CREATE TABLE people {tuple(rows[0])}")
        sql.executemany(f"INSERT INTO people VALUES ({','.join('?' * len(rows[0]))})", rows[1:])
        sql.commit()
        return sql.serialize()


def pdf(line, picture=b"\0", field=""):
    """One page, whose picture comes before its text in the file."""
    drawing = f"/I Do BT /F 9 Tf 72 700 Td [({line[:4]})20({line[4:]})]TJ 0 -14 Td (We should settle)Tj ET"

    def stream(keys, data):
        return b"<< %b /Length %d >>\nstream\n%b\nendstream" % (keys, len(data), data)

    objects = [
        stream(
            b"/Subtype /Image /Width %d /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray" % len(picture),
            picture,
        ),
        b"<< /Type /Catalog /Pages 3 0 R >>",
        b"<< /Type /Pages /Kids [4 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 3 0 R /MediaBox [0 0 612 792] /Contents 5 0 R"
        + b" /Annots [<< /Subtype /Widget /T (f1) /V (%b) >>] /Resources << /XObject" % field.encode()
        + b" << /I 1 0 R >> /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        stream(b"/Filter /FlateDecode", zlib.compress(drawing.encode())),
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    return body + table + b"trailer\n<< /Size 6 /Root 2 0 R >>\nstartxref\n%d\n%%%%EOF\n" % len(body)


def mail(attachments):
    message = EmailMessage()
    message.set_content("See attached.")
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()
