"""A message or a mailbox: subjects, bodies and attachments, decoded."""

import io
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.policy import Compat32
from typing import IO

from twin.text.patterns import lazy_pattern
from twin.votes.content.extract.parts import LARGEST_PART, Member, Parts, Text, UnpacksTooFar

_LONGEST_HEADER = 2000
_NEXT_MESSAGE = lazy_pattern(rb"From \S+ .*\d\d:\d\d")


class _ShortHeaders(Compat32):
    """The library takes time that grows with the square of a header's length."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_LONGEST_HEADER].encode("ascii", "replace").decode()


def read_mail(file: IO[bytes]) -> Parts:
    for message in _messages(file):
        for part in message_from_bytes(message, policy=_ShortHeaders()).walk():
            if subject := part["Subject"]:
                yield Text(b"Subject: " + _decoded(subject))
            if isinstance(body := part.get_payload(decode=True), bytes):
                unnamed = "body.html" if part.get_content_subtype() == "html" else "body"
                yield Member(
                    _decoded(part.get_filename(unnamed)).decode(errors="replace") or unnamed, io.BytesIO(body)
                )


def _messages(file: IO[bytes]) -> Iterator[bytes]:
    message = bytearray()
    while line := file.readline(LARGEST_PART):
        if message.endswith((b"\n\n", b"\n\r\n")) and _NEXT_MESSAGE.match(line, 0, 200):
            yield bytes(message)
            message.clear()
        message += line
        if len(message) > LARGEST_PART:
            raise UnpacksTooFar
    yield bytes(message)


def _decoded(header: str) -> bytes:
    try:
        pieces = [piece for piece, _ in decode_header(header)]
    except HeaderParseError:
        pieces = [header]
    return b"".join(piece if isinstance(piece, bytes) else piece.encode(errors="replace") for piece in pieces)
