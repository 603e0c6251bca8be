"""A git that dies at a refusal has changed some files, and neither its index nor HEAD. They are put back.

git holds `index.lock` while it changes the work tree. It renames the lock when it is done, and removes it as
it dies, which is before its caller can run anything else.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pincerfs.approval.refused import Refused
from pincerfs.gate import autorun
from pincerfs.git.branches.watch import BranchWatch
from pincerfs.git.callers import is_git
from pincerfs.held.real_files import RealFiles
from pincerfs.held.version import ABSENT, Version, version_at
from pincerfs.host import disk
from twin.modes import Mode
from twin.request import Request, Verdict

if TYPE_CHECKING:
    from pincerfs.gate.gate import Gate

MOST_AT_ONCE = 4
MOST_BYTES = 32 << 20
_BYTES_A_NAME = 256


@dataclass
class _Checkout:
    pid: int
    before: dict[str, Version] = field(default_factory=dict)
    size: int = 0


class RollBack:
    def __init__(self, gate: "Gate", branches: BranchWatch) -> None:
        self._gate = gate
        self._branches = branches
        self._running: dict[str, _Checkout] = {}
        """By the lock that each holds."""

    def creating(self, path: str, pid: int) -> None:
        if not path.endswith("/index.lock"):
            self._note(path, pid, lambda: ABSENT)
        elif is_git(pid):
            self.forget(path)
            if len(self._running) >= MOST_AT_ONCE:
                self.forget(next(iter(self._running)))
            self._running[path] = _Checkout(pid)

    def removing(self, path: str, pid: int) -> None:
        """Only for what the caller may read: putting it back does not bring back its origins."""
        self._note(path, pid, lambda: version_at(path, MOST_BYTES))

    def _note(self, path: str, pid: int, before: Callable[[], Version]) -> None:
        for lock, checkout in list(self._running.items()):
            if checkout.pid == pid and path not in checkout.before and "/.git/" not in path:
                status = disk.status_if_present(path)
                checkout.size += _BYTES_A_NAME + (status.st_size if status else 0)
                if checkout.size > MOST_BYTES:
                    self.forget(lock)
                else:
                    checkout.before[path] = before()

    def forget(self, lock: str) -> None:
        self._running.pop(lock, None)

    async def put_back(self, lock: str, pid: int) -> None:
        checkout, gate = self._running.pop(lock, None), self._gate
        if checkout is None or checkout.pid != pid:
            return
        # Not noted as the mount's own changes, so that watchers inside hear of them.
        files = RealFiles(gate, gate.journal.changed)
        paths = [path for path in sorted(checkout.before) if await self._may_change(path)]
        for path in reversed(paths):
            with suppress(OSError, Refused):
                if await self._is_gits(path):
                    await files.set(path, ABSENT, 0)
        for path in paths:
            with suppress(OSError):
                if not os.path.lexists(path):
                    await files.set(path, checkout.before[path], 0)
        gate.take_in_outside_changes()

    async def _is_gits(self, path: str) -> bool:
        """The user may have saved a file while git waited for an answer."""
        if self._gate.facts.own(disk.status_of(path)):
            return True
        # A file that the host runs does not become the task's by being checked out.
        now = version_at(path, autorun.LARGEST)
        is_known = await self._branches.hold(path, now.content, now.git_mode)
        return is_known and version_at(path, autorun.LARGEST) == now

    async def _may_change(self, path: str) -> bool:
        """The rules may have changed meanwhile."""
        decision = await self._gate.authorizer.decide(Request(Mode.WRITE, path))
        return decision.verdict is not Verdict.DENY and path not in self._gate.held.store.files
