"""Finding live mounts and talking to them. Kept free of heavy imports: quick commands load only this.

Each mount owns a folder `runtime_folder()/ID` with `mount.json` and the socket `control`.
"""

import json
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from mountctl.client.protocol import Call, GetStatus, Refresh, Result, encode
from pincerfs.host.sockets import socket_address
from pincerfs.host.xdg import runtime_folder
from twin.errors import Problem

REPLY_SECONDS = 60.0
CONTROL_SOCKET = "control"


class MountGone(Problem):
    """The mount's process has ended."""


class Connection:
    def __init__(self, folder: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self._unread = b""
        try:
            with socket_address(folder, CONTROL_SOCKET) as address:
                self.socket.connect(address)
        except (FileNotFoundError, ConnectionRefusedError):
            self.socket.close()
            raise MountGone(f"mount {folder.name} has ended") from None

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def fileno(self) -> int:
        return self.socket.fileno()

    def call(self, call: Call[Result]) -> Result:
        self._exchange(REPLY_SECONDS, encode(call))
        while b"\n" not in self._unread:
            self._exchange(REPLY_SECONDS)
        line, _, self._unread = self._unread.partition(b"\n")
        reply = json.loads(line)
        if "error" in reply:
            raise Problem(reply["error"])
        return cast(Result, reply["result"])

    def events(self, wait: bool = True) -> list[dict[str, Any]]:
        """After `watch`: the events that have arrived. With `wait`, reads once if there are none yet."""
        if wait and b"\n" not in self._unread:
            self._exchange(None)
        *lines, self._unread = self._unread.split(b"\n")
        return [json.loads(line) for line in lines]

    def _exchange(self, seconds: float | None, message: bytes = b"") -> None:
        self.socket.settimeout(seconds)
        try:
            if message:
                self.socket.sendall(message)
            received = self.socket.recv(1 << 16)
        except TimeoutError:
            raise Problem("the mount does not answer; see `mountctl status` for its process") from None
        except ConnectionError:
            received = b""
        if not received:
            raise MountGone("the mount has ended")
        self._unread += received


class LiveMount(NamedTuple):
    id: str
    pid: int
    workspace: str
    mountpoint: str
    private: bool
    """Made by `run` for one command, and ending with it."""

    @property
    def stopped(self) -> bool:
        """By SIGSTOP or a debugger. It would take a connection, and never answer."""
        with suppress(OSError), open(f"/proc/{self.pid}/stat", "rb") as status:
            return status.read().rpartition(b") ")[2][:1] in (b"T", b"t")
        return False

    def connect(self) -> Connection:
        if self.stopped:
            raise MountGone(f"mount {self.id} is stopped; continue it with: kill -CONT {self.pid}")
        return Connection(runtime_folder() / self.id)

    def call(self, call: Call[Result]) -> Result:
        with self.connect() as connection:
            return connection.call(call)


def read_mount(folder: Path) -> LiveMount:
    return LiveMount(**json.loads((folder / "mount.json").read_bytes()))


def live_mounts() -> list[LiveMount]:
    mounts = []
    for record in sorted(runtime_folder().glob("*/mount.json")):
        with suppress(MountGone, FileNotFoundError):
            mount = read_mount(record.parent)
            if not mount.stopped:
                Connection(record.parent).socket.close()
            mounts.append(mount)
    return mounts


def announce_change(source: str = "") -> None:
    """Tell every live mount that rules or learned state changed. Returns once each has applied it."""
    for mount in live_mounts():
        if mount.id != source:
            with suppress(MountGone):
                mount.call(Refresh())


def statuses(mounts: list[LiveMount]) -> list[dict[str, Any]]:
    """Asking also makes each mount write out the decisions that it still holds."""
    found = []
    for mount in mounts:
        with suppress(MountGone):
            found.append(mount.call(GetStatus()))
    return found
