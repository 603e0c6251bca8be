"""Every text in a file: its own bytes, and what a reader gets by decoding or unpacking them."""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, cast

from twin.text.patterns import lazy_pattern
from twin.votes.content.effort import HEAD, OVERLAP, WINDOW, TooMuch
from twin.votes.content.extract.formats import Format, format_of
from twin.votes.content.extract.parts import LARGEST_PART, Member, Text, UnpacksTooFar, Unseen
from twin.votes.content.file_kind import FileKind

DEEPEST = 8
MOST_UNPACKED = 1 << 30
_EDGE = 512
_NUL_TO_NEWLINE = bytes.maketrans(b"\0", b"\n")
_WIDE_TEXT = lazy_pattern(rb"(?:[\t\n\r -~]\0{1,3}){12}")
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")
_CONTROL = lazy_pattern(rb"[\x01-\x08\x0e-\x1f]")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class FoundText(NamedTuple):
    text: bytes
    kind: FileKind
    starts_file: bool = False


def plain_forms(content: bytes) -> Iterator[bytes]:
    """Left to itself, the scanner picks one encoding for the whole, and misses what is in the other."""
    if b"\0" not in content and not content.startswith(_BYTE_ORDER_MARKS):
        yield content
        return
    bare = content.lstrip(b"\xff\xfe\xef\xbb\xbf")
    yield bare.translate(_NUL_TO_NEWLINE)
    # UTF-16 or UTF-32, whose ASCII letters stand between zero bytes.
    marked = content.startswith((*_BYTE_ORDER_MARKS, _OLD_OFFICE)) and b"\0" in content
    padded = content[0] and not _CONTROL.search(content, 0, _EDGE)  # Text, with zeros after its fields.
    if marked or padded or _WIDE_TEXT.search(content[:_EDGE]) or _WIDE_TEXT.search(content[-_EDGE:]):
        yield bare.translate(None, b"\0")


class Unpacking:
    """Of one file. It holds a window of each stream at a time, however large the stream is."""

    def __init__(self, unpacks: bool = True) -> None:
        self._unpacks = unpacks
        self._left = MOST_UNPACKED

    def inside(
        self, file: IO[bytes], format: Format, kind: FileKind, depth: int = 0
    ) -> Iterator[FoundText | Unseen]:
        for found in self._inside(file, format, kind, depth):
            if isinstance(found, FoundText) or not kind.is_fixture:
                yield found

    def _inside(
        self, file: IO[bytes], format: Format, kind: FileKind, depth: int
    ) -> Iterator[FoundText | Unseen]:
        try:
            for part in format.read(file):
                if isinstance(part, Text):
                    its = kind._replace(genre=part.genre or kind.genre)
                    yield from self._windows(io.BytesIO(part.text), b"", its)
                elif isinstance(part, Member):
                    yield from self._member(part.stream, kind.of_member(part.name), depth + 1)
                else:
                    yield part
        except (UnpacksTooFar, MemoryError):
            yield Unseen("it unpacks to too much")
        except (ImportError, TooMuch):
            raise
        except Exception:  # Each library has its own errors for bytes that it cannot make sense of.
            yield Unseen("it is damaged")

    def _member(self, stream: IO[bytes], kind: FileKind, depth: int) -> Iterator[FoundText | Unseen]:
        head = self._read(stream, WINDOW)
        format = None if kind.dependency or kind.is_gits else format_of(head, kind.name)
        if format and not self._unpacks:
            raise TooMuch
        if format and depth >= DEEPEST:
            yield Unseen("it is packed too deep")
        elif format and format.streams:
            yield from self.inside(
                cast(IO[bytes], io.BufferedReader(_Joined(head, stream))), format, kind, depth
            )
        elif format:
            content = head + self._read(stream, LARGEST_PART)
            if stream.read(1):
                raise UnpacksTooFar
            yield from self._windows(io.BytesIO(content), b"", kind, starts_file=True)
            yield from self.inside(io.BytesIO(content), format, kind, depth)
        else:
            yield from self._windows(stream, head, kind, starts_file=True)

    def _windows(
        self, stream: IO[bytes], head: bytes, kind: FileKind, starts_file: bool = False
    ) -> Iterator[FoundText]:
        window = head + self._read(stream, HEAD - len(head))
        yield FoundText(window, kind, starts_file)
        while more := self._read(stream, WINDOW):
            window = window[-OVERLAP:] + more
            yield FoundText(window, kind)

    def _read(self, stream: IO[bytes], size: int) -> bytes:
        content = stream.read(size)
        self._left -= len(content)
        if self._left < 0:
            raise UnpacksTooFar
        return content


class _Joined(io.RawIOBase):
    """A stream, with the bytes that were already read from it put back."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)
