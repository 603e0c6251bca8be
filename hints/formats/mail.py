"""A mail as Markdown: its subject, the headers that people read, and its decoded text."""

import email
import re
from contextlib import suppress
from email.header import decode_header, make_header

from hints.formats.decoding import characters_of

HEADERS = ("From", "To", "Cc", "Reply-To", "Date")
LONGEST_HEADER = 1000
# The standard parser takes quadratic time over a header with many parameters.
_LONG_HEADER = re.compile(
    rb"(?im)^(content-[\w-]+:[^\n]{0,500}(?:\n[ \t][^\n]{0,500}){0,5})(?:[^\n]|\n[ \t])*"
)


def from_mail(document: bytes) -> str:
    message = email.message_from_bytes(_LONG_HEADER.sub(rb"\1", document))
    lines = [f"# {_words(message['Subject'])}"] if message["Subject"] else []
    lines += [f"- {name}: {_words(message[name])}" for name in HEADERS if message[name]]
    texts: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    for part in message.walk():
        if name := part.get_filename():
            lines.append(f"- Attachment: {_words(name)}")
        elif part.get_content_type() in texts and isinstance(body := part.get_payload(decode=True), bytes):
            texts[part.get_content_type()].append(_text(body, part.get_content_charset()))
    if not (bodies := texts["text/plain"]):
        from hints.formats.pages import from_html

        bodies = [*map(from_html, texts["text/html"])]
    return "\n".join([*lines, "", *bodies])


def _words(header: object) -> str:
    pieces = decode_header(header[:LONGEST_HEADER] if isinstance(header, str) else header)  # type: ignore[arg-type]
    known = [(_text(text, charset) if isinstance(text, bytes) else text, None) for text, charset in pieces]
    return " ".join(str(make_header(known)).split())[:LONGEST_HEADER]


def _text(encoded: bytes, charset: str | None) -> str:
    if charset:
        with suppress(LookupError):
            return encoded.decode(charset, "replace")
    return characters_of(encoded)
