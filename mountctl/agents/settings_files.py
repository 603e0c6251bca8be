"""Agents' JSON and TOML files as plain data, and the ways in which two of them are joined."""

import json
import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from twin.paths import within

Document = dict[str, Any]
ABSENT = object()
DEEPEST = 40
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*+")|//[^\n]*|/\*.*?(?:\*/|\Z)|("(?s:.*))', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*+")|,(?=\s*+[]}])|("(?s:.*))', re.DOTALL)


def parse(name: str, content: bytes | None) -> Document | None:
    """None for anything but a table that can be written out again."""
    return document if isinstance(document := parse_any(name, content), dict) else None


def parse_any(name: str, content: bytes | None) -> Any:
    try:
        text = (content or b"").decode("utf-8-sig")
        document = tomllib.loads(text) if name.endswith(".toml") else _json(text)
    except (ValueError, RecursionError):
        return None
    return document if _is_shallow(document, DEEPEST) else None


def _json(text: str) -> Any:
    """Several agents allow comments and trailing commas. json5 would take seconds on a lived-in file."""
    with suppress(ValueError):
        return json.loads(text)
    for extra in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
        text = extra.sub(lambda found: found[1] or found[2] or "", text)
    return json.loads(text)


def at(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def render(name: str, document: Any) -> bytes:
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


def with_lines_added(now: bytes, before: bytes, inside: bytes) -> bytes:
    """`now`, followed by the lines that `inside` has gained since `before`."""
    known = {*now.splitlines(), *before.splitlines()}
    added = b"".join(line + b"\n" for line in inside.splitlines() if line not in known)
    return now + b"\n" * bool(added and now and not now.endswith(b"\n")) + added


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
