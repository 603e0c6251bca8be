"""Small files that hold bare values, with the label in their name: `token.txt`, `recovery-codes.txt`."""

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.kinds.logins import HOLDS_CODES, lists_codes
from twin.votes.content.secrets.labelled import is_secret
from twin.votes.content.secrets.labels import ends_in_secret
from twin.votes.content.secrets.randomness import is_term
from twin.votes.content.settings.formats import is_template, original_name

_LARGEST = 2000
_ONE_VALUE = lazy_pattern(rb"(?:\xef\xbb\xbf)?\s*+([!-~]{8,}+)\s*+")
# git names the file of a branch after it, and keeps a commit's hash there.
_GITS = lazy_pattern(r"\.git/|(?<![^/])refs/")
_CODES = lazy_pattern(r"(?:recovery|backup)[ _-]?codes")


def lone_secret(context: FileKind, content: bytes) -> str:
    """What the file holds, or nothing."""
    if len(content) > _LARGEST or context.genre is not Genre.DATA or not context.is_user_data:
        return ""
    if _CODES.search(context.name) and lists_codes(content):
        return HOLDS_CODES
    if (
        not (found := _ONE_VALUE.fullmatch(content))
        or _GITS.search(context.path)
        or is_template(context.name)
    ):
        return ""
    name, value = original_name(context.name).removesuffix(".txt"), found[1].decode()
    labelled = ends_in_secret(name) and not is_term(value)
    return "holds a password or a key" if labelled and is_secret(name, value, context) else ""
