"""The masked copy of a settings file. A value stays only if it is plainly harmless."""

import re
from functools import partial

from twin.text.patterns import lazy_pattern
from twin.votes.content.secrets.labels import may_name_secret, words_of
from twin.votes.content.secrets.randomness import is_switch, looks_generated
from twin.votes.content.settings.formats import syntax_of
from twin.votes.content.settings.rewrite import MASK, Keys, NotSettings, rewrite

_HOST = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1?\]?)"
_PLAIN_ANYWHERE = lazy_pattern(
    rf"""(?ix) \d{{1,5}} (?: \.\d{{1,3}} ){{0,3}} (?: ms|[smhd]|[kmg]b? )? | {_HOST} (?: :\d{{1,5}} )?
    | dev | development | local | test | testing | staging | prod | production
    | trace | debug | info | warn | warning | error | utf-?8 | utc"""
)
_VARIABLE = lazy_pattern(r"\$\{[A-Z_][A-Z\d_]*\}|\$[A-Z_]+")
_URL = lazy_pattern(
    r"(?P<scheme>[a-z][a-z\d+:]{1,24}://)(?:(?P<login>[^/]*)@)?(?P<host>[^/?#@]*)(?P<rest>.*)", re.S
)
_PLAIN_URL_PATH = lazy_pattern(r"(?:/(?:api|graphql|v?\d{1,2}))*/?")
# Under a key that ends in one of these, a few plain words describe the program and open nothing.
_DESCRIBES = frozenset(
    """adapter algorithm backend branch bucket channel charset connection currency database db dialect dir
    directory driver encoding engine env environment file folder format host hostname image kind lang language
    level locale mode model module name namespace path prefix protocol provider region scheme stage theme
    timezone title type tz version zone""".split()  # noqa: SIM905
)
_PLAIN_WORDS = lazy_pattern(r"[./~]{0,3}(?:(?:[^\W\d_]{1,16}\d?|\d{1,2}[a-z]?)(?:[ ./:_-]{1,2}|\Z)){1,8}")


def masked_copy(path: str, content: bytes) -> bytes | None:
    """None if this is no settings file, or cannot be taken apart."""
    if syntax := syntax_of(path):
        try:
            among_secrets = may_name_secret(path.rpartition("/")[2], MASK)
            return rewrite(syntax, content, partial(_masked, among_secrets)).encode(errors="replace")
        except NotSettings:
            pass
    return None


def is_harmless(keys: Keys, value: str, among_secrets: bool) -> bool:
    if is_switch(value) or _VARIABLE.fullmatch(value):
        return True
    if not keys or any(may_name_secret(key, value) for key in keys) or len(value) > 100:
        return False
    if words_of(keys[-1])[-1:] in (["code"], ["seed"], ["number"]):
        return False
    if url := _URL.fullmatch(value):
        return not url["login"] and _is_plain(url["host"]) and bool(_PLAIN_URL_PATH.fullmatch(url["rest"]))
    described = not among_secrets and not _DESCRIBES.isdisjoint(words_of(keys[-1])[-1:])
    return bool(_PLAIN_ANYWHERE.fullmatch(value)) or (described and _is_plain(value))


def _is_plain(value: str) -> bool:
    value = re.sub(r":\d{1,5}\Z", "", value)
    return bool(_PLAIN_ANYWHERE.fullmatch(value) or _PLAIN_WORDS.fullmatch(value)) and not looks_generated(
        value
    )


def _masked(among_secrets: bool, keys: Keys, value: str) -> str:
    """A number stays a number and a URL a URL, so that the program which reads them still starts."""
    if is_harmless(keys, value, among_secrets):
        return value
    if url := _URL.fullmatch(value):
        host = url["host"] if re.fullmatch(rf"{_HOST}(?::\d{{1,5}})?", url["host"]) else f"{MASK}.invalid"
        login = f"{MASK}:{MASK}@" if url["login"] else ""
        return f"{url['scheme']}{login}{host}/{MASK}"
    return "0" if value.isdigit() else MASK
