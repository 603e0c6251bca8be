"""A label and its value in the fields of one record: in XML, JSON, YAML, HCL or a call's arguments."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.kinds.logins import opens_session
from twin.votes.content.secrets.labelled import is_comment, is_secret, is_secret_beside, whole_name
from twin.votes.content.secrets.labels import LABEL

_TO_VALUE = r">|',\s*'|: +[|>][+-]?\s|</key>\s{0,40}<string>"
ADJACENT = (
    rf"""(?i)((?:password|secret|token|api_?key)(?:{_TO_VALUE})\s{{0,40}}[^\s<"']{{8,}}(?:[\s<"']|$))"""
)
ELEMENT = rf"""(?i)({LABEL}"?(?: [\w:]{{1,20}}="[^"<>]{{0,40}}"){{0,3}}>[^\s<>]{{8,}}</)"""
# These end at the label. Going on to the value, they would match again at each later one.
_NAMED = r"""(?:name|key|\bid|\btype)["']?[ \t]{0,20}[:=>][ \t]{0,3}["']?"""
NAMED_RECORD = rf"""(?i)({_NAMED}[\w.:/-]{{0,60}}(?:{LABEL}|authorization|sess\w{{0,12}}|sid)["'<,\r\n])"""
_OPENS = r"""(?:["']?[ :=]{0,3}\{\s{0,40}"?|:\r?\n {1,40})"""
BLOCK = rf"""(?i)({LABEL}{_OPENS}(?:type|description|sensitive|value|default|0"))"""

_TAG = lazy_pattern(r"<([\w:.-]+)([^<>]*)>([^<>]*)</\Z")
_VALUE_FIELD = lazy_pattern(
    rb"""(?i)(?:(?:value|default)(?:["']?[ \t]{0,20}[:=]|(?: [^<>]{1,40})?>)|"0":)\s{0,40}(["']?)"""
    rb"""(?:(?:bearer|basic|token) )?([^\s<"']*)"""
)
_NAME_FIELD = lazy_pattern(rf"(?i){_NAMED}([\w.:/-]++)(?! \w)")
_REACH = 400
_OPENING = lazy_pattern(r"""(?<![\w.-])([\w.-]++)["']?(?:[ :=]*+\{|:[ \t\r]*+\n)""")
_BETWEEN_RECORDS = lazy_pattern(r"(?i)\}|/>|</value>|\n *+- ")


def is_adjacent(hit: Hit, context: FileKind) -> bool:
    """`<password>…</password>`, PHP's `define('DB_PASSWORD', '…')`, a plist, and YAML's block of text."""
    value = re.split(r"""[\s>"']""", hit.matched.rstrip("<\"' \t\r\n"))[-1]
    name = whole_name(hit, re.split(r"\W", hit.matched)[0])
    search_pattern = hit.matched.startswith("token") and re.search(r"[\\^$(]", value)
    if (
        context.is_sample
        or search_pattern
        or (context.teaches and context.tracked)
        or is_comment(hit, context)
    ):
        return False
    if re.match(r"\w+: +>", hit.matched):  # Folded text is most often a sentence.
        return hit.matched[-1] != " " and is_secret_beside(name, value, hit, context)
    closed = ">" not in hit.matched or re.match(rb"\s*</", hit.text[hit.end - 1 : hit.end + 80])
    return bool(closed) and is_secret(name, value, context)


def is_element(hit: Hit, context: FileKind) -> bool:
    """An element of XML that is labelled by its tag or, as `<string name="api_key">`, by an attribute."""
    if not (tag := _TAG.search(hit.before + hit.matched)):
        return False
    # In HTML, an id names an anchor and the text is a heading.
    names = [tag[1], *re.findall(r'\b(?:name|key)="([^"]*)"', tag[2])]
    return any(is_secret_beside(name, tag[3], hit, context) for name in names)


def has_secret_value(hit: Hit, context: FileKind) -> bool:
    """The next field `value` or `default`, if it is of a record that is named for a secret."""
    field = _VALUE_FIELD.search(hit.text, hit.start, hit.end + _REACH)
    if not field or len(field[2]) < 8 or (context.is_program and not field[1]):
        return False
    record = _record(hit.text[max(hit.start - _REACH, 0) : field.start()].decode(errors="replace"))
    names = _NAME_FIELD.findall(record.rpartition("{")[2]) + _OPENING.findall(record)[-1:]
    value = field[2].decode(errors="replace").rstrip("" if field[1] else ",}")
    is_cookie = b"httponly" in hit.surroundings[1].lower()
    return any(
        is_secret_beside(name, value, hit, context) or (is_cookie and opens_session(name, value, context))
        for name in names
    )


def _record(before: str) -> str:
    """What belongs with the field that comes after this text: back to the line that opens its block."""
    *above, last = before.split("\n")
    lines = [last]
    for line in reversed(above):
        lines.insert(0, line)
        if line.strip() and _depth(line) < _depth(last):
            break
    return _BETWEEN_RECORDS.split("\n".join(lines))[-1]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
