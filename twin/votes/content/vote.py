"""The content vote. It keeps no state about requests, so nothing it sees can reach the other votes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from twin.modes import Mode, Stance
from twin.paths import relative
from twin.request import Request, Vote
from twin.votes.content.autorun import table
from twin.votes.content.dependencies import Dependencies
from twin.votes.content.effort import FULL, Effort, Unscanned
from twin.votes.content.file_kind import FileKind, file_kind_of
from twin.votes.content.scan import ContentScan
from twin.votes.content.secrets.by_look import redact
from twin.votes.content.secrets.scanner import Scanner
from twin.votes.content.settings.git_masking import masked_configuration
from twin.votes.content.settings.masking import masked_copy

NO_OBJECTION = Vote(Stance.ALLOW, "no objection")


def unchecked(failure: object) -> str:
    return f"it could not be checked for secrets: {failure}"


class ContentVote:
    """Safe to share between threads. A reason names the kind of thing found, and never quotes it."""

    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache
        self.dependencies = Dependencies()
        self._scanner = Scanner(cache)

    @cached_property
    def edition(self) -> int:
        """Changes when this package, the scanner or a reader is replaced, so that no old verdict is used."""
        libraries = (find_spec(name) for name in ("kingfisher_sdk", "pypdfium2", "xlrd", "zipfile"))
        files = [
            *Path(__file__).parent.rglob("*.py"),
            *(Path(each.origin) for each in libraries if each and each.origin),
        ]
        return (
            hash(tuple(sorted((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))))
            % 2**31
        )

    def warm(self) -> None:
        """Load the scanner now, so that the first read need not. Other threads run meanwhile."""
        self._scanner.warm()

    def vote(self, request: Request, workspace: str) -> Vote:
        objection = request.objection
        if objection or not request.content:
            pass
        elif request.mode is Mode.WRITE:
            objection = table.objection_to_writing(request, workspace, self.dependencies)
        elif request.mode is Mode.READ and not request.scanned:
            try:
                objection = self.objection_to_reading(request, workspace)
            except Unscanned as failure:
                objection = unchecked(failure)
        return Vote(Stance.UNSURE, objection) if objection else NO_OBJECTION

    def kinds_at(self, places: Sequence[str], workspace: str, tracked: bool = False) -> list[FileKind]:
        hold = self.dependencies.hold
        return [file_kind_of(relative(place, workspace), tracked, hold(place, workspace)) for place in places]

    def objection_to_reading(self, request: Request, workspace: str, tracked: bool = False) -> str:
        """Empty if there is none. Raises `Unscanned`, which a caller must not take for an answer.

        `tracked` says that git holds these very bytes at this path.
        """
        if request.kind != "file" or not request.content:
            return ""
        # The name that a task gave its own file says nothing about the user's secrets.
        places = request.origins if request.own else (request.path, *request.origins)
        kinds = self.kinds_at(places, workspace, tracked) or [file_kind_of("")]
        return self.objection(request.content, kinds, starts_file=not request.offset)

    def objection(
        self,
        content: bytes,
        kinds: Sequence[FileKind],
        effort: Effort = FULL,
        starts_file: bool = True,
        rest: tuple[IO[bytes], int] | None = None,
    ) -> str:
        """To a stretch of a file, as at each of its places. `rest` is a longer file, with its size."""
        scan = ContentScan(self._scanner, effort)
        for kind in kinds:
            if reason := scan.of_stretch(content, kind, starts_file):
                return reason
            if starts_file and (reason := scan.of_inside(content, kind, rest)):
                return reason
        return ""

    def masked(self, path: str, content: bytes, configures_git: bool = False) -> bytes | None:
        """The masked copy of a settings file. None if there is none that is safe to serve."""
        copy = masked_configuration(content) if configures_git else masked_copy(path, content)
        # Keys stay as they are, and a key can be a token.
        with suppress(Unscanned):
            if copy and not self.objection(copy, [file_kind_of("")], starts_file=False):
                return copy
        return None

    def redact(self, text: str) -> str:
        return redact(text)
