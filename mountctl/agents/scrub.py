"""A tool's settings without their secrets. A mirror stays, though its address or its line held one."""

import os
import re
from collections import deque

from pincerfs.sandbox.environment import without_login
from twin.votes.content.secrets.by_look import holds_secret, is_secret_variable

_XML_PARTS = re.compile(
    r"<!--.*?-->|<(httpHeaders|password|passphrase)\b.*?</\1\s*>|<([\w.-]+)>([^<]*|<!\[CDATA\[.*?\]\]>)</\2>",
    re.DOTALL,
)
_COMMENT = re.compile(r"(?m)^[ \t]*(?:[#;!]|// ).*\n?")
_QUOTED = re.compile(r"""(["']?([\w./:@-]+)["']?\s*[=:(]?\s*)("{3}|'{3}|["'])((?:\\.|(?!\3).)*)\3""")
_PAIR = re.compile(r"""(["']([\w.]+)["']\s*,\s*)(["'])((?:\\.|(?!\3).)*)\3""")
_BARE = re.compile(r"""\s*(/\S+?(?==)|[^\s"'=:]+)(?:\s*[=:]\s*|\s+(?=\S+\s*\Z))([^\s"'{\[=:].*)""")
_OPENS_VALUE = re.compile(r"""\s*([\w.-]+)\s*(?::|=\s*(?:"{3}|'{3})[^"']*)\s*\Z""")
# It names a variable, which `--env` can pass.
_is_variable = re.compile(r"\$\{?[\w.]+(?::?-)?\}?").fullmatch


def scrubbed(name: str, content: bytes) -> bytes:
    text = without_login(os.fsdecode(content))
    if name.endswith(".xml"):
        return os.fsencode(_XML_PARTS.sub(_xml_part, text))
    lines = deque(_COMMENT.sub("", text).splitlines(keepends=True))
    kept = []
    while lines:
        line = lines.popleft()
        opens_secret = (opened := _OPENS_VALUE.match(line)) and _is_secret(opened[1], "any value")
        kept.append("" if opens_secret else _line(line))
        if not kept[-1]:
            _drop_rest_of_value(line, lines)
    return os.fsencode("".join(kept))


def _drop_rest_of_value(line: str, lines: deque[str]) -> None:
    """It goes on after a backslash, up to closing triple quotes, or in what YAML indents below it."""
    depth = len(line) - len(line.lstrip())
    is_block = bool(re.search(r":\s*(?:[>|][+-]?\s*)?\Z", line))
    while lines and (
        line.rstrip().endswith("\\")
        or line.count('"""') % 2
        or line.count("'''") % 2
        or (is_block and len(lines[0]) - len(lines[0].lstrip()) > depth)
    ):
        line += lines.popleft()


def _is_secret(key: str, value: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", key.rpartition("/")[2])
    return not _is_variable(value.strip()) and is_secret_variable(words, value.strip())


def _xml_part(found: re.Match[str]) -> str:
    is_plain = found[2] and not _is_secret(found[2], found[3])
    return found[0] if is_plain or re.fullmatch(r"<password>\$\{[\w.]+\}</password>", found[0]) else ""


def _line(line: str) -> str:
    if (bare := _BARE.match(line)) and _is_secret(bare[1], bare[2]):
        return ""
    if (alone := _QUOTED.fullmatch(line.strip())) and _is_secret(alone[2], alone[4]):
        return ""
    # One of several on a line is emptied, so that the line still parses.
    for form in (_PAIR, _QUOTED):
        line = form.sub(
            lambda each: each[1] + each[3][0] * 2 if _is_secret(each[2], each[4]) else each[0], line
        )
    return "" if holds_secret(line) else line
