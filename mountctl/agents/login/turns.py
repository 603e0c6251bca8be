"""Lets one agent at a time refresh a login whose refresh token works only once.

Claude Code does that by making a lock folder beside its login, but each private home has a folder of its
own. So a run takes the user's real lock whenever its agent takes the private one, and the other way round.
That alone would let two agents pass in the same instant. While the token is about to expire, the run
therefore always holds the real lock or a lease on the private login, and takes one before it lets the other
go. An agent that opens a leased login waits until the run has the real lock and has put in the newest token.
"""

import fcntl
import os
import stat
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from mountctl.agents import settings_files
from mountctl.agents.home_sync import AgentHome
from pincerfs.host import disk

# Claude refreshes five minutes ahead.
DUE_SECONDS = 6 * 60
# How long a turn lasts for an agent that only reads its login.
GRACE_SECONDS = 0.3
# The kernel breaks a lease after 45 s. No agent keeps the user's lock for longer either.
LONGEST_TURN = 30
_MIRROR = 0o500


class RefreshTurns:
    def __init__(self, agent_home: AgentHome, lock: str, expiry: str, wake_on: Callable[[int], None]) -> None:
        self._home, self._expiry, self._wake_on = agent_home, expiry, wake_on
        self._name = agent_home.logins[0]
        self._own_login = f"{agent_home.home.folder}/{self._name}"
        self._real_lock, self._own_lock = agent_home.outside(lock), f"{agent_home.home.folder}/{lock}"
        self._since = 0.0
        """When this run took the real lock, if it has it."""
        self._overstayed = False
        self._lease: int | None = None
        # Of the runs that share a private home, one acts for all. Two would wait for each other.
        self._office = os.open(os.path.dirname(agent_home.home.folder), os.O_RDONLY)

    @property
    def busy(self) -> bool:
        return bool(self._since)

    def leased(self) -> Mapping[str, int]:
        """The login, if it is under a lease. To open it again would break that."""
        status = disk.status_if_present(self._own_login)
        if self._lease is not None and status and os.path.samestat(status, os.fstat(self._lease)):
            return {self._name: self._lease}
        return {}

    def step(self, share: Callable[[Mapping[str, int]], None]) -> None:
        """Call on waking. A lock is let go only if it was free before `share` passed the tokens on."""
        if not self._take_office():
            return share({})
        is_awaited = self._lease is not None and fcntl.fcntl(self._lease, fcntl.F_GETLEASE) != fcntl.F_WRLCK
        if is_awaited:
            deadline = time.monotonic() + LONGEST_TURN
            while not self._take() and time.monotonic() < deadline:
                time.sleep(0.01)
        agent_had_lock, others_had_lock = self._agent_has_lock(), self._others_have_lock()
        share(self.leased())

        held = time.monotonic() - self._since if self._since else 0
        self._overstayed = agent_had_lock and (self._overstayed or held > LONGEST_TURN)
        is_due = self._is_due()
        if is_awaited or not is_due or not self.leased():
            self._end_lease()
        if agent_had_lock and not self._overstayed and self._take():
            os.utime(self._real_lock)
        elif not is_due:
            self._give_back()
        elif not self._since or held > GRACE_SECONDS:
            # The agent may have taken its lock, and read the token, just before the lease began.
            is_idle = self._start_lease() and not self._agent_has_lock()
            if is_idle or held > LONGEST_TURN:
                self._give_back()
        self._mirror(others_had_lock and not self._since)
        if not self._since and self._lease is None:
            fcntl.flock(self._office, fcntl.LOCK_UN)

    def close(self) -> None:
        self._end_lease()
        self._give_back()
        if self._take_office():
            self._mirror(False)
        os.close(self._office)

    def _take_office(self) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(self._office, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def _agent_has_lock(self) -> bool:
        return self._mode_of_own_lock() not in (None, _MIRROR)

    def _mode_of_own_lock(self) -> int | None:
        status = disk.status_if_present(self._own_lock)
        return stat.S_IMODE(status.st_mode) if status else None

    def _others_have_lock(self) -> bool:
        with suppress(OSError):
            return not self._since and time.time() - os.stat(self._real_lock).st_mtime < LONGEST_TURN
        return False

    def _start_lease(self) -> bool:
        """False while the agent has the login open."""
        if self._lease is None:
            try:
                self._lease = disk.open_path(self._own_login, os.O_RDWR | os.O_NONBLOCK)
                self._wake_on(self._lease)
                fcntl.fcntl(self._lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            except OSError as error:
                self._end_lease()
                # With no login, or on a filesystem with no leases, the locks alone have to do.
                return not isinstance(error, BlockingIOError)
        return True

    def _end_lease(self) -> None:
        if self._lease is not None:
            os.close(self._lease)
            self._lease = None

    def _is_due(self) -> bool:
        login = settings_files.parse(self._name, self._home.last_carried(self._name))
        value = settings_files.at(login, self._expiry)
        return isinstance(value, int | float) and value / 1000 < time.time() + DUE_SECONDS

    def _take(self) -> bool:
        if not self._since and not self._others_have_lock():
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
        """Only a mirror is ever removed: the agent may make its own lock at any moment."""
        with suppress(OSError), disk.parent_of(self._own_lock) as (folder, name):
            mode = self._mode_of_own_lock()
            if mode is None and locked:
                os.mkdir(name, _MIRROR, dir_fd=folder)
            elif mode == _MIRROR and locked:
                # A lock that nobody touches counts as abandoned.
                os.utime(name, dir_fd=folder, follow_symlinks=False)
            elif mode == _MIRROR:
                os.rmdir(name, dir_fd=folder)
