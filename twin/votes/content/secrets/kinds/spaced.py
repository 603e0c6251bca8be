"""A label and its value with no sign of assignment between them: in a directive, a note or a row."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.labelled import is_secret, is_secret_beside, whole_name
from twin.votes.content.secrets.labels import LABEL

_QUOTED = r"""(?:'[^\s']{8,}'|"[^\s"]{8,}")"""
DIRECTIVE = rf"""(?i)({LABEL}[ \t]{{1,40}}(?:{_QUOTED}|[^\s"'=:(<\[{{]\S{{7,}} ?(?:[\r\n]|$)))"""
CLAUSE = rf"(?i)((?:identified (?:with \w{{1,30}} )?by|to-securestring(?: -string)?) {_QUOTED})"
NETRC = r"((?:machine\s+\S+|default)(?:\s+(?:login|user|port|account)\s+\S+){1,3}\s+password\s+\S+(?:\s|$))"
_WRITTEN = rf"(?:{LABEL}|(?:api|access|secret) key)"
EMPHASIS = rf"(?i)({_WRITTEN}(?::(?:\*\*?|__)|(?:\*\*?|__|`):) {{1,9}}\S{{8,}} {{0,2}}(?:[\r\n]|$))"
ROW = (
    rf"""(?i)(?m:^)((?:\| ?|\d{{1,9}}[,;\t])?["*]{{0,2}}(?:\w[\w .-]{{0,30}})?{_WRITTEN}[:"*]{{0,3}}"""
    r""" {0,30}[,;\t|] {0,3}["`]?[^\s,;|"`]{8,}["`]? {0,30}(?:[,;\t|\r\n]|$))"""
)

# `ENV`, `set -gx` or `SetEnv`, before the name of a variable.
_SETTER = lazy_pattern(r"\s*[A-Za-z_]+(?: +-\w+)* +[A-Z][A-Z\d_]*")
_ACCOUNT = lazy_pattern(rb"(?i)\b(?:create|alter) +(?:user|role) [^;]*\Z")
_CELLS = lazy_pattern(r"""(?:\||\d+[,;\t])?(?P<name>[^,;\t|]+)[,;\t|] *["`]?(?P<value>[^\s,;|"`]+)""")


def is_directive(hit: Hit, context: FileKind) -> bool:
    """`password …` as a line of its own, `ENV DB_PASSWORD …`, and SQL's `PASSWORD '…'`."""
    end, value = re.split(r"[ \t]+", hit.matched.rstrip(" \r\n"), maxsplit=1)
    name, lead = whole_name(hit, end), hit.before + end
    quoted = value[0] in "\"'"
    if quoted and name.lower() == "password" and _ACCOUNT.search(hit.surroundings[0]):
        return is_secret_beside(name, value[1:-1], hit, context)
    if quoted and hit.after.strip(" ;\t"):
        return False
    if not quoted and (context.genre in (Genre.CODE, Genre.MANUAL) or value.endswith((".", ",", ";", ":"))):
        return False
    stands_alone = lead.lstrip() == name or _SETTER.fullmatch(lead)
    return bool(stands_alone) and is_secret_beside(name, value[1:-1] if quoted else value, hit, context)


def is_clause(hit: Hit, context: FileKind) -> bool:
    """Words of a language that announce a password: SQL's and PowerShell's."""
    return is_secret_beside("password", hit.matched.split()[-1][1:-1], hit, context)


def is_netrc_entry(hit: Hit, context: FileKind) -> bool:
    return not context.is_sample and is_secret(
        "password", hit.matched.split()[-1].partition("\\")[0], context
    )


def is_emphasised(hit: Hit, context: FileKind) -> bool:
    """`**Password:** …`"""
    end, _, value = hit.matched.rstrip(" \r\n").rpartition(" ")
    return is_secret_beside(whole_name(hit, end).strip("*_`: "), value.strip("`*"), hit, context)


def is_row(hit: Hit, context: FileKind) -> bool:
    """`Password,…` in a table that has one setting to a row."""
    cells = _CELLS.match(hit.matched)
    if not cells or context.genre not in (Genre.DATA, Genre.MANUAL):
        return False
    name = cells["name"].strip(' "*:')
    return name.count(" ") < 3 and is_secret_beside(name, cells["value"], hit, context)
