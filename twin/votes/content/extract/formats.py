"""Knowing a format by its first bytes. Its reader is imported only when such a file is met."""

import re
from importlib import import_module
from typing import IO, NamedTuple

from twin.text.patterns import lazy_pattern
from twin.votes.content.extract.parts import Parts, Reader, Unseen


class Format(NamedTuple):
    start: bytes
    """A pattern for its first bytes."""
    reader: str
    streams: bool = False
    """Its reader goes through it once, so it may be of any size."""
    light: bool = False
    """It is text, and reading it takes no longer than its size suggests."""

    def read(self, file: IO[bytes]) -> Parts:
        module, _, function = self.reader.partition(".")
        reader: Reader = getattr(import_module(f"{__package__}.{module}"), function)
        return reader(file)


def read_nothing(file: IO[bytes]) -> Parts:
    yield Unseen("pincerfs cannot unpack its format")


_MARK = rb"(?:\xef\xbb\xbf)?\s{0,99}"
_ZIP = Format(rb"PK(?:\x03\x04|\x07\x08PK|00PK)", "archives.read_zip")
_PDF = Format(_MARK + rb"%PDF-", "pdf.read_pdf")
_HTML = Format(
    _MARK + rb"(?:<\?xml[^>]{0,99}>\s{0,9})?<(?i:!doctype html|html)", "texts.read_html", light=True
)
_NOTEBOOK = Format(_MARK + rb'\{\s{0,9}"(?:cells|nbformat)"\s?:', "texts.read_notebook", light=True)
_MAIL = Format(
    rb"(?:From [^\n]{1,200}\n)?(?=[A-Z][\w-]{1,40}: )(?:[^\r\n]{1,999}\r?\n){0,200}?(?i:mime-version): ",
    "mail.read_mail",
)
_FORMATS = (
    _ZIP,
    Format(rb"\x1f\x8b\x08", "archives.read_gzip", streams=True),
    Format(rb"BZh[1-9]1AY&SY", "archives.read_bzip2", streams=True),
    Format(
        rb"\xfd7zXZ\0|\x5d\0\0[\0\x01\x08\x10\x20\x40\x80][\0-\x04].{8}\0", "archives.read_xz", streams=True
    ),
    Format(rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18\x04\0\0\0.{4}\x28\xb5", "archives.read_zstd", streams=True),
    Format(rb".{257}ustar(?:\0| {2}\0)", "archives.read_tar", streams=True),
    Format(rb"!<arch>\ndebian-binary", "archives.read_deb", streams=True),
    # 7-Zip, RAR, LZ4, lzip, lzop, compress, Snappy, RPM, Cabinet, SquashFS, xar, a git bundle, Outlook.
    Format(
        rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18|\x02\x21\x4c\x18|LZIP\x01|\x89LZO\0|\x1f\x9d[\x89-\x90]"
        rb"|\xff\x06\0\0sNaPpY|\xed\xab\xee\xdb|MSCF\0\0\0\0|hsqs.{24}\x04\0"
        rb"|xar!\0|# v[23] git bundle\n|!BDN.{4}SM",
        "formats.read_nothing",
        streams=True,
    ),
    _PDF,
    Format(rb"SQLite format 3\0", "database.read_sqlite"),
    Format(rb"bplist00", "plist.read_plist"),
    Format(rb"\xd0\xcf\x11\xe0", "office.read_old_office"),
    Format(rb"\{\\rtf", "texts.read_rtf", light=True),
    _HTML,
    _NOTEBOOK,
    _MAIL,
    Format(rb"[A-Za-z0-9+/]{60}|[A-Za-z0-9+/]{12,}+=*+\s*+\Z", "texts.read_base64", light=True),
)
_START = lazy_pattern(b"|".join(b"(%b)" % each.start for each in _FORMATS), re.DOTALL)
# These need not start in any one way.
_BY_EXTENSION = {
    **dict.fromkeys(("htm", "html", "xhtml"), _HTML),
    **dict.fromkeys(("eml", "mbox", "mht"), _MAIL),
    "ipynb": _NOTEBOOK,
    "pdf": _PDF,
}
_ZIP_END = b"PK\x05\x06\0\0\0\0"


def format_of(head: bytes, name: str) -> Format | None:
    if found := _START.match(head):
        return _FORMATS[(found.lastindex or 0) - 1]
    if head[-22:-14] == _ZIP_END and b"PK\x03\x04" in head:  # A program or a picture, with a zip after it.
        return _ZIP
    return _BY_EXTENSION.get(name.rpartition(".")[2])
