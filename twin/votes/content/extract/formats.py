"""The texts inside a file: its bytes, and what a reader would get by decoding or unpacking them.

Everything here works on one window of a file, so nothing needs an index at the file's end.
"""

import base64
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress

from twin.votes.content.extract.budget import GZIP, RAW_DEFLATE, UnpackBudget
from twin.votes.content.extract.pdf import text_of_pdf
from twin.votes.content.file_kind import FileKind, Genre, file_kind_of

Texts = Iterator[tuple[bytes, FileKind]]

_DEPTH = 2
_EDGE = 512
_NUL_TO_NEWLINE = bytes.maketrans(b"\0", b"\n")
_WIDE_TEXT = re.compile(rb"(?:[\t\n\r -~]\0{1,3}){12}")
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{60}|[A-Za-z0-9+/]{12,}=*\s*\Z")
_ZIP_ENTRY = re.compile(rb"(?s)PK\x03\x04.{4}([\0\x08])\0.{8}(.{4}).{4}(.{4})")
_OFFICE_PART = re.compile(r"(?:word|xl|ppt|docprops)/.*\.xml|(?:content|styles|meta)\.xml")
_OFFICE_BREAK = rb"</(?:w:p|a:p|si|c|text:p|text:h|dc:\w+|cp:\w+|vt:\w+|odd\w+)>|<w:(?:br|tab)/>"
_WATERMARK = rb'<v:textpath\b[^<>]*\bstring="([^"<>]*)"'
_OFFICE = (".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".odt", ".ods", ".odp")
_PACKAGES = (".jar", ".war", ".aar", ".apk", ".whl", ".egg", ".nupkg", ".vsix", ".crate", ".tgz")


def texts_in(content: bytes, context: FileKind) -> Texts:
    """Each text, with the context to judge it in."""
    return _texts(content, context, UnpackBudget(), _DEPTH)


def _texts(content: bytes, context: FileKind, allowance: UnpackBudget, depth: int) -> Texts:
    if b"\0" not in content and not content.startswith(_BYTE_ORDER_MARKS):
        yield content, context
    else:
        # Left to itself, the scanner picks one encoding for the whole, and misses what is in the other.
        bare = content.lstrip(b"\xff\xfe\xef\xbb\xbf")
        yield bare.translate(_NUL_TO_NEWLINE), context
        if _has_wide_text(content):
            yield bare.translate(None, b"\0"), context
    if depth and not context.dependency and (unpack := _unpacker(content, context.name)):
        for inner, inner_context in unpack(content, context, allowance):
            yield from _texts(inner, inner_context, allowance, depth - 1)


def _has_wide_text(content: bytes) -> bool:
    """UTF-16 or UTF-32, whose ASCII letters stand between zero bytes."""
    if content.startswith((*_BYTE_ORDER_MARKS, _OLD_OFFICE)):
        return True
    return bool(_WIDE_TEXT.search(content[:_EDGE]) or _WIDE_TEXT.search(content[-_EDGE:]))


def _unpacker(content: bytes, name: str) -> Callable[[bytes, FileKind, UnpackBudget], Texts] | None:
    if name.endswith(_PACKAGES):
        return None
    if content.startswith(b"PK\x03\x04") or name.endswith(_OFFICE):
        return _zip_members
    if content.startswith(b"%PDF-") or name.endswith(".pdf"):
        return _pdf_text
    if content.startswith(b"\x1f\x8b\x08"):
        return _gzip_member
    if content.startswith(b"{\\rtf"):
        return _rtf_text
    if _BASE64.match(content):
        return _base64_text
    return _mail_parts if name.endswith((".eml", ".mbox")) else None


def _zip_members(content: bytes, context: FileKind, allowance: UnpackBudget) -> Texts:
    for entry in _ZIP_ENTRY.finditer(content):
        if allowance.spent:
            return
        size, name_length, extra_length = struct.unpack("<IHH", entry[2] + entry[3])
        name = content[entry.end() : entry.end() + min(name_length, 1024)].decode(errors="replace")
        body = memoryview(content)[entry.end() + name_length + extra_length :]
        member = allowance.take(body[:size]) if entry[1] == b"\0" else allowance.inflate(body, RAW_DEFLATE)
        if _OFFICE_PART.fullmatch(name.lower()):
            yield _office_text(member), _as_document(context)
        elif member and not context.name.endswith(_OFFICE):
            yield member, file_kind_of(f"{context.path}/{name}")


def _office_text(xml: bytes) -> bytes:
    """A word processor splits a line into runs at will, so tags go without leaving a space."""
    lines = re.sub(_OFFICE_BREAK, b"\n", xml)
    text = re.sub(rb"<[^<>]*>", b"", lines).replace(b"&amp;", b"&")
    return b"\n".join([*re.findall(_WATERMARK, xml), text])


def _pdf_text(content: bytes, context: FileKind, allowance: UnpackBudget) -> Texts:
    for text in text_of_pdf(content, allowance):
        yield text, _as_document(context)


def _gzip_member(content: bytes, context: FileKind, allowance: UnpackBudget) -> Texts:
    yield allowance.inflate(memoryview(content), GZIP), file_kind_of(context.path.removesuffix(".gz"))


def _base64_text(content: bytes, context: FileKind, allowance: UnpackBudget) -> Texts:
    with suppress(ValueError):
        decoded = base64.b64decode(allowance.take(memoryview(b"".join(content.split()))), validate=True)
        yield decoded, context


def _rtf_text(content: bytes, context: FileKind, allowance: UnpackBudget) -> Texts:
    lines = re.sub(rb"\\(?:par|line|cell)\b", b"\n", allowance.take(memoryview(content)))
    yield re.sub(rb"\\[a-z]+-?\d* ?|[{}]", b"", lines), _as_document(context)


def _mail_parts(content: bytes, context: FileKind, allowance: UnpackBudget) -> Texts:
    from email import message_from_bytes

    for part in message_from_bytes(allowance.take(memoryview(content))).walk():
        if isinstance(body := part.get_payload(decode=True), bytes):
            yield body, file_kind_of(f"{context.path}/{part.get_filename('body')}")


def _as_document(context: FileKind) -> FileKind:
    return context._replace(genre=Genre.DATA)
