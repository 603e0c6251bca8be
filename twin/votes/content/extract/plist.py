"""A binary property list, as a line for each text that stands under a key."""

import plistlib
from typing import IO

from twin.votes.content.extract.parts import Parts, Text, encoded, whole
from twin.votes.content.file_kind import Genre

_LONGEST = 2000


def read_plist(file: IO[bytes]) -> Parts:
    content = whole(file)
    try:
        left = [plistlib.loads(content)]
    except (ValueError, RecursionError):
        return  # Nothing in it is packed, so its bytes were scanned as they stand.
    seen: set[int] = set()
    lines: list[str] = []
    while left:
        # One object may be referred to many times, also from within itself.
        if id(node := left.pop()) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, dict):
            texts = (pair for pair in node.items() if all(isinstance(side, str) for side in pair))
            lines += (f'{key[:_LONGEST]} = "{value[:_LONGEST]}"' for key, value in texts)
            left += node.values()
        elif isinstance(node, list):
            left += node
    yield Text(encoded("\n".join(lines)), Genre.CONFIG)
