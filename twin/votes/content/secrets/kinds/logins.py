"""Logins that stand under no name of their own: in a sentence, a saved request or a tool's own format."""

import base64
import binascii
import re
from collections import Counter

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.labelled import is_secret, is_secret_beside
from twin.votes.content.secrets.labels import may_name_secret
from twin.votes.content.secrets.randomness import is_sample_token, looks_chosen, looks_drawn

SENTENCE = (
    r"""(?i)(pass(?:word|phrase|code)(?: (?:for|to|of)(?: [\w.@'-]{1,30}){1,4})? is:? \S{8,}(?:\s|$))"""
)
ENCODED_LOGIN = r"""("auth" ?: ?"[A-Za-z0-9+/]{14,}={0,2}")"""
COOKIE = r"""(?i)(cookie["']?(?::|,\s{0,40}"value":) {0,2}["']?[\w.-]+=[^\r\n"']{16,400}(?:[\r\n"']|$))"""
COOKIE_JAR = r"(\t(?:TRUE|FALSE)\t\d{1,18}\t[^\s]{1,80}\t[^\s]{16,}(?:\s|$))"
JOINED_OPTION = r"""((?:mysql|mariadb)\w{0,8} [^\r\n]{0,120}-p["']?[^\s"']{8,}(?:[\s"']|$))"""
SSHPASS = r"(sshpass -p)"
DSN = r"""(\w:[^\s:"'@]{8,}@(?:tcp|unix)\(|:thin:\w{1,30}/[^\s"'@]{8,}@)"""
LOGIN_CALL = r"""(?i)((?:login|auth|credential)=?\(["'][\w.@+-]{1,60}["'], ?["'][^\s"']{8,}["']\))"""
RECOVERY_CODES = r"(?i)((?:recovery|backup) codes)"
WEB_KEY = r"""("d" ?: ?"[\w-]{43,}")"""
RECOVERY_PHRASE = (
    r"(?i)((?:(?:seed|recovery) (?:phrase|words)|mnemonic)\W{1,6}(?:[a-z]{3,8} ){11}[a-z]{3,8}\b)"
)

HOLDS_CODES = "holds recovery codes"

_SESSION = lazy_pattern(r"(?i)sess|sid\b")
_CODE = lazy_pattern(
    rb"(?m)^[ \t*-]*+(?:\d\d?[.)] ++)?([A-Za-z\d]{4,32}+(?:[ -][A-Za-z\d]{4,8}+){0,4})[ \r]*+$"
)
_FEWEST_CODES = 5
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
    return any(opens_session(name, value, context) for name, value in cookies)


def is_in_cookie_jar(hit: Hit, context: FileKind) -> bool:
    """As curl, wget and browsers' extensions write it."""
    name, value = hit.matched.split()[-2:]
    return opens_session(name, value, context)


def opens_session(cookie: str, value: str, context: FileKind) -> bool:
    telling = _SESSION.search(cookie) or may_name_secret(cookie, value)
    return context.is_user_data and bool(telling) and looks_drawn(value)


def is_joined_option(hit: Hit, context: FileKind) -> bool:
    """MySQL's `-p…`."""
    _, option, value = hit.matched.rpartition(" -p")
    shown = context.is_sample or context.teaches
    return bool(option) and not shown and is_secret("password", value.strip("\"' \t\r\n"), context)


def is_given_to_sshpass(hit: Hit, context: FileKind) -> bool:
    return any(
        is_secret_beside("password", word.strip("\"'"), hit, context) for word in hit.after.split()[:1]
    )


def is_dsn_password(hit: Hit, context: FileKind) -> bool:
    """A database's address that is no URL: Go's `user:…@tcp(host)`, and Oracle's `user/…@host`."""
    password = re.sub(r"\A(?::thin:\w+/|\w:)", "", hit.matched.rpartition("@")[0])
    return is_secret_beside("password", password, hit, context)


def is_login_call(hit: Hit, context: FileKind) -> bool:
    """`login("ann", "…")`, where only its place labels the password."""
    return is_secret_beside("password", re.split(r"""["']""", hit.matched)[-2], hit, context)


def heads_codes(hit: Hit, context: FileKind) -> bool:
    return context.is_user_data and lists_codes(hit.text[hit.end : hit.end + 600])


def lists_codes(text: bytes) -> bool:
    """Several lines of one length, each a different code."""
    codes = {code.strip().decode() for code in _CODE.findall(text)}
    drawn = (code for code in codes if re.search(r"\d", code) and not is_sample_token(code))
    lengths = Counter(len(code) for code in drawn if len(code) >= 8)
    return max(lengths.values(), default=0) >= _FEWEST_CODES


def is_private_web_key(hit: Hit, context: FileKind) -> bool:
    """`d` is the private part of a JSON Web Key."""
    return context.is_user_data and b'"kty"' in hit.text[max(hit.start - 2000, 0) : hit.end + 2000]


def is_recovery_phrase(hit: Hit, context: FileKind) -> bool:
    """Twelve words that make no sentence."""
    words = hit.matched.lower().split()[-11:]
    return context.is_user_data and len(set(words)) > 8 and not _PROSE.search(" ".join(words))
