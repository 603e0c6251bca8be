"""From a document's bytes to plain text, whether it was saved as text, Markdown, HTML, JSON or a log."""

import html
import json
import re
from contextlib import suppress

from hints.formats.decoding import decoded

COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|tr|td|pre|h[1-6]|title)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[/!]?[A-Za-z][^<>]*>")
_TROUBLE = re.compile(r"error|exception|traceback|fail|fatal|panic|assert|\bfile \"|^\s+at ", re.IGNORECASE)
_LINES_AROUND_TROUBLE = 2


def plain_text(document: bytes) -> str:
    text = decoded(document).lstrip()
    if re.match(r'[\[\s]*\{\s*"', text):
        text = "\n".join(_json_values(text))
    elif text.startswith("<"):
        text = html.unescape(_TAG.sub("", _BLOCK_TAG.sub("\n", text)))
    return "\n".join(COLOUR.sub("", text).splitlines()).strip()


def _json_values(text: str) -> list[str]:
    """The strings of a JSON document or of JSON lines, even cut short. A title comes first."""
    values: list[str] = []
    key = ""
    for match in _JSON_STRING.finditer(text):
        with suppress(ValueError):
            string = json.loads(match[0], strict=False)
            if text.startswith(":", match.end()):
                key = string
            elif key in ("title", "summary") and len(values) < 100:
                values.insert(0, string)
            else:
                values.append(string)
    return values


def abridged(text: str, limit: int) -> str:
    """At most `limit` characters: the start, the end, and the lines between that tell of trouble."""
    if len(text) <= limit:
        return text
    edge = limit // 4
    lines = text[edge:-edge].split("\n")
    kept = dict.fromkeys(
        line[:500]
        for number, candidate in enumerate(lines)
        if _TROUBLE.search(candidate)
        for line in lines[max(number - _LINES_AROUND_TROUBLE, 0) : number + _LINES_AROUND_TROUBLE + 1]
    )
    middle = "\n".join(kept)[-(limit - 2 * edge - 2) :]
    return f"{text[:edge]}\n{middle}\n{text[-edge:]}"
