"""What the name of a variable, a key or a column says about its value."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.secrets.randomness import is_switch

SECRET_WORD = (
    r"pass(?:word|wd|wort|phrase|code)|[_.]pass|pwd|kennwort|secret|token|credentials?|_auth"
    r"|(?:access|account|api|app|auth|client|encryption|hmac|license|master|private|service|signing)[_.-]?key"
)
"""A loose pattern, for finding the places that `names_secret` is then asked about."""
LABEL = rf"(?:(?:{SECRET_WORD})[\w.-]{{0,16}}|[_.-]key|[_.-]pw|pass|psk)"
"""The same, up to the end of the name."""

_WORD = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PASSWORD = (
    r"\w*(?:pass(?:word|wd|wort|phrase|code)|pwd)|(?:db|key|require|store)?pass|pw|pin|psk(?=_\Z)"
    r"|kennwort|senha|contrase(?:n|_)?a|mot_de_passe"
)
_KEY_OF = "access|account|api|app|auth|client|encryption|hmac|license|master|private|secret|service|signing"
_SECRET = lazy_pattern(
    rf"_(?:{_PASSWORD}|\w*(?:secret|token)|credentials?|\w*apikey|(?:{_KEY_OF})_?keys?|mnemonic"
    r"|(?:key|auth|authorization|bearer|jwt|pat|salt|pepper)(?=(?:_\d+)?_\Z))_"
)
_IS_PASSWORD = lazy_pattern(rf"_(?:{_PASSWORD})_")
# `token_url` and `password_min_length` tell about a secret, and hold none.
_ABOUT = lazy_pattern(
    r"""_(?: age | algorithm | arn | at | attempts | audience | changed | class | count | days | digest | dir
    | domain | duration | enabled | encrypted | endpoint | env | expir\w+ | field | file | format | hash
    | header | hint | host | hours | id | in | issuer | label | length | lifetime | limit | location | method
    | minutes | mode | ms | name | path | pattern | policy | port | prefix | prompt | provider | ref | regex
    | region | required | rounds | scopes? | seconds | size | source | store | timeout | ttl | type | uri
    | url | user | username | var | version )_\Z""",
    re.VERBOSE,
)
_NOT_SECRET = lazy_pattern(
    r"""_(?: public | publishable | pub | site | anon | cache | gpg | page | next | sync | continuation
    | idempotency | [cx]srf | authenticity | request | sort | partition | routing | public_?key
    | client(?=_?token) )
    _?(?:key|token)_\Z | \A_(?:old)?pwd_\Z | _(?:encrypted|hashed)_""",
    re.VERBOSE,
)
_PUBLIC = lazy_pattern(
    r"_(?:id|ids|uuid|guid|sha\d*|hash|digest|checksum|commit|revision|version|address)_(?:\d+_)?\Z"
)
_MAY_BE_SECRET = lazy_pattern(
    r"""secret | passw(?:or)?d | passphrase | credential | (?:api|access|private|auth)key | token(?!s|iz)
    | _(?: keys? | pass | pw | pat | auth(?:orization)? | bearer | jwt
         | cookies? | dsn | salt | webhook | mnemonic | tokens )_
    | _(?:pin|otp|cvv)_\Z | ._pwd_\Z | ._session_\Z | \A_op_session_ | connection_?string""",
    re.VERBOSE,
)
_COUNT = lazy_pattern(r"(?:tokens|_limit|_length|_size|_ms|_seconds|_ttl|_port)_=\d+\Z")


def words_of(name: str) -> list[str]:
    """`dbPassword2` is db, password and 2."""
    return [word.lower() for word in _WORD.findall(name[-100:])]


def _spelled(name: str) -> str:
    return f"_{'_'.join(words_of(name))}_"


def names_secret(name: str) -> bool:
    spelled = _spelled(name)
    return bool(_SECRET.search(spelled)) and not (_ABOUT.search(spelled) or _NOT_SECRET.search(spelled))


def ends_in_secret(name: str) -> bool:
    """The last word says what a thing is: `db_password` is a password, and `password_hasher` a hasher."""
    last = [word for word in words_of(name) if not word.isdigit()][-1:]
    return names_secret(name) and bool(_SECRET.search(f"_{''.join(last)}_"))


def is_any_key(name: str) -> bool:
    """It ends in `key`, and does not say of what kind."""
    spelled = _spelled(name)
    return spelled.endswith("_key_") and not _SECRET.search(spelled + "x_")


def names_password(name: str) -> bool:
    """A secret that a person may have made up."""
    return names_secret(name) and bool(_IS_PASSWORD.search(_spelled(name)))


def names_public_value(name: str) -> bool:
    """An id, a checksum or a public key, which looks random and opens nothing."""
    spelled = _spelled(name)
    return bool(_PUBLIC.search(spelled) or _NOT_SECRET.search(spelled))


def may_name_secret(name: str, value: str) -> bool:
    """Wider than `names_secret`, for where a false alarm costs little. A switch or a count is no secret."""
    spelled = _spelled(name)
    if is_switch(value) or _COUNT.search(f"{spelled}={value}"):
        return False
    return bool(_MAY_BE_SECRET.search(spelled)) or names_secret(name)
