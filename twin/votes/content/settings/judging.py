"""Files that exist to keep secrets, such as `.env` and `secrets.yaml`, where any value may be one."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.secrets.labels import may_name_secret, names_public_value, names_secret
from twin.votes.content.secrets.randomness import (
    is_reference,
    is_sealed,
    is_switch,
    looks_chosen,
    looks_generated,
)
from twin.votes.content.settings.formats import Syntax
from twin.votes.content.settings.masking import is_harmless
from twin.votes.content.settings.rewrite import MASK, Keys, NotSettings, entries

_URL_PASSWORD = lazy_pattern(r"://[^\s:/@]*:([^\s/@]+)@")
# Where Kubernetes and sops keep names and checksums, beside the values.
_BOOKKEEPING = frozenset(("metadata", "sops"))


def environment_holds_secret(content: bytes) -> bool:
    """Raises `NotSettings`."""
    # A line that was commented out still holds its value.
    uncommented = re.sub(rb"(?m)^[ \t]*#[# \t]*(?=\w+=)", b"", content)
    return any(_is_secret(keys, value) for keys, value in entries(Syntax.LINES, content)) or any(
        _is_given(value) and names_secret(keys[-1]) and looks_chosen(value)
        for keys, value in entries(Syntax.LINES, uncommented)
    )


def store_holds_secret(syntax: Syntax, content: bytes) -> bool:
    """For a file named like `secrets.yaml`: its name is the key of each value. Raises `NotSettings`."""
    found = entries(syntax, content)
    if not found and re.search(rb"(?m)^[ \t]*[^\s#;\[\]{}-]", content):
        raise NotSettings
    found = [(keys, value) for keys, value in found if _BOOKKEEPING.isdisjoint(keys)]
    if any(keys == ("apiVersion",) for keys, _ in found):
        return any(keys[:1] in (("data",), ("stringData",)) and _is_given(value) for keys, value in found)
    return any(
        _is_secret(keys, value) or (len(keys) < 2 and _is_given(value) and not is_harmless(keys, value, True))
        for keys, value in found
    )


def _is_given(value: str) -> bool:
    return not (value in (MASK, "0") or is_switch(value) or is_reference(value) or is_sealed(value))


def _is_secret(keys: Keys, value: str) -> bool:
    key = keys[-1] if keys else ""
    if key.startswith(("sops_", "DOTENV_VAULT_")):  # These tools keep their ciphertext there.
        return False
    if value.startswith(("'", '"', "`")) and "\n" in value:
        return True  # Its quote never closes, so any key may be hidden in it.
    if password := _URL_PASSWORD.search(value):
        return _is_given(password[1])
    if "://" in value:
        return any(
            len(piece) >= 20 and looks_generated(piece) for piece in re.split(r"[/?&=@]", value)[3:]
        ) or (may_name_secret(key, value) and "@" in value and MASK not in value)
    if not _is_given(value):
        return False
    if names_secret(key):
        return True
    return len(value) >= 16 and " " not in value and not names_public_value(key) and looks_generated(value)
