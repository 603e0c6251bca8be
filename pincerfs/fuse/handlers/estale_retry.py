"""Keeps ESTALE from reaching a program when a file is replaced over and over.

After ESTALE the kernel looks the path up again and retries, but only once. So the lookup of that retry
holds the file that it found, and the repeated call uses it even if the name has moved on.
"""

import os
from time import monotonic
from typing import NamedTuple

from pincerfs.inodes.node import Node

_RETRY_SECONDS = 2


class _Retry(NamedTuple):
    call: str
    expires: float
    node: Node | None = None
    fd: int = -1
    path: bytes = b""


class StaleRetries:
    def __init__(self) -> None:
        self.retrying: dict[int, _Retry] = {}

    def expect_retry(self, pid: int, call: str) -> None:
        self.release(pid)
        self.retrying[pid] = _Retry(call, monotonic() + _RETRY_SECONDS)

    def suspect_retry(self, pid: int) -> None:
        """This walk may be a retry that began with no call of ours refused."""
        if pid not in self.retrying or self.retrying[pid].expires < monotonic():
            self.expect_retry(pid, "lookup")

    def pin(self, pid: int, node: Node, fd: int, path: bytes) -> None:
        retry = self.retrying[pid]
        self.release(pid)
        if monotonic() < retry.expires:
            self.retrying[pid] = retry._replace(node=node, fd=os.dup(fd), path=path)

    def is_retry(self, pid: int, call: str) -> bool:
        retry = self.retrying.get(pid)
        return retry is not None and retry.call == call and monotonic() < retry.expires

    def has_walked_anew(self, pid: int, call: str, node: Node) -> bool:
        """Is the caller on its one retry: of this call, or of any whose lookup led here?

        A path such as `.` needs no lookup.
        """
        retry = self.retrying.get(pid)
        return (
            retry is not None and (retry.call == call or retry.node is node) and monotonic() < retry.expires
        )

    def succeeded(self, pid: int, call: str) -> None:
        # A link is read in the middle of a walk, which may be the retry of a later call.
        done = call == "open" or (call != "readlink" and self.is_retry(pid, call))
        self.release(pid if done else -1)

    def held(self, pid: int, call: str, node: Node) -> tuple[int, bytes] | None:
        """If this call is the retry: the file that its lookup found, or one that is unlinked but open."""
        # Only for the call that began it: a later open must not get what an earlier `stat` found.
        if not self.is_retry(pid, call):
            return None
        retry = self.retrying[pid]
        if retry.node is node:
            return retry.fd, retry.path
        return next(((handle.fd, handle.path) for handle in node.handles), None)

    def release(self, pid: int) -> None:
        """Also lets go of retries that never came."""
        now = monotonic()
        for other in [other for other, retry in self.retrying.items() if other == pid or retry.expires < now]:
            if (fd := self.retrying.pop(other).fd) >= 0:
                os.close(fd)
