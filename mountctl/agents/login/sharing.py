"""Passes tokens both ways for as long as the agent runs: others may need a new one at any time."""

import fcntl
import os
import signal
import struct
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from mountctl.agents.home_sync import AgentHome
from mountctl.agents.login import files
from mountctl.agents.login.turns import GRACE_SECONDS, RefreshTurns
from pincerfs.console.errors import cause_of
from pincerfs.host import disk

IDLE_SECONDS = 1.0
# Both a lease and a folder's notices come as a signal. This one does nothing where it is not awaited.
WAKE = signal.SIGURG
_CHANGES = fcntl.DN_CREATE | fcntl.DN_DELETE | fcntl.DN_RENAME | fcntl.DN_MODIFY | fcntl.DN_MULTISHOT
_F_SETOWN_EX, _F_OWNER_TID = 15, 0


class LoginSharer(threading.Thread):
    """A context manager. What went wrong is added to `notes`."""

    def __init__(self, agent_home: AgentHome, notes: list[str]) -> None:
        super().__init__(daemon=True)
        self._home, self._notes = agent_home, notes
        self._paths = [
            path
            for name in agent_home.logins
            for path in (
                os.path.realpath(agent_home.outside(name)),
                f"{agent_home.home.folder}/{files.name_inside(name)}",
            )
        ]
        self._stamps: object = None
        self._ready, self._ended = threading.Event(), threading.Event()

    def __enter__(self) -> None:
        self.start()
        self._ready.wait()

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        with suppress(ProcessLookupError):
            signal.pthread_kill(self.ident or 0, WAKE)
        self.join()
        if self._home.refused_tokens:
            self._notes.append("the agent wrote a login that is not one, so yours is kept as it was")

    def run(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [WAKE])
        with ExitStack() as cleanup:
            cleanup.callback(self._ready.set)
            for folder in set(map(os.path.dirname, self._paths)):
                with suppress(OSError):
                    cleanup.callback(os.close, fd := disk.open_path(folder, os.O_RDONLY | os.O_DIRECTORY))
                    _wake_on(fd)
                    fcntl.fcntl(fd, fcntl.F_NOTIFY, _CHANGES)
            turns = None
            if (refresh := self._home.refresh) and os.path.exists(self._paths[0]):
                turns = RefreshTurns(self._home, refresh["lock"], refresh["expiry"], _wake_on)
                cleanup.callback(turns.close)
            while not self._ended.is_set():
                # The last try, below, reports what is still wrong by then.
                with suppress(OSError):
                    if turns:
                        turns.step(self._share)
                    else:
                        self._share({})
                self._ready.set()
                signal.sigtimedwait([WAKE], GRACE_SECONDS / 3 if turns and turns.busy else IDLE_SECONDS)
            try:
                self._home.share_login(opened=turns.leased() if turns else {})
            except OSError as error:
                self._notes.append(
                    f"cannot pass the login on ({cause_of(error)}); you may have to log in again"
                )

    def _share(self, leased: Mapping[str, int]) -> None:
        if (stamps := list(map(files.stamp, self._paths))) != self._stamps:
            # A turn must end even so.
            with suppress(OSError):
                self._home.share_login(opened=leased)
                self._stamps = stamps


def _wake_on(fd: int) -> None:
    fcntl.fcntl(fd, _F_SETOWN_EX, struct.pack("ii", _F_OWNER_TID, threading.get_native_id()))
    fcntl.fcntl(fd, fcntl.F_SETSIG, WAKE)
