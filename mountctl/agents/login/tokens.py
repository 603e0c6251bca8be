"""The one thing that flows out of the private home: a refreshed token.

Refreshing ends the old token, so without this the user would be logged out everywhere else. A value is
taken only where the user's own file already has a token or its expiry, and only if it resembles the one
that it replaces. Nothing is ever added, so no setting, command or address can come along.
"""

import re
from typing import Any

# How the providers' tokens begin, whichever of them is current.
PREFIXES = ("sk-ant-oat", "sk-ant-ort", "sk-", "eyJ", "ya29.", "1//")

_is_token_key = re.compile(r".*token|access|refresh", re.IGNORECASE).fullmatch
_is_time_key = re.compile(r"last_refresh|.*expir(es|y).*", re.IGNORECASE).fullmatch
_is_token = re.compile(r"[\w-][\w.~+/=:;,-]{0,16383}", re.ASCII).fullmatch


def with_refreshed(host: Any, before: Any, inside: Any, refused: list[str]) -> Any:
    """Where both sides changed a token since `before`, the host's stays. `refused` gains what is none."""
    if all(isinstance(each, list) and len(each) == len(host) for each in (host, before, inside)):
        same = (_named(ours) == _named(theirs) for ours, theirs in zip(host, inside, strict=True))
        triples = zip(host, before, inside, strict=True)
        return [with_refreshed(*each, refused) for each in triples] if all(same) else host
    if not all(isinstance(each, dict) for each in (host, before, inside)):
        return host
    changed = {
        key: inside[key] for key, old in host.items() if old == before.get(key) != inside.get(key, old)
    }
    tokens = {key: new for key, new in changed.items() if _is_token_key(key) and isinstance(host[key], str)}
    good = {key: new for key, new in tokens.items() if _resembles(host[key], new)}
    if len(set(good.values())) < len({host[key] for key in good}):
        good = {}
    refused += tokens.keys() - good.keys()
    if good or not tokens:
        good |= {key: new for key, new in changed.items() if _is_time_key(key) and _is_time(host[key], new)}
    return {
        key: good[key] if key in good else with_refreshed(value, before.get(key), inside.get(key), refused)
        for key, value in host.items()
    }


def _named(entry: Any) -> Any:
    return entry.get("serverName") if isinstance(entry, dict) else entry


def _resembles(old: str, new: Any) -> bool:
    return (
        isinstance(new, str)
        and bool(_is_token(new))
        and "://" not in new
        and len(new) >= min(len(old) / 2, 32)
        and len(set(new)) >= min(len(set(old)) / 2, 8)
        and all(new.startswith(prefix) for prefix in PREFIXES if old.startswith(prefix))
    )


def _is_time(old: Any, new: Any) -> bool:
    if isinstance(old, str):
        return isinstance(new, str) and bool(re.fullmatch(r"\d[\dTZ:.+-]{0,40}", new, re.ASCII))
    return {type(old), type(new)} <= {int, float} and 0 <= new < 2**63
