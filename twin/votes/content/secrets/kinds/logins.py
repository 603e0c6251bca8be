"""Logins that stand under no name of their own: in a sentence, a saved request or a tool's own format."""

import base64
import binascii
import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.kinds.credentials import is_secret
from twin.votes.content.secrets.labels import may_name_secret
from twin.votes.content.secrets.randomness import looks_chosen, looks_drawn

SENTENCE = (
    r"""(?i)(pass(?:word|phrase|code)(?: (?:for|to|of)(?: [\w.@'-]{1,30}){1,4})? is:? \S{8,}(?:\s|$))"""
)
ENCODED_LOGIN = r"""("auth" ?: ?"[A-Za-z0-9+/]{14,}={0,2}")"""
COOKIE = r"""(?i)(cookie["']?(?::|,\s{0,40}"value":) {0,2}["']?[\w.-]+=[^\r\n"']{16,400}(?:[\r\n"']|$))"""
JOINED_OPTION = r"""((?:mysql|mariadb)\w{0,8} [^\r\n]{0,120}-p["']?[^\s"']{8,}(?:[\s"']|$))"""
WEB_KEY = r"""("d" ?: ?"[\w-]{43,}")"""
RECOVERY_PHRASE = (
    r"(?i)((?:(?:seed|recovery) (?:phrase|words)|mnemonic)\W{1,6}(?:[a-z]{3,8} ){11}[a-z]{3,8}\b)"
)

_SESSION = lazy_pattern(r"(?i)sess|sid\b")
_PROSE = lazy_pattern(r"\b(?:the|and|for|are|was|with|from|your|which|should)\b")


def is_told(hit: Hit, context: FileKind) -> bool:
    """Such as "the wifi password is …", in the user's notes."""
    value = hit.matched.split()[-1].strip("\"'`*.,;()")
    return context.is_user_data and (looks_drawn(value) or looks_chosen(value))


def is_encoded_login(hit: Hit, context: FileKind) -> bool:
    """`user:password` in Base64, as Docker keeps it."""
    try:
        password = base64.b64decode(hit.matched.split('"')[3]).decode("ascii").partition(":")[2]
    except (binascii.Error, UnicodeDecodeError):
        return False
    return not (context.is_sample or context.teaches) and is_secret("password", password, context)


def is_session_cookie(hit: Hit, context: FileKind) -> bool:
    """In a request that a browser or a proxy saved."""
    cookies = re.findall(r"([\w.-]+)=([^\s;\"']{16,})", hit.matched)
    telling = (value for name, value in cookies if _SESSION.search(name) or may_name_secret(name, value))
    return context.is_user_data and any(map(looks_drawn, telling))


def is_joined_option(hit: Hit, context: FileKind) -> bool:
    """MySQL's `-p…`."""
    _, option, value = hit.matched.rpartition(" -p")
    shown = context.is_sample or context.teaches
    return bool(option) and not shown and is_secret("password", value.strip("\"' \t\r\n"), context)


def is_private_web_key(hit: Hit, context: FileKind) -> bool:
    """`d` is the private part of a JSON Web Key."""
    return context.is_user_data and b'"kty"' in hit.text[max(hit.start - 2000, 0) : hit.end + 2000]


def is_recovery_phrase(hit: Hit, context: FileKind) -> bool:
    """Twelve words that make no sentence."""
    words = hit.matched.lower().split()[-11:]
    return context.is_user_data and len(set(words)) > 8 and not _PROSE.search(" ".join(words))
