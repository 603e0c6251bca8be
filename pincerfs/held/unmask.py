"""Puts the real values back into a masked copy that the agent has edited."""

import json
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from twin.votes.content.settings.masking import masked_copy
from twin.votes.content.settings.rewrite import MASK


def unmasked(path: str, real: bytes, edited: bytes) -> bytes | None:
    """None if a masked line would be left in it, and so take the place of a secret."""
    masked = masked_copy(path, real)
    if masked is None:
        return None
    with suppress(ValueError, RecursionError):
        documents = [json.loads(text) for text in (real, masked, edited)]
        text = json.dumps(_by_key(*documents), indent=2, ensure_ascii=False).encode() + b"\n"
        return text if text.count(MASK.encode()) <= real.count(MASK.encode()) else None
    return _by_line(path, real, masked, edited)


def _by_key(real: Any, masked: Any, edited: Any) -> Any:
    if edited == masked:
        return real
    if all(isinstance(each, dict) for each in (real, masked, edited)):
        known = real.keys() & masked.keys()
        return {
            key: _by_key(real[key], masked[key], new) if key in known else new for key, new in edited.items()
        }
    if all(isinstance(each, list) for each in (real, masked, edited)):
        # Masked items look alike, so they can be told apart only while all of them are still in their places.
        return real + edited[len(masked) :] if edited[: len(masked)] == masked else edited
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
