"""Lets one agent at a time refresh a login whose refresh token works only once.

Claude Code does that by making a lock folder beside its login, but each private home has a folder of its
own. So a run takes the user's real lock whenever its agent takes the private one, and the other way round.
That alone would let two agents pass in the same instant. While the token is about to expire, the run
therefore holds a lease on the private login: an agent that opens it waits until the run has the real lock
and has put in the newest token.
"""

import fcntl
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress

from mountctl.agents import settings_files
from mountctl.agents.home_sync import AgentHome
from pincerfs.host import disk

# Claude refreshes five minutes ahead.
DUE_SECONDS = 6 * 60
# An agent that finds its token due takes its lock at once.
GRACE_SECONDS = 0.3
# The kernel breaks a lease after 45 s. No agent keeps the user's lock for longer either.
LONGEST_TURN = 30
_MIRROR = 0o500


class RefreshTurns:
    def __init__(self, agent_home: AgentHome, lock: str, expiry: str, wake_on: Callable[[int], None]) -> None:
        self._home, self._expiry, self._wake_on = agent_home, expiry, wake_on
        self._name = agent_home.logins[0]
        self._real_lock, self._own_lock = agent_home.outside(lock), f"{agent_home.home.folder}/{lock}"
        self._since = 0.0
        """When this run took the real lock, if it has it."""
        self._overstayed = False
        self._lease: int | None = None
        # Runs that share a private home must not break each other's leases.
        self._lessee = os.open(os.path.dirname(agent_home.home.folder), os.O_RDONLY)

    @property
    def busy(self) -> bool:
        return bool(self._since)

    def before_sharing(self) -> None:
        """Call on waking, before the login is looked at."""
        if self._lease is not None and fcntl.fcntl(self._lease, fcntl.F_GETLEASE) == fcntl.F_RDLCK:
            deadline = time.monotonic() + LONGEST_TURN
            while not self._take() and time.monotonic() < deadline:
                time.sleep(0.01)
            self._mirror(False)
            if self._is_leased_file():
                self._home.share_login(opened={self._name: self._lease})
            self.end_lease()
        elif self._lease is not None and fcntl.fcntl(self._lease, fcntl.F_GETLEASE) == fcntl.F_UNLCK:
            self.end_lease()

    def agent_has_lock(self) -> bool:
        status = disk.status_if_present(self._own_lock)
        return status is not None and stat.S_IMODE(status.st_mode) != _MIRROR

    def others_have_lock(self) -> bool:
        with suppress(OSError):
            return not self._since and time.time() - os.stat(self._real_lock).st_mtime < LONGEST_TURN
        return False

    def after_sharing(self, agent_had_lock: bool, others_had_lock: bool) -> None:
        """A lock is let go only if it was free before the tokens were passed on."""
        held = time.monotonic() - self._since if self._since else 0
        self._overstayed = agent_had_lock and (self._overstayed or held > LONGEST_TURN)
        if agent_had_lock and not self._overstayed:
            if self._take():
                os.utime(self._real_lock)
        elif held > GRACE_SECONDS or (held and not self._is_due()):
            self._give_back()
        self._mirror(others_had_lock and not self._since)
        if self._since or not self._is_due():
            self.end_lease()
        elif self._lease is None:
            self._start_lease()

    def close(self) -> None:
        self.end_lease()
        self._give_back()
        self._mirror(False)
        os.close(self._lessee)

    def end_lease(self) -> None:
        if self._lease is not None:
            os.close(self._lease)
            self._lease = None
            fcntl.flock(self._lessee, fcntl.LOCK_UN)

    def _start_lease(self) -> None:
        try:
            fcntl.flock(self._lessee, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._lease = disk.open_path(f"{self._home.home.folder}/{self._name}", os.O_RDWR | os.O_NONBLOCK)
            self._wake_on(self._lease)
            fcntl.fcntl(self._lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError:
            self.end_lease()  # The agent has it open, or this filesystem has no leases.

    def _is_leased_file(self) -> bool:
        status = disk.status_if_present(f"{self._home.home.folder}/{self._name}")
        return bool(status and self._lease is not None and os.path.samestat(status, os.fstat(self._lease)))

    def _is_due(self) -> bool:
        login = settings_files.parse(self._name, self._home.last_carried(self._name))
        value = settings_files.at(login, self._expiry)
        return isinstance(value, int | float) and value / 1000 < time.time() + DUE_SECONDS

    def _take(self) -> bool:
        if not self._since and not self.others_have_lock():
            with suppress(OSError):
                if time.time() - os.stat(self._real_lock).st_mtime > LONGEST_TURN:
                    os.rmdir(self._real_lock)  # Its holder was killed.
            with suppress(FileExistsError):
                os.mkdir(self._real_lock)
                self._since = time.monotonic()
        return bool(self._since)

    def _give_back(self) -> None:
        if self._since:
            self._since = 0.0
            with suppress(OSError):
                os.rmdir(self._real_lock)

    def _mirror(self, locked: bool) -> None:
        with suppress(OSError), disk.parent_of(self._own_lock) as (folder, name):
            if self.agent_has_lock():
                return
            if not locked:
                return os.rmdir(name, dir_fd=folder)
            with suppress(FileExistsError):
                os.mkdir(name, _MIRROR, dir_fd=folder)
            # A lock that nobody touches counts as abandoned.
            os.utime(name, dir_fd=folder, follow_symlinks=False)
