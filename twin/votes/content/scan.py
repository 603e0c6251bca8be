"""One scan of some bytes, with a given effort."""

import io
import time
from collections.abc import Iterator
from typing import IO

from twin.votes.content.effort import LONGEST_WAIT, Effort, TooMuch
from twin.votes.content.extract.formats import format_of
from twin.votes.content.extract.unpacking import FoundText, Unpacking, plain_forms
from twin.votes.content.file_kind import FileKind
from twin.votes.content.secrets.binary_keys import is_binary_key
from twin.votes.content.secrets.detectors import describe
from twin.votes.content.secrets.filenames import kept_secret, named_like
from twin.votes.content.secrets.lone_values import lone_secret
from twin.votes.content.secrets.scanner import Scanner
from twin.votes.content.secrets.tables.columns import column_finding, columns_at, heading_lines


class ContentScan:
    """Raises `Unscanned` where it cannot finish."""

    def __init__(self, scanner: Scanner, effort: Effort) -> None:
        if effort.waits:
            scanner.warm()
        self._scanner = scanner
        self._effort = effort
        # A quick scan that is late is only tried again, and the wall clock is far cheaper to read.
        self._clock = time.thread_time if effort.unpacks else time.monotonic
        self._deadline = self._clock() + effort.seconds
        self._hits_left = effort.hits

    def of_stretch(self, content: bytes, kind: FileKind, starts_file: bool) -> str:
        """The bytes as they stand."""
        if starts_file and (what := self._as_a_whole(content, kind)):
            return f"it {what}"
        return next((f"it {what}" for what in self._findings(content, kind)), "")

    def of_inside(self, head: bytes, kind: FileKind, rest: tuple[IO[bytes], int] | None) -> str:
        """What the whole file holds, if its first bytes show a format that has to be read."""
        format = None if kind.dependency or kind.is_gits else format_of(head, kind.name)
        if not format:
            return ""
        file, size = rest or (io.BytesIO(head), len(head))
        self._parse(size)
        if not (format.light or self._effort.unpacks):
            raise TooMuch
        unseen = ""
        file.seek(0)
        for found in Unpacking(self._effort.unpacks).inside(file, format, kind):
            if not isinstance(found, FoundText):
                unseen = unseen or f"it could not be checked in full: {found.why}"
            elif reason := self.of_stretch(found.text, found.kind, found.starts_file):
                in_member = found.kind.path.startswith(kind.path + "/")
                return "a file in " + reason if in_member else reason
            self._seconds_left()
        return unseen

    def _as_a_whole(self, content: bytes, kind: FileKind) -> str:
        if named_like(kind):
            self._parse(len(content) * 4)
            if what := kept_secret(kind, content):
                return what
        if is_binary_key(content) and not kind.is_fixture:
            return "holds a private key"
        return lone_secret(kind, content)

    def _findings(self, content: bytes, kind: FileKind) -> Iterator[str]:
        if not content.lstrip(b"\0"):
            return  # A hole holds nothing, and a sparse file can have terabytes of it.
        for text in plain_forms(content):
            seconds = LONGEST_WAIT if self._effort.unpacks else self._seconds_left()
            seen = set()
            for hit in self._scanner.hits(text, b"\0" in content, seconds, self._effort.waits):
                # A word that fills a file stands in the same few surroundings again and again.
                if self._effort.unpacks:
                    if (surroundings := hash((hit.rule, *hit.surroundings))) in seen:
                        continue
                    seen.add(surroundings)
                self._hits_left -= 1
                self._seconds_left()
                if what := describe(hit, kind):
                    yield what
            yield from filter(None, self._columns(text, kind))

    def _columns(self, text: bytes, kind: FileKind) -> Iterator[str]:
        for start in heading_lines(text, kind):
            self._hits_left -= 1
            self._seconds_left()
            if columns := columns_at(text, start, kind):
                self._parse(len(text) - start)
                yield column_finding(columns, kind)

    def _parse(self, size: int) -> None:
        if size > self._effort.parses:
            raise TooMuch

    def _seconds_left(self) -> float:
        left = self._deadline - self._clock()
        if left <= 0 or self._hits_left < 0:
            raise TooMuch
        return left
