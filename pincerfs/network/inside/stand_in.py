"""A stand-in for a secret: of the same length and shape, and the same in every run."""

import hashlib
import re
import string

from pincerfs.network.inside.authority import authority

# Programs tell kinds of key apart by a prefix such as `sk-ant-api03-`. No part of a short secret is kept.
_prefix = re.compile(r"(?:(?:[a-z]{2,10}\d{0,2}[-_]){1,3}|AIza|eyJ)(?=.{24})|").match
_SHORTEST = 16


def stand_in_for(secret: str) -> str:
    """Signs stay where they are, so that both are escaped alike."""
    kept = _prefix(secret)[0]  # type: ignore[index]
    rest = secret[len(kept) :].ljust(_SHORTEST, "x")
    noise = hashlib.shake_256(authority() + secret.encode(errors="surrogateescape")).digest(len(rest))
    alphabet = (
        "0123456789abcdef" if re.fullmatch(r"[0-9a-f-]{32,}", rest) else string.ascii_letters + string.digits
    )
    return kept + "".join(
        old if old in "-_.:/+=" else alphabet[new % len(alphabet)]
        for old, new in zip(rest, noise, strict=True)
    )
