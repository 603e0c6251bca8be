"""What a reader finds in a file."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from twin.votes.content.file_kind import Genre

LARGEST_PART = 128 << 20
"""What has to be in memory as a whole: an archive in an archive, a message, a sheet."""


class Text(NamedTuple):
    text: bytes
    genre: Genre | None = Genre.DATA
    """None for that of the file."""


class Member(NamedTuple):
    name: str
    """Empty for what a compressed file holds."""
    stream: IO[bytes]


class Unseen(NamedTuple):
    why: str


Parts = Iterator[Text | Member | Unseen]
Reader = Callable[[IO[bytes]], Parts]


class UnpacksTooFar(Exception):
    pass


def whole(stream: IO[bytes]) -> bytes:
    content = stream.read(LARGEST_PART + 1)
    if len(content) > LARGEST_PART:
        raise UnpacksTooFar
    return content


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")
