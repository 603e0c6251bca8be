"""The content vote. It keeps no state about requests, so nothing it sees can reach the other votes."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from twin.modes import Mode, Stance
from twin.paths import relative
from twin.request import Request, Vote
from twin.votes.content.autorun import table
from twin.votes.content.extract.formats import texts_in
from twin.votes.content.file_kind import FileKind, file_kind_of
from twin.votes.content.secrets.detectors import describe
from twin.votes.content.secrets.filenames import kept_secret
from twin.votes.content.secrets.redaction import redact
from twin.votes.content.secrets.scanner import Scanner, Unscanned
from twin.votes.content.settings.masking import masked_copy

NO_OBJECTION = Vote(Stance.ALLOW, "no objection")


class ContentVote:
    """Safe to share between threads. A reason names the kind of thing found, and never quotes it."""

    def __init__(self, cache: Path | None = None) -> None:
        self._scanner = Scanner(cache)

    @cached_property
    def edition(self) -> int:
        """Changes when this package or the scanner is replaced, so that kept verdicts can be dropped."""
        scanner = find_spec("kingfisher_sdk")
        files = [*Path(__file__).parent.rglob("*.py"), Path((scanner and scanner.origin) or __file__)]
        return hash(tuple(sorted(file.stat().st_mtime_ns for file in files))) % 2**31

    def warm(self) -> None:
        """Load the scanner now, so that the first read need not. Other threads run meanwhile."""
        self._scanner.warm()

    def vote(self, request: Request, workspace: str) -> Vote:
        objection = request.objection
        if not objection and request.mode is Mode.READ:
            try:
                objection = self.objection_to_reading(request, workspace)
            except Unscanned as failure:
                objection = f"it could not be checked for secrets: {failure}"
        elif not objection and request.mode is Mode.WRITE and request.content:
            objection = table.objection_to_writing(request, workspace)
        return Vote(Stance.UNSURE, objection) if objection else NO_OBJECTION

    def objection_to_reading(self, request: Request, workspace: str, tracked: bool = False) -> str:
        """Empty if there is none. Raises `Unscanned`, which a caller must not take for an answer.

        `tracked` says that git holds these very bytes at this path.
        """
        if request.kind != "file" or not request.content:
            return ""
        # The name that a task gave its own file says nothing about the user's secrets.
        places = request.origins if request.own else (request.path, *request.origins)
        contexts = [file_kind_of(relative(place, workspace), tracked) for place in places]
        return next(self._objections(request.content, contexts or [file_kind_of("")], request.offset), "")

    def _objections(self, content: bytes, contexts: list[FileKind], offset: int) -> Iterator[str]:
        for context in contexts:
            if not offset and (what := kept_secret(context, content)):
                yield f"it {what}"
            for text, inner in texts_in(content, context):
                if inner.path != context.path and (what := kept_secret(inner, text)):
                    yield f"a file in it {what}"
                for hit in self._scanner.hits(text, binary=b"\0" in content):
                    if what := describe(hit, inner):
                        yield f"it {what}"

    def masked(self, path: str, content: bytes) -> bytes | None:
        """The masked copy of a settings file. None if there is none that is safe to serve."""
        copy = masked_copy(path, content)
        # Keys stay as they are, and a key can be a token.
        with suppress(Unscanned):
            if copy and not any(describe(hit, file_kind_of("")) for hit in self._scanner.hits(copy)):
                return copy
        return None

    def redact(self, text: str) -> str:
        return redact(text)
