"""The life of a mount process."""

import errno
import gc
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import trio

from mountctl.client.connection import LiveMount
from mountctl.server import registry
from mountctl.server.mount import Mount
from mountctl.server.options import MountOptions
from mountctl.server.user_api import ControlSocket
from pincerfs.config.settings import load_settings
from pincerfs.fuse import mounting
from pincerfs.fuse.fast_loop import serve_requests
from pincerfs.host import programs
from pincerfs.host.mounts import pincerfs_mountpoints
from pincerfs.host.xdg import private_folders, state_folder
from pincerfs.workspaces.registry import remember
from twin.errors import Problem
from twin.paths import within
from twin.store.connection import Store


def log_to_file() -> None:
    """A mount in the background has no standard error. The file appears only if something goes wrong."""
    errors = logging.FileHandler(state_folder() / "errors.log", delay=True, errors="backslashreplace")
    # The kernel forgets the requests that are under way at an unmount. A late reply to one is no fault.
    forgotten = f"fuse_reply_* failed with {os.strerror(errno.ENOENT)}"
    errors.addFilter(lambda record: not record.getMessage().endswith(forgotten))
    logging.basicConfig(handlers=[errors], format="%(asctime)s %(process)d %(message)s")


def serve(plan: MountOptions, on_ready: Callable[[LiveMount], None], parent: socket.socket | None) -> None:
    """Returns once unmounted: on request, by a signal, from outside, or when `parent` hangs up."""
    programs.distrust(plan.workspace)
    settings = load_settings()
    mounting.check_fuse()
    registry.clear_dead()
    _check_places(plan)
    remember([plan.workspace])
    # Every file that is open in the mount is open here too.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with closing(Store(state_folder())) as store, registry.claimed_folder() as folder, ExitStack() as undo:
        mountpoint = plan.mountpoint or str(folder / registry.PRIVATE_MOUNTPOINT)
        if plan.mountpoint is None:
            os.mkdir(mountpoint)
        mount = LiveMount(folder.name, os.getpid(), plan.workspace, mountpoint, plan.mountpoint is None)
        with store.explained():
            session = Mount(mount, plan, store, settings)
        control = ControlSocket(folder, session)
        undo.callback(control.close)
        registry.publish(folder, mount)
        undo.callback(session.close)
        mounting.mount(session.filesystem, mountpoint)
        undo.callback(mounting.unmount)
        trio.run(_serve, session, control, partial(on_ready, mount), parent)


def _check_places(plan: MountOptions) -> None:
    workspace, mountpoint = plan.workspace, plan.mountpoint
    if not os.path.isdir(workspace):
        raise Problem(f"the workspace {workspace} is not a directory; name one that exists")
    if any(within(workspace, str(folder)) for folder in private_folders()):
        raise Problem(f"{workspace} holds pincerfs's own files, which are never served; choose another")
    if mountpoint is None:
        return
    mounting.clear_if_dead(mountpoint)
    if within(mountpoint, workspace):
        raise Problem(f"the mountpoint {mountpoint} is inside the workspace; choose a folder outside it")
    if within(workspace, mountpoint) or any(within(str(each), mountpoint) for each in private_folders()):
        raise Problem(f"a mount at {mountpoint} would cover files that it needs; choose an empty folder")
    if mountpoint in pincerfs_mountpoints():
        raise Problem(f"{mountpoint} is mounted already; run `mountctl unmount` on it first")
    if not os.path.isdir(mountpoint):
        raise Problem(f"the mountpoint {mountpoint} is not a directory; create it first")


async def _serve(
    session: Mount, control: ControlSocket, on_ready: Callable[[], None], parent: socket.socket | None
) -> None:
    async def until_unmounted() -> None:
        await serve_requests()
        session.stopping.set()

    async def until_parent_leaves(line: socket.socket) -> None:
        await trio.lowlevel.wait_readable(line)
        session.stopping.set()

    async def until_signalled(task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            task_status.started()
            await anext(signals)
            session.stopping.set()
            await trio.sleep_forever()

    async def catch_up_when_continued() -> None:
        """Nobody tells a stopped mount of a new rule, since they would wait for its reply."""
        with trio.open_signal_receiver(signal.SIGCONT) as signals:
            async for _ in signals:
                await session.refresh()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(catch_up_when_continued)
        await nursery.start(until_signalled)
        await session.start(nursery)
        nursery.start_soon(until_unmounted)
        nursery.start_soon(control.serve)
        if parent is not None:
            nursery.start_soon(until_parent_leaves, parent)
        # Nodes are many and long-lived, and seldom garbage: collecting them often would only stall requests.
        # Or a busy thread would cost a request 5 ms at each of its system calls.
        sys.setswitchinterval(0.0005)
        gc.freeze()
        gc.set_threshold(50_000, 20, 100)
        gc.enable()
        on_ready()
        await session.stopping.wait()
        session.questions.refuse_all("the mount ended")
        for _ in range(3):
            await trio.lowlevel.checkpoint()  # The refused callers get their replies.
        nursery.cancel_scope.cancel()
