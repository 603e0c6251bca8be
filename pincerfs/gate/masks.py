"""Serves a settings file with its secrets replaced, when nobody answers the question about the real one."""

import os
from collections.abc import Awaitable, Callable

import trio

from pincerfs.approval.authorizer import Authorizer
from pincerfs.approval.questions import Outcome
from pincerfs.gate.requests import Git
from pincerfs.git.callers import is_git
from pincerfs.held.merging.git_settings import is_git_configuration
from pincerfs.held.store import HeldStore
from pincerfs.inodes.backing import Backing
from pincerfs.inodes.node import Handle
from twin.modes import Mode
from twin.request import Decision, Request
from twin.votes.content.settings.formats import LARGEST, is_settings_file
from twin.votes.content.vote import ContentVote

Rehearse = Callable[[str, Mode], Awaitable[tuple[Request, Decision]]]


class MaskedCopy(Backing):
    """Stands behind one open, never behind the name: the next open is judged afresh."""

    gated = False

    def __init__(self, content: bytes) -> None:
        self._content = content

    def status(self, fd: int) -> os.stat_result:
        real = os.fstat(fd)
        extra = ("st_atime_ns", "st_mtime_ns", "st_ctime_ns", "st_blocks", "st_rdev")
        fields = (*real[:6], len(self._content), *real[7:])
        return os.stat_result(fields, {name: getattr(real, name) for name in extra})

    async def read(self, handle: Handle, offset: int, size: int) -> bytes:
        handle.node.cached = 0  # A mapping puts these bytes in the pages that other opens share.
        return self._content[offset : offset + size]


class Masks:
    def __init__(self, authorizer: Authorizer, content: ContentVote, store: HeldStore, git: Git) -> None:
        self._authorizer = authorizer
        self._content = content
        self._store = store
        self._git = git

    async def serve(self, handle: Handle, request: Request, decision: Decision, outcome: Outcome) -> bool:
        """Put a masked copy behind an open that would be refused, if it may have one."""
        places = (request.path, *request.origins)
        configures_git = is_git_configuration(request.path) and not request.origins
        if not (
            outcome.unanswered
            and os.fsencode(request.path) == handle.path  # Not one of git's objects that holds the file.
            and decision.only_content
            and not handle.flags & (os.O_ACCMODE | os.O_TRUNC)
            and (configures_git or all(map(is_settings_file, places)))
            and os.fstat(handle.fd).st_size <= LARGEST
        ):
            return False
        # git would record the copy as the file.
        could_record = not configures_git and is_git(handle.pid)
        if could_record or any(map((await self._git.tracking()).tracked, places)):
            return False
        real = os.pread(handle.fd, LARGEST, 0)
        masked = await trio.to_thread.run_sync(self._content.masked, request.path, real, configures_git)
        if masked is None:
            return False
        self._store.note_masked(request.path)
        self._authorizer.note_masked(request, outcome)
        handle.backing = MaskedCopy(masked)
        return True

    async def before_move(self, leaving: Request, new: str, pid: int, rehearse: Rehearse) -> None:
        """A masked copy could be read at the new name and put at the old. So the real file stays there."""
        old = leaving.path
        if leaving.own or leaving.kind != "file" or not (is_settings_file(old) and is_settings_file(new)):
            return
        if not (is_git(pid) or (await self._git.tracking()).tracked(old)):
            _, decision = await rehearse(old, Mode.READ)
            if decision.only_content:
                self._store.note_masked(old)
