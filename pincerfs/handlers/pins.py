"""Keeps ESTALE from reaching a program when a file is replaced over and over.

After ESTALE the kernel looks the path up again and retries, but only once. So the lookup of that retry
holds the file that it found, and the call that follows uses it even if the name has moved on.
"""

import os
from time import monotonic
from typing import NamedTuple

from pincerfs.nodes import Node

_RETRY_SECONDS = 0.5


class _Retry(NamedTuple):
    expires: float
    node: Node | None = None
    fd: int = -1
    path: bytes = b""


class Pins:
    def __init__(self) -> None:
        self.retrying: dict[int, _Retry] = {}

    def expect_retry(self, pid: int) -> None:
        self.release(pid)
        self.retrying[pid] = _Retry(monotonic() + _RETRY_SECONDS)

    def pin(self, pid: int, node: Node, fd: int, path: bytes) -> None:
        expires = self.retrying[pid].expires
        self.release(pid)
        if monotonic() < expires:
            self.retrying[pid] = _Retry(expires, node, os.dup(fd), path)

    def held(self, pid: int, node: Node) -> tuple[int, bytes] | None:
        retry = self.retrying[pid]
        return (retry.fd, retry.path) if retry.node is node and monotonic() < retry.expires else None

    def release(self, pid: int) -> None:
        """Also lets go of retries that never came."""
        now = monotonic()
        for other in [other for other, retry in self.retrying.items() if other == pid or retry.expires < now]:
            if (fd := self.retrying.pop(other).fd) >= 0:
                os.close(fd)
