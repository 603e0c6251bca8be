"""A network of its own for the sandbox, on kernels whose Landlock cannot scope abstract sockets."""

import fcntl
import os
import re
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from pincerfs.host import linux, programs
from twin.errors import Problem

# A resolver on the host's loopback is out of reach, so the sandbox asks here and pasta passes it on.
RESOLVER = "10.0.2.3"
START_SECONDS = 10
_OWNING_USER_NAMESPACE = 0xB701


def resolver_settings() -> bytes:
    host = Path("/etc/resolv.conf")
    others = re.sub(rb"(?m)^\s*nameserver.*\n?", b"", host.read_bytes() if host.exists() else b"")
    return f"nameserver {RESOLVER}\n".encode() + others


def connect(program: str, pid: int, cleanup: ExitStack) -> None:
    """Join the network namespace of process `pid` to the host's network, until `cleanup` runs."""
    # bubblewrap fails if anybody else brings the loopback up first.
    _wait_until(lambda: "127.0.0.1" in Path(f"/proc/{pid}/net/fib_trie").read_text())
    with open(f"/proc/{pid}/ns/net") as network:
        owner = fcntl.ioctl(network, _OWNING_USER_NAMESPACE)
    cleanup.callback(os.close, owner)
    log = cleanup.enter_context(open(linux.memfd_create("log"), "w+"))  # noqa: SIM115
    ready = cleanup.enter_context(open(linux.memfd_create("pid"), "w+"))  # noqa: SIM115
    options = ["--foreground", "--quiet", "--config-net", "--no-map-gw", "--dns-forward", RESOLVER]
    # The host's loopback stays reachable, as with Landlock. No port of the sandbox is opened to the network.
    options += ["--tcp-ports", "none", "--udp-ports", "none", "--runas", f"{os.getuid()}:{os.getgid()}"]
    # pasta closes every descriptor but the standard three.
    options += ["--userns", "/proc/self/fd/0", "--pid", "/proc/self/fd/1", "--netns", f"/proc/{pid}/ns/net"]
    pasta = programs.start(
        [program, *options, "--no-netns-quit"], stdin=owner, stdout=ready, stderr=log, start_new_session=True
    )
    cleanup.callback(pasta.wait)
    cleanup.callback(pasta.kill)
    _wait_until(lambda: pasta.poll() is not None or os.fstat(ready.fileno()).st_size > 0)
    if pasta.returncode is not None:
        log.seek(0)
        cause = "; ".join(log.read().splitlines()[-2:])
        raise Problem(f"pasta cannot give the sandbox a network ({cause}); use Linux 6.12 or --no-network")


def _wait_until(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not done():
        if time.monotonic() > deadline:
            raise Problem("the sandbox's network did not come up; use Linux 6.12 or --no-network")
        time.sleep(0.002)
