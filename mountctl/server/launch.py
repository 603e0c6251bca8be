"""Starting and ending mount processes. Light to import, so that `run` can fork one before all else."""

import gc
import json
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from mountctl.client.connection import REPLY_SECONDS, LiveMount, MountGone, live_mounts
from mountctl.client.protocol import Stop
from mountctl.server.options import MountOptions
from pincerfs.host.mounts import pincerfs_mountpoints
from twin.errors import Problem


class Launch:
    """The parent's end of a line to the mount process, which closes its own once it has unmounted."""

    def __init__(self, line: socket.socket) -> None:
        line.settimeout(REPLY_SECONDS)
        self._line = line

    def wait(self) -> LiveMount:
        with self._line.makefile("rb") as lines:
            report = json.loads(lines.readline() or "{}")
        if "mount" not in report:
            raise Problem(report.get("error", "the mount process ended at its start; run `mountctl doctor`"))
        return LiveMount(*report["mount"])

    def stop(self) -> None:
        with self._line, suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
            while self._line.recv(4096):
                pass
        clear_dead_mounts()


def launch(
    workspace: str,
    mountpoint: str | None,
    *,
    task: str = "",
    ask: str = "auto",
    ask_timeout: float | None = None,
) -> Launch:
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        _be_mount_process(MountOptions(workspace, mountpoint, task, ask, ask_timeout), theirs)
    theirs.close()
    return Launch(ours)


def _be_mount_process(plan: MountOptions, line: socket.socket) -> NoReturn:
    def report(**news: object) -> None:
        with suppress(OSError):
            line.sendall(json.dumps(news).encode() + b"\n")

    try:
        _leave_terminal(line.fileno())
        gc.disable()  # Until it serves: importing makes no garbage, and collecting would take a tenth of it.
        from mountctl.server.main import log_to_file, serve

        log_to_file()
        serve(plan, lambda mount: report(mount=mount), line if plan.mountpoint is None else None)
    except BaseException as error:
        from pincerfs.console.errors import cause_of

        report(error=cause_of(error))
    finally:
        # Said before the exit, which waits for the kernel to take down every watch.
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)
        os._exit(0)


def _leave_terminal(keep: int) -> None:
    """Out of reach of Ctrl-C, and holding no pipe that the parent's reader waits on."""
    os.setsid()
    os.chdir("/")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in {0, 1, 2} - {keep}:
        os.dup2(nowhere, fd)
    for fd in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, keep}:
        # Not closed: an object that came through the fork may close that number later.
        if fd != nowhere:
            os.dup2(nowhere, fd, inheritable=False)


def serve_here(
    workspace: str,
    mountpoint: str,
    *,
    task: str = "",
    ask: str = "auto",
    ask_timeout: float | None = None,
    on_ready: Callable[[LiveMount], None],
) -> None:
    from mountctl.server.main import serve

    serve(MountOptions(workspace, mountpoint, task, ask, ask_timeout), on_ready, None)


def unmount(mountpoint: str) -> None:
    from pincerfs.fuse import mounting

    live = [mount for mount in live_mounts() if mount.mountpoint == mountpoint]
    if not live and mountpoint not in pincerfs_mountpoints():
        raise Problem(f"no pincerfs is mounted at {mountpoint}; `mountctl status` lists the live mounts")
    for mount in live:
        with suppress(MountGone), mount.connect() as connection:
            connection.call(Stop())
            while True:
                connection.events()
    if mountpoint in pincerfs_mountpoints():
        mounting.detach(mountpoint)
    clear_dead_mounts()


def clear_dead_mounts() -> None:
    from mountctl.server.registry import clear_dead

    clear_dead()
