"""A network namespace with only a loopback, so that a real agent can reach nothing but the test."""

import os
import socket
import subprocess
import sys

_HOLDER = """
import socket, sys
line = socket.socket(fileno=0)
with socket.create_server(("127.0.0.1", 0)) as listener:
    socket.send_fds(line, [b"."], [listener.fileno()])
line.recv(1)
"""


class Island:
    """`listener` listens on its loopback, and a command runs there with `enter` in front of it."""

    def __init__(self):
        self._line, far_end = socket.socketpair()
        already = [name for _, name in socket.if_nameindex()] == ["lo"]
        # An ordinary user needs a user namespace for this, and then a mount namespace to mount in.
        as_root = ["--user", "--map-root-user"] if os.getuid() else []
        leave = [
            "unshare",
            "--net",
            *as_root,
            "sh",
            "-c",
            'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"',
            "-",
        ]
        with far_end:
            self._holder = subprocess.Popen(
                [*([] if already else leave), sys.executable, "-c", _HOLDER], stdin=far_end
            )
        [fd] = socket.recv_fds(self._line, 1, 1)[1]
        self.listener = socket.socket(fileno=fd)
        as_root = ["--user", "--preserve-credentials", "unshare", "--mount"] if as_root else []
        self.enter = [] if already else ["nsenter", f"--target={self._holder.pid}", "--net", *as_root]
        self.enter += ["env", "PINCERFS_NETWORK=gated"]

    def close(self):
        self.listener.close()
        self._line.close()
        self._holder.wait()
