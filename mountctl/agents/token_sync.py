"""The one thing that flows out of the private home: a refreshed token.

Refreshing ends the old token, so without this the user would be logged out everywhere else. A value is
taken only where the user's own file already has a token or its expiry, and only if it looks like one.
Nothing is ever added, so no setting, command or address can come along.
"""

import re
from typing import Any

from mountctl.agents.settings_files import Document

_is_token_key = re.compile(r".*token|access|refresh|last_refresh|.*expir(es|y).*", re.IGNORECASE).fullmatch
_is_token = re.compile(r"\w[\w.~+/=:;,-]{0,16383}", re.ASCII).fullmatch


def with_refreshed(host: Document, before: Any, inside: Any) -> Document:
    """Where both sides changed a token since `before`, the host's stays."""
    if not (isinstance(before, dict) and isinstance(inside, dict)):
        return host
    result = dict(host)
    for key, value in host.items():
        if isinstance(value, dict):
            result[key] = with_refreshed(value, before.get(key), inside.get(key))
        elif _is_token_key(key) and value == before.get(key) and _may_replace(value, inside.get(key)):
            result[key] = inside[key]
    return result


def _may_replace(old: Any, new: Any) -> bool:
    if isinstance(old, str):
        return isinstance(new, str) and bool(_is_token(new)) and "://" not in new
    return {type(old), type(new)} <= {int, float} and 0 <= new < 2**63
