"""Whether a value is a secret, given its label and how firmly the two are joined."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.labels import (
    ends_in_secret,
    is_any_key,
    names_password,
    names_secret,
    words_of,
)
from twin.votes.content.secrets.randomness import is_name, is_term, looks_chosen, looks_drawn

# What a form asks of a password, as `required|min:8` or `required,len=12`.
_CONDITIONS = lazy_pattern(r"[a-z_]+(?:[|,:=\[][a-z_]+\]?|[,:=\[]\d{1,3}\]?){2,}")
_LOGIN_FIELD = lazy_pattern(
    rb"""(?i)(?:\A|[\n{,<(])[ \t"'$*-]{0,40}+\w{0,12}(?:user(?:name)?|login)["']?[ \t:=>,]"""
)


def is_secret(name: str, value: str, context: FileKind) -> bool:
    """For a value that is assigned to its name."""
    if not names_secret(name):
        return False
    if is_any_key(name) and (len(value) < 20 or re.search(r"[^\w+/=-]", value)):
        return False  # Maps, caches and translations have keys too.
    if is_name(value) and not ends_in_secret(name):
        return False  # A password's hasher or scheme.
    own = context.is_user_data or (
        context.genre is Genre.CODE and not context.is_sample and not _CONDITIONS.fullmatch(value)
    )
    return looks_drawn(value) or (own and names_password(name) and looks_chosen(value))


def is_secret_beside(name: str, value: str, hit: Hit, context: FileKind) -> bool:
    """For a value that only stands beside its name, as a type, a version or a translation may as well."""
    shown = is_comment(hit, context) or (context.tracked and hit.before.lstrip().startswith("# "))
    if context.is_sample or context.teaches or shown:
        return False
    if is_term(value) or _is_other_pass(name, hit):
        return False
    if not ends_in_secret(name):
        return is_secret(name, value, context) and looks_drawn(value)
    in_notes = context.genre is Genre.MANUAL and not (context.tracked or context.dependency)
    return is_secret(name, value, context) or (in_notes and names_password(name) and looks_chosen(value))


def is_comment(hit: Hit, context: FileKind) -> bool:
    """Where a program's documentation shows a call or its output."""
    return context.genre is Genre.CODE and hit.before.lstrip().startswith(("#", "//", "*", ">>>"))


def whole_name(hit: Hit, end: str) -> str:
    """A pattern matches from the telling word of a name, and this adds what stands before that."""
    return re.split(r"[^\w.-]", hit.before)[-1] + end


def _is_other_pass(name: str, hit: Hit) -> bool:
    """Tests, compilers and proxies have passes too. That of a login stands near its user's name."""
    if words_of(name)[-1:] != ["pass"] or name.endswith("_PASS"):
        return False
    return name == "PASS" or not _LOGIN_FIELD.search(b"".join(hit.surroundings))
