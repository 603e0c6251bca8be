"""Finding live mounts and talking to them. Kept free of heavy imports: quick commands load only this.

Each mount owns a folder `runtime_folder()/ID` with `mount.json` and the socket `control`. A message is
one line of JSON with a `verb`. Each line back is a `result`, an `error` or an `event`.
"""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pincerfs.host.xdg import runtime_folder
from twin.errors import Problem

REPLY_SECONDS = 60.0


class MountGone(Problem):
    """The mount's process has ended."""


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """A name for the folder's socket that fits in `sun_path`, however deep the folder lies."""
    fd = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{fd}/control"
    finally:
        os.close(fd)


class Connection:
    def __init__(self, folder: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self._unread = b""
        try:
            with socket_address(folder) as address:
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

    def call(self, verb: str, **arguments: Any) -> Any:
        self._exchange(REPLY_SECONDS, json.dumps({"verb": verb, **arguments}).encode() + b"\n")
        while b"\n" not in self._unread:
            self._exchange(REPLY_SECONDS)
        line, _, self._unread = self._unread.partition(b"\n")
        reply = json.loads(line)
        if "error" in reply:
            raise Problem(reply["error"])
        return reply["result"]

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

    def connect(self) -> Connection:
        return Connection(runtime_folder() / self.id)

    def call(self, verb: str, **arguments: Any) -> Any:
        with self.connect() as connection:
            return connection.call(verb, **arguments)


def read_mount(folder: Path) -> LiveMount:
    return LiveMount(**json.loads((folder / "mount.json").read_bytes()))


def live_mounts() -> list[LiveMount]:
    mounts = []
    for record in sorted(runtime_folder().glob("*/mount.json")):
        with suppress(MountGone, FileNotFoundError), Connection(record.parent):
            mounts.append(read_mount(record.parent))
    return mounts


def announce_change(source: str = "") -> None:
    """Tell every live mount that rules or learned state changed. Returns once each has applied it."""
    for mount in live_mounts():
        if mount.id != source:
            with suppress(MountGone):
                mount.call("refresh")
