"""The unit of scanning: a stretch of a real file."""

import os
from typing import NamedTuple

from pincerfs.host import disk
from twin.votes.content.effort import Effort
from twin.votes.content.file_kind import FileKind
from twin.votes.content.vote import ContentVote


class Stretch(NamedTuple):
    kinds: list[FileKind]
    start: int
    length: int
    file_size: int

    def objection(self, content: ContentVote, fd: int, effort: Effort) -> str:
        """`fd` is open for reading. The first stretch of an archive or a document stands for all of it."""
        data = os.pread(fd, self.length, self.start)
        if self.start or len(data) >= self.file_size:
            return content.objection(data, self.kinds, effort, starts_file=not self.start)
        with open(disk.by_descriptor(fd), "rb") as file:
            return content.objection(data, self.kinds, effort, rest=(file, self.file_size))
