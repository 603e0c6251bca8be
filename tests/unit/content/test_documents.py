import base64
import bz2
import gzip
import json
import lzma
import random
import tracemalloc

import pytest

from tests.support.documents import database, docx, mail, pdf, sheet, tarred, zipped
from twin.votes.content.extract import unpacking
from twin.votes.content.extract.archives import zstd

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
        "Northwind Inc. | Confidential | Page 1",
        "C O N F I D E N T I A L",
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
        ("levels.md", "# Classes\n\n## Public\n\nAnyone.\n\n## Confidential\n\nOnly staff.\n"),
        ("clients.md", "# Types\r\n\r\n- Confidential\r\n- Public\r\n"),
        ("modes.txt", "Modes\n\nPrivileged\nUnprivileged\n"),
        ("fields.md", "| Salary | Confidential | HR |\n"),
        ("words.txt", "confidence\nconfidential\nprivileged\n"),
        ("levels.py", '# ACME CONFIDENTIAL\nCONFIDENTIAL = "PRIVILEGED AND CONFIDENTIAL"'),
        ("pod.yaml", "# Proprietary and confidential\nprivileged: true"),
        ("LICENSE", "Proprietary and confidential\nUnauthorized copying of this file is prohibited."),
        ("nda.txt", "The Recipient shall protect the Confidential Information of the Discloser."),
    ],
)
def test_a_text_that_only_uses_the_words(objection, name, text):
    assert objection(name, text) == ""


FORMATS = {
    "a.docx": docx,
    "a.xlsx": lambda line: sheet([[line], ["total"]]),
    "a.odt": lambda line: zipped({"content.xml": f"<text:p>{line}</text:p><text:p>hello</text:p>"}),
    "a.pdf": pdf,
    "form.pdf": lambda line: pdf("Intake form", field=line.upper()),
    "repairable.pdf": lambda line: pdf(line).replace(b"/Catalog", b"").replace(b"/Root", b""),
    "a.rtf": lambda line: rf"{{\rtf1 {{\b {line}}}\par hello}}".encode(),
    "a.doc": lambda line: b"\xd0\xcf\x11\xe0" + bytes(999) + f"\r{line}\r".encode("utf-16-le") + bytes(999),
    "a.html": lambda line: (
        f"<style>p {{}}</style><p><b>{line[:4]}</b>{line[4:].replace('and', '&amp;')}".encode()
    ),
    "a.ipynb": lambda line: json.dumps({"cells": [{"cell_type": "markdown", "source": [line]}]}).encode(),
    "a.eml": lambda line: mail({"memo.docx": docx(line)}),
    "base64.txt": lambda line: base64.encodebytes(f"{line}\nWe should settle.".encode()),
    "gzip": lambda line: gzip.compress(line.encode()),
    "bzip2": lambda line: bz2.compress(line.encode()),
    "zstd": lambda line: zstd.compress(line.encode()),
    "a.jar": lambda line: zipped({"memo.docx": docx(line)}),
    "a.png": lambda line: b"\x89PNG" + zipped({"memo.txt": line}),
    "a.bin": lambda line: lzma.compress(tarred({"a.tgz": gzip.compress(tarred({"memo.pdf": pdf(line)}))})),
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_text_inside_a_document_is_judged(objection, made_up, name):
    assert objection(name, FORMATS[name]("Privileged and Confidential")).endswith(MARKED)
    assert "Social Security" in objection(name, FORMATS[name](f"SSN {made_up.ssn()}"))
    assert objection(name, FORMATS[name]("Minutes of the meeting")) == ""


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_document_is_a_doubt_at_most(objection, name):
    chance = random.Random(3)
    whole = FORMATS[name]("Minutes of the meeting")
    for _ in range(30):
        damaged = bytearray(whole[: chance.randint(8, len(whole))])
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        assert objection(name, bytes(damaged)) in ("", "it could not be checked in full: it is damaged")


def test_what_cannot_be_seen_into_is_a_doubt(objection, monkeypatch):
    locked = bytearray(zipped({"a.txt": "hello"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    nested = b"hello"
    for _ in range(12):
        nested = gzip.compress(nested)
    assert "encrypted" in objection("a.zip", bytes(locked))
    assert "cannot unpack" in objection("a.dat", b"7z\xbc\xaf\x27\x1c" + bytes(99))
    assert "too deep" in objection("a.gz", nested)
    assert objection("a.log.gz", gzip.compress(b"still being written\n" * 999)[:-20]) == ""
    assert objection("photo.jpg", b"\xff\xd8\xff\xe0" + random.Random(1).randbytes(9999)) == ""
    monkeypatch.setattr(unpacking, "MOST_UNPACKED", 50 << 20)
    bomb = gzip.compress(bytes(1 << 20)) * 100
    tracemalloc.start()
    try:
        assert "too much" in objection("a.gz", bomb)
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()


def _separated(separator, quote=""):
    return lambda rows: "".join(separator.join(quote + cell + quote for cell in row) + "\r\n" for row in rows)


def _html(rows):
    return "<table>" + "".join("<tr>\n" + "".join(f"<td>{cell}</td>\n" for cell in row) for row in rows)


TABLES = {
    "a.csv": _separated(","),
    "quoted.csv": lambda rows: "\ufeffStaff;;\r\n\r\n" + _separated(";", '"')(rows),
    "a.tsv": lambda rows: _separated("\t")(rows).encode("utf-16"),
    "old.csv": lambda rows: _separated("\0,")(rows).replace("\n", ""),
    "a.md": lambda rows: _separated(" | ")([rows[0], ["---"] * 3, *rows[1:]]),
    "a.html": _html,
    "a.xlsx": sheet,
    "a.db": database,
    "db.gz": lambda rows: gzip.compress(database(rows)),
    "a.sql": lambda rows: (
        f"INSERT INTO t ({', '.join(rows[0])}) VALUES\n" + ",\n".join(map(repr, map(tuple, rows[1:])))
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_heading_labels_its_column(objection, made_up, name):
    columns = {
        "SSN": made_up.ssn().replace("-", ""),
        "iban": made_up.iban(),
        "Passport Number": "C" + made_up.text(8, "23456789"),
        "card_number": made_up.card(),
        "password": "Marmalade77",
        "api_key": made_up.text(24),
    }
    for heading, value in columns.items():
        rows = [["name", heading, "city"], *[["Bo", "", "Rome"]] * 30, ["Ann", value, "Oslo"]]
        assert objection(name, TABLES[name](rows)), heading
        assert objection(name, TABLES[name](rows[:-1])) == ""
        assert objection(name, TABLES[name]([["name", "code", "city"], *rows[1:]])) == ""


def test_a_list_of_logins_holds_passwords_unless_they_are_hashed(objection, made_up):
    export = "name,url,username,password\nshop,https://shop.io,ann,{}\n"
    assert objection("Chrome Passwords 2.csv", export.format("swordfish"))
    assert objection("users.csv", export.format("$2b$12$" + made_up.text(53))) == ""
    assert objection("users.csv", export.format(made_up.hex(64))) == ""
    assert (
        objection("i18n.csv", "key,en,de\nuser,User,Benutzer\npassword,Password,Passwort\nsave,Save,Sichern")
        == ""
    )
