"""Puts the real values back into a masked copy that the agent has edited."""

from difflib import SequenceMatcher

from twin.votes.content.settings.masking import masked_copy


def unmasked(path: str, real: bytes, edited: bytes) -> bytes | None:
    """None if a masked line would be left in it, and so take the place of a secret."""
    masked = masked_copy(path, real)
    if masked is None:
        return None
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
