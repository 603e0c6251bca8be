"""Which files the agent could not read without the user's leave."""

import os
import stat
from typing import TYPE_CHECKING, NamedTuple

from pincerfs.host import disk
from twin.modes import Mode
from twin.request import Decision, Request, Verdict

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate


class Closed(NamedTuple):
    """The request to read a file, and a decision on it that is a refusal or a question."""

    request: Request
    decision: Decision


class ClosedFiles:
    def __init__(self, gate: "Gate") -> None:
        self._gate = gate
        self._epoch = 0
        self._known: dict[str, tuple[tuple[int, int], Closed | None]] = {}

    async def judge(self, path: str) -> Closed | None:
        """None also if nothing is there to read."""
        if self._epoch != self._gate.authorizer.epoch:
            self._epoch, self._known = self._gate.authorizer.epoch, {}
        known, status = self._known, disk.status_if_present(path)
        if status and stat.S_ISDIR(status.st_mode):
            # git takes a repository inside its own as a whole, for which it must read the HEAD.
            return await self.judge(f"{path.rstrip('/')}/.git/HEAD")
        if status is None or not stat.S_ISREG(status.st_mode) or not os.access(path, os.R_OK):
            return None
        state = status.st_ino, disk.stamp(status)
        if path not in known or known[path][0] != state:
            try:
                found = Closed(*await self._gate.rehearse(path, Mode.READ))
            except FileNotFoundError:
                return None
            known[path] = state, None if found.decision.verdict is Verdict.ALLOW else found
        return known[path][1]
