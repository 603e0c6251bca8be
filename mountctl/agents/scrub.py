"""A tool's settings without their secrets. A mirror stays, though its address or its line held one."""

import os
import re

from pincerfs.sandbox.environment import without_login
from twin.votes.content.secrets.by_look import holds_secret, is_secret_variable

_XML_PARTS = re.compile(
    r"<!--.*?-->|<(httpHeaders|password|passphrase)\b.*?</\1\s*>|<([\w.-]+)>([^<]*)</\2>", re.DOTALL
)
_QUOTED = re.compile(r"""(["']?([\w./:@-]+)["']?\s*[=:(]?\s*)(["'])((?:\\.|(?!\3).)*)\3""")
_BARE = re.compile(r"""\s*([^\s"'=]+?)\s*(?:=|:\s)\s*([^\s"'{\[].*)""")
# It names a variable, which `--env` can pass.
_is_variable = re.compile(r"\$\{?[\w.]+(?::?-)?\}?").fullmatch


def scrubbed(name: str, content: bytes) -> bytes:
    text = without_login(os.fsdecode(content))
    if name.endswith(".xml"):
        return os.fsencode(_XML_PARTS.sub(_xml_part, text))
    return os.fsencode("".join(map(_line, text.splitlines(keepends=True))))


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
    line = _QUOTED.sub(lambda each: each[1] + each[3] * 2 if _is_secret(each[2], each[4]) else each[0], line)
    return "" if holds_secret(line) else line
