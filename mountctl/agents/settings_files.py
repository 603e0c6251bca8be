"""Agents' JSON and TOML files as plain data, and the ways in which two of them are joined."""

import json
import re
import tomllib
from collections.abc import Collection
from typing import Any

from twin.paths import within

Document = dict[str, Any]
ABSENT = object()
DEEPEST = 40
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*+")|//[^\n]*|/\*.*?(?:\*/|\Z)|("(?s:.*))', re.DOTALL)


def parse(name: str, content: bytes | None) -> Document | None:
    """None for anything but a table that can be written out again."""
    try:
        text = (content or b"").decode("utf-8-sig")
        if name.endswith(".toml"):
            document = tomllib.loads(text)
        else:
            # Several agents allow comments in their JSON.
            document = json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or found[2] or "", text))
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and _is_shallow(document, DEEPEST) else None


def render(name: str, document: Document) -> bytes:
    if name.endswith(".toml"):
        import tomlkit

        return tomlkit.dumps(document).encode()
    return json.dumps(document, indent=2).encode() + b"\n"


def about_area(document: Document, area: str, left_out: Collection[str]) -> Document:
    """Without what an agent keeps about other projects, which it files under their paths."""
    return {
        key: about_area(value, area, left_out) if isinstance(value, dict) else value
        for key, value in document.items()
        if key not in left_out and (not key.startswith("/") or within(key, area) or within(area, key))
    }


def updated(inside: Any, before: Any, now: Any) -> Any:
    """`inside`, with each change that the user made between `before` and `now`."""
    if now == before:
        return inside
    if not (isinstance(inside, dict) and isinstance(now, dict)):
        return now
    before = before if isinstance(before, dict) else {}
    merged = {
        key: updated(inside.get(key, ABSENT), before.get(key, ABSENT), now.get(key, ABSENT))
        for key in inside | now
    }
    return {key: value for key, value in merged.items() if value is not ABSENT}


def joined(base: Any, extra: Any) -> Any:
    """`base` with `extra` added. Adding it again changes nothing."""
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: joined(base.get(key), value) for key, value in extra.items()}
    if isinstance(base, list) and isinstance(extra, list) and all(isinstance(each, dict) for each in extra):
        return base + [each for each in extra if each not in base]
    return extra


def _is_shallow(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels > 0 and all(_is_shallow(part, levels - 1) for part in parts)
