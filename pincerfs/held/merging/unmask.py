"""Puts the real values back into a masked copy that the agent has edited."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from twin.votes.content.settings.formats import Syntax, syntax_of
from twin.votes.content.settings.masking import masked_copy
from twin.votes.content.settings.rewrite import MASK

Format = tuple[Callable[[str], Any], Callable[[Any], str], type[Exception]]
"""How to read a document, how to write it with its comments and layout, and what bad syntax raises."""


def unmasked(path: str, real: bytes, edited: bytes) -> bytes | None:
    """None if a masked value would be left in it, and so take the place of a secret."""
    masked = masked_copy(path, real)
    if masked is None:
        return None
    if (syntax := syntax_of(path)) and syntax in _FORMATS:
        load, dump, bad_syntax = _FORMATS[syntax](real)
        with suppress(bad_syntax, ValueError, RecursionError):
            documents = [
                load(text.decode("utf-8-sig").replace("\r\n", "\n")) for text in (real, masked, edited)
            ]
            text = dump(_by_key(*documents)).encode().replace(b"\n", b"\r\n" if b"\r\n" in real else b"\n")
            return text if text.count(MASK.encode()) <= real.count(MASK.encode()) else None
    return _by_line(path, real, masked, edited)


def _json(real: bytes) -> Format:
    return json.loads, lambda value: json.dumps(value, indent=2, ensure_ascii=False) + "\n", ValueError


def _toml(real: bytes) -> Format:
    import tomlkit.exceptions

    return tomlkit.parse, tomlkit.dumps, tomlkit.exceptions.TOMLKitError


def _yaml(real: bytes) -> Format:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 16
    if b":\n  - " in real or b":\n    - " in real:
        yaml.indent(sequence=4, offset=2)

    def dump(document: Any) -> str:
        yaml.dump(document, text := io.StringIO())
        return text.getvalue()

    return yaml.load, dump, YAMLError


_FORMATS = {Syntax.JSON: _json, Syntax.TOML: _toml, Syntax.YAML: _yaml}


def _by_key(real: Any, masked: Any, edited: Any) -> Any:
    """Makes in `real` the changes that lead from `masked` to `edited`."""
    if edited == masked:
        return real
    if all(isinstance(each, dict) for each in (real, masked, edited)):
        for key in [key for key in real if key not in edited]:
            del real[key]
        for key, new in edited.items():
            value = _by_key(real[key], masked[key], new) if key in real and key in masked else new
            if key not in real or value is not real[key]:
                real[key] = value
        return real
    # Masked items look alike, so they can be told apart only while all of them are still in their places.
    if all(isinstance(each, list) for each in (real, masked, edited)) and edited[: len(masked)] == masked[:]:
        real.extend(edited[len(masked) :])
        return real
    return edited


def _by_line(path: str, real: bytes, masked: bytes, edited: bytes) -> bytes | None:
    real_lines, masked_lines, lines = (text.splitlines(keepends=True) for text in (real, masked, edited))
    stand_ins = set(map(bytes.strip, masked_lines)) - set(map(bytes.strip, real_lines))
    if len(real_lines) == len(masked_lines):
        matcher = SequenceMatcher(None, [*map(bytes.strip, masked_lines)], [*map(bytes.strip, lines)], False)
        for start, at, count in matcher.get_matching_blocks():
            for step in range(count):
                line, ending = real_lines[start + step], _ending(lines[at + step])
                lines[at + step] = line if _ending(line) else line + ending
    restored = b"".join(lines)
    if restored != edited and masked_copy(path, restored) != masked_copy(path, edited):
        return None  # The format does not keep its lines in place.
    return restored if stand_ins.isdisjoint(map(bytes.strip, lines)) else None


def _ending(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]
