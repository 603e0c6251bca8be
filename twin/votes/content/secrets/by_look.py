"""The one door for knowing a secret in a short text, such as a prompt or a variable, without the scanner.

Losing a commit's hash from a prompt costs nothing, and withholding a variable costs an `--env`. So this errs
towards caution, and whatever looks drawn at random counts. It shares its tests with the scan of files.
"""

import re
from collections.abc import Callable

from twin.text.patterns import lazy_pattern
from twin.votes.content.secrets.kinds.identifiers import CARD, SPACED_CARD, SSN
from twin.votes.content.secrets.kinds.tokens import PREFIX
from twin.votes.content.secrets.labels import SECRET_WORD, may_name_secret
from twin.votes.content.secrets.randomness import looks_generated

REDACTED = "[redacted]"

_SECRET_SHAPE = lazy_pattern(
    rf"""://[^/\s@]*:[^/\s@]+@ | ://[\w-]{{20,}}@ | PRIVATE\ KEY----- | \beyJ[\w-]{{8,}}\.[\w-]{{8,}}\.
    | \b(?:{PREFIX}|sk-)[\w-]{{20,}} | \b(?:AKIA|ASIA)[A-Z0-9]{{16}}\b | hooks\.slack\.com/ | /api/webhooks/
    | (?i: (?:{SECRET_WORD}|[;&?]key|[&?]sig) ["']?\s*[=:]\s*["']?[^\s"'$]{{4,}}
         | \b(?:bearer|basic)\ [\w.+/=-]{{12,}} )""",
    re.VERBOSE,
)


def _always(value: str) -> bool:
    return True


def _is_no_word(value: str) -> bool:
    return "/" not in value and (
        looks_generated(value) or bool(re.search(r"[a-zA-Z][\d!@#$%^&*+]|\d[a-zA-Z]|\d{4}", value))
    )


def _is_token(value: str) -> bool:
    """A name with a short random suffix is kept, so that the task can still mention it."""
    pieces = re.split(r"[_-]", value)
    named = max(map(len, pieces)) < 12 and any(re.fullmatch(r"[a-z]{5,}", piece) for piece in pieces)
    return not named and looks_generated(value)


def _is_base64(value: str) -> bool:
    """With a slash in it, and yet no path."""
    return "/" in value and not re.search(r"[_-]|/[a-z]{3,}/", value) and looks_generated(value)


# The group of each pattern is replaced, if its test holds.
_SECRETS: tuple[tuple[str, Callable[[str], bool]], ...] = (
    (r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))", _always),
    (r"://[^\s:/@]*:([^\s/@]+)(?=@)", _always),
    (rf"""(?i)(?:{SECRET_WORD})\w{{0,16}}=("[^"]+"|'[^']+'|\S+)""", _always),
    (rf"""(?i)(?:{SECRET_WORD})\w{{0,16}}["']?(?:\s?[:=]\s*|\s+is\s+|\s+to\s+|\s+)(\S{{6,}})""", _is_no_word),
    (r"([A-Za-z0-9+/=_-]{30,})", _is_base64),
    (r"([A-Za-z0-9+=_~-]{20,})", _is_token),
    (rf"\b{SSN}\b", _always),
    (CARD, _always),
    (SPACED_CARD, _always),
)


def redact(text: str) -> str:
    for pattern, is_secret in _SECRETS:
        for found in reversed(list(re.finditer(pattern, text))):
            if is_secret(found[1]):
                text = text[: found.start(1)] + REDACTED + text[found.end(1) :]
    return text


def holds_secret(text: str) -> bool:
    if _SECRET_SHAPE.search(text):
        return True
    if text.startswith("/") or "://" in text:
        return False
    # Hashes and ids are in one case.
    mixed = (word for word in re.findall(r"[\w+/-]{20,}", text) if word.lower() != word != word.upper())
    return any(_is_base64(word) or ("/" not in word and _is_token(word)) for word in mixed)


def is_secret_variable(name: str, value: str) -> bool:
    return may_name_secret(name, value) or holds_secret(value)
