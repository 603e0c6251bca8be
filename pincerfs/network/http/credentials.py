"""Credentials in a request: whose they are, and putting a real secret in place of its stand-in."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import parse_qsl, quote, unquote

from pincerfs.network.http.acts import Headers
from pincerfs.network.terms import LentSecret, NetworkTerms
from twin.hosts.destination import Destination

# A server may store or show any other part of a request, so a secret is put only into these.
_may_take_secret = re.compile(rb"(?i)auth|token|key|secret|credential|password|cookie|session").search
_names_account = re.compile(
    rb"(x-\w+-)?authorization|.*(api-?key|api-?token|(auth|access|private|job|deploy)-token|art-api)",
    re.IGNORECASE,
).fullmatch
_is_account_parameter = re.compile(
    r"key|token|api[_-]?key|(access|private|auth)_token", re.IGNORECASE
).fullmatch
_SHORTEST_TOKEN = 20
_words = re.compile(r"[\w.~+/-]+=*").findall
_fields = re.compile(r"""(?:([\w-]++)\s*=\s*["']?(?=[^\s=]))?([^\s"',;:]*)""").findall
_logins = re.compile(r"://([^\s/@:]*):?([^\s/@]*)@").findall


class Credentials:
    def __init__(self, terms: NetworkTerms) -> None:
        self._secrets = terms.secrets
        self._users_texts = terms.users_texts
        self.has_login = terms.has_login
        self._passwords = {secret.stand_in for secret in terms.secrets}
        self._tokens: set[str] = set()
        """A stranger can choose a password, but not a token. So any word of the user's passes as a token."""

    def lent_to(self, destination: Destination) -> list[LentSecret]:
        patterns = set(destination.patterns()) if self._secrets else set()
        return [secret for secret in self._secrets if not patterns.isdisjoint(secret.hosts)]

    def has_foreign(self, target: bytes, headers: Headers) -> bool:
        """Whole words are compared, or an agent could learn a secret letter by letter."""
        offered = list(_offered(target, headers, self._secrets))
        if not self._all_known(offered):
            for text in self._users_texts():
                self._tokens.update(_words(text))
                self._passwords.update([text], (unquote(part) for pair in _logins(text) for part in pair))
        return not self._all_known(offered)

    def _all_known(self, offered: list[tuple[str, list[str]]]) -> bool:
        return all(whole in self._tokens or self._passwords.issuperset(parts) for whole, parts in offered)


def carries(headers: Headers, secret: LentSecret) -> bool:
    values = (value for name, value in headers if _may_take_secret(name))
    texts = [text for value in values for text in (value, _basic(value) or b"")]
    return any(stand_in in text for stand_in in _spellings(secret.stand_in) for text in texts)


def swapped(headers: Headers, secret: LentSecret, echoes: dict[bytes, bytes]) -> Headers:
    """`echoes` gains each encoded form that is sent, with what to show in its place."""
    # A stand-in that needs no escape takes the real value as it is.
    reals = dict(zip(_spellings(secret.stand_in)[::-1], _spellings(secret.real)[::-1], strict=True))

    def put_in(text: bytes) -> bytes:
        for stand_in, real in reals.items():
            text = text.replace(stand_in, real)
        return text

    def swap(value: bytes) -> bytes:
        if not (login := _basic(value)) or put_in(login) == login:
            return put_in(value)
        encoded = b64encode(put_in(login))
        echoes[encoded.rstrip(b"=")] = b64encode(login).rstrip(b"=")
        return b"Basic " + encoded

    return [(name, swap(value) if _may_take_secret(name) else value) for name, value in headers]


def _spellings(text: str) -> tuple[bytes, bytes]:
    """As it is, and escaped as in a cookie."""
    return text.encode(), quote(text, safe="").encode()


def _basic(value: bytes) -> bytes | None:
    scheme, _, encoded = value.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return b64decode(encoded)
    return None


def _offered(target: bytes, headers: Headers, lent: Sequence[LentSecret]) -> Iterator[tuple[str, list[str]]]:
    """Each credential as it is written, and the secrets in it."""
    for name, value in headers:
        if value and _names_account(name):
            whole = re.sub(r"^[A-Za-z-]{1,16} +", "", value.decode("latin-1"))
            if (login := _basic(value)) is None:
                yield from ((token, [token]) for token in _tokens_in(whole, lent))
                continue
            user, _, password = login.decode(errors="replace").partition(":")
            # Some hosts take a token as the name, with any password.
            yield whole, [user] * _is_token(user) + [password] * (password not in ("", "x-oauth-basic"))
    for key, text in parse_qsl(target.partition(b"?")[2].decode("latin-1")):
        if _is_account_parameter(key) and len(text) >= _SHORTEST_TOKEN:
            yield text, [text]


def _tokens_in(credential: str, lent: Sequence[LentSecret]) -> list[str]:
    """Any scheme may wrap a stand-in, as in `token="...", user="me"`. A second token must be known too."""
    rest = credential
    for secret in lent:
        for stand_in in _spellings(secret.stand_in):
            rest = rest.replace(stand_in.decode("latin-1"), "")
    if rest == credential:
        return [credential]
    return [text for name, text in _fields(rest) if _is_token(text) or (text and _is_account_parameter(name))]


def _is_token(text: str) -> bool:
    return len(text) >= _SHORTEST_TOKEN and "@" not in text
