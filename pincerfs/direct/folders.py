"""Binds a real folder over its place in the sandbox, for as long as an installer fills it.

This is safe because of what the folder is: the current prompt made it, it holds nothing but what that
prompt put there, and the twin allows every mode in it. So it has nothing to hide and nothing to save.
Until `take_back` has proved that all direct access is over, nothing may be moved or linked across its edge.
"""

import errno
import logging
import os
import select
import socket
import stat
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice

import trio

from pincerfs.approval.callers import process_of
from pincerfs.direct import submodules, take_back
from pincerfs.direct.installers import DEPENDENCY_FOLDERS, is_installer
from pincerfs.gate.gate import Gate
from pincerfs.git.run import GitFailed
from pincerfs.host import disk, linux
from pincerfs.inodes.node import Node
from pincerfs.sandbox.running import RunningSandbox
from twin.modes import FILE_MODES
from twin.paths import within
from twin.request import Request, Verdict

log = logging.getLogger("pincerfs")

LONGEST_SECONDS = 900
GRACE_SECONDS = 5
"""For what an installer left running, and for a command that slipped in as it ended."""
HURRIED_SECONDS = 0.1
HANDOVER_SECONDS = 0.3
RETRY_SECONDS = 30
MOST_AT_ONCE = 2
_FOR_EVER = 1 << 63
MOST_ENTRIES_CHECKED = 30_000


@dataclass(eq=False)
class NewFolder:
    path: str
    inode: int
    tried_by: set[int] = field(default_factory=set)
    removed: bool = False
    """The agent emptied and removed it, and has made another in its place."""


@dataclass(eq=False)
class DirectUse:
    folder: NewFolder
    installer: int
    """A pidfd."""
    bound: bool = False
    started: trio.Event = field(default_factory=trio.Event)
    waiting: trio.CancelScope = field(default_factory=trio.CancelScope)
    unbound: trio.Event = field(default_factory=trio.Event)
    ended: trio.Event = field(default_factory=trio.Event)


class DirectFolders:
    def __init__(self, gate: Gate, unbind: Callable[[str], None], on_new_top: Callable[[str], None]) -> None:
        """`unbind` makes the kernel drop the name at a path, and every mount on it. It blocks."""
        self.nursery: trio.Nursery | None = None
        """Set while a sandbox is attached."""
        self.new: dict[bytes, NewFolder] = {}
        """Those that this prompt made, by their nodes' `location`."""
        self.uses: list[DirectUse] = []
        self._gate, self._unbind, self._on_new_top = gate, unbind, on_new_top
        gate.saver.check = self.refuse_change

    def made(self, node: Node, path: str, pid: int) -> None:
        if node.parent and node.parent.location in self.new:
            self.offer(node.parent, pid)
        elif self.nursery and node.name in DEPENDENCY_FOLDERS and not self._inside_new(path):
            for use in self.uses:
                if use.folder.path == path:
                    self._end_hand_over(use.folder)
                    use.folder.removed = True
            self.new[node.location] = NewFolder(path, node.inode)
            self.offer(node, pid)

    def _inside_new(self, path: str) -> bool:
        return any(path.startswith(f"{new.path}/") for new in self.new.values())

    async def end_prompt(self) -> None:
        """Undoing the next prompt must bring these folders back as they are now."""
        await self.catch_up()
        self.new.clear()

    def offer(self, node: Node, pid: int) -> DirectUse | None:
        """A process has touched one of the `new` folders."""
        folder = self.new[node.location]
        if pid in folder.tried_by or not self.nursery:
            return None
        running = [use.folder for use in self.uses if self._is_running(use)]
        if len(running) >= MOST_AT_ONCE or folder in running:
            return None
        folder.tried_by.add(pid)
        with suppress(OSError):
            if is_installer(pid) and not within(os.readlink(f"/proc/{pid}/cwd"), folder.path):
                use = DirectUse(folder, linux.pidfd_open(process := process_of(pid)))
                earlier = [other for other in self.uses if other.folder is folder]
                self.uses.append(use)
                self.nursery.start_soon(self._serve, use, process, earlier)
                return use
        return None

    def refuse_crossing(self, old: str, new: str) -> None:
        """As the kernel does at the edge of the bind. `mv` then copies, through the gate."""
        for path in (use.folder.path for use in self.uses):
            if within(old, path) != within(new, path) or within(path, old) or within(path, new):
                raise OSError(errno.EXDEV, "an installer is filling this folder")
        if self.uses and submodules.is_index(new) and submodules.may_list_a_submodule(old):
            raise OSError(errno.EBUSY, "an installer is filling a folder of this repository")
        if self.uses and submodules.is_index(old):
            raise OSError(errno.EXDEV, "an installer is filling a folder of this repository")

    def refuse_change(self, path: str) -> None:
        if self.uses and submodules.is_index(path):
            raise OSError(errno.EBUSY, "an installer is filling a folder of this repository")

    async def recheck(self) -> None:
        """After grants changed. Returns once no direct access is left that they forbid."""
        for use in list(self.uses):
            if not await self._allowed(use.folder.path):
                use.waiting.cancel()
                await use.ended.wait()

    async def catch_up(self) -> None:
        """Before the journal is read or closed: let finished installs hand their folders back."""
        for use in [use for use in self.uses if not self._is_running(use)]:
            await use.unbound.wait()

    def _is_running(self, use: DirectUse) -> bool:
        return not take_back.has_ended(use.installer)

    async def _allowed(self, path: str) -> bool:
        if any(within(ruled, path) for ruled in self._gate.facts.ruled_paths()):
            return False
        requests = (Request(mode, f"{path}/any", own=True) for mode in FILE_MODES)
        return all([(await self._gate.authorizer.decide(each)).verdict is Verdict.ALLOW for each in requests])

    async def _serve(self, use: DirectUse, process: int, earlier: list[DirectUse]) -> None:
        folder = use.folder
        try:
            with trio.move_on_after(HANDOVER_SECONDS) as patience:
                for other in earlier:
                    await other.ended.wait()
            if patience.cancelled_caught or not await self._allowed(folder.path):
                return
            if not await _git_may_enter(folder.path) and self._holds_only_its_own(folder):
                await self._lend(use, process)
                await self._take_back(use)
        finally:
            self.uses.remove(use)
            os.close(use.installer)
            for event in (use.started, use.unbound, use.ended):
                event.set()

    def _holds_only_its_own(self, folder: NewFolder) -> bool:
        def is_own(path: str, status: os.stat_result) -> bool:
            alone = stat.S_ISDIR(status.st_mode) or status.st_nlink == 1
            return alone and self._gate.facts.own_at(path, status)

        with suppress(OSError):
            if folder in self.new.values() and self._inode_at(folder.path) == folder.inode:
                entries = disk.walk(folder.path)
                checked = islice(entries, MOST_ENTRIES_CHECKED)
                own = all(is_own(path, entry.stat(follow_symlinks=False)) for path, entry in checked)
                return own and next(entries, None) is None
        return False

    async def _lend(self, use: DirectUse, process: int) -> None:
        folder = use.folder
        with suppress(OSError), disk.opened(folder.path, disk.FOLDER) as top:
            self._hand_over(folder)
            await trio.to_thread.run_sync(_bind, process, folder.path)
            use.bound = True
            use.started.set()
            await self._unbind_at_its_end(use)
            if (now := os.readlink(disk.by_descriptor(top))) != folder.path:  # The user moved it.
                self._end_hand_over(folder)
                folder.path = now

    async def _unbind_at_its_end(self, use: DirectUse) -> None:
        """A thread waits, so that the bind is gone before the shell has started its next command."""

        def wait_and_unbind() -> None:
            with closing(theirs):
                poll = select.poll()
                for fd in (use.installer, theirs.fileno()):
                    poll.register(fd, select.POLLIN)
                poll.poll(LONGEST_SECONDS * 1000)
            self._unbind(use.folder.path)

        ours, theirs = socket.socketpair()
        with ours, use.waiting:
            await trio.to_thread.run_sync(wait_and_unbind, abandon_on_cancel=True)
        if use.waiting.cancelled_caught:
            await trio.to_thread.run_sync(self._unbind, use.folder.path, abandon_on_cancel=True)

    async def _take_back(self, use: DirectUse) -> None:
        folder, old_top = use.folder, None
        if not use.bound:
            self._end_hand_over(folder)
            return
        with trio.move_on_after(0 if use.waiting.cancel_called else GRACE_SECONDS), suppress(OSError):
            while await trio.to_thread.run_sync(take_back.is_held_open, disk.status_of(folder.path)):
                await trio.sleep(HURRIED_SECONDS)
        if folder.removed:
            return
        with suppress(OSError):
            old_top = take_back.replace_top(folder.path)
            self._follow_new_top(folder)
        try:
            await trio.to_thread.run_sync(take_back.disarm, folder.path)
            self._end_hand_over(folder)
            use.unbound.set()
            released = take_back.has_ended(old_top)
            if old_top is not None and not released:
                use.waiting = trio.move_on_after(
                    HURRIED_SECONDS if use.waiting.cancel_called else GRACE_SECONDS
                )
                with use.waiting:
                    await trio.lowlevel.wait_readable(old_top)
                await trio.to_thread.run_sync(take_back.disarm, folder.path)
            if not (released or take_back.has_ended(old_top)):
                await self._replace_by_copy(folder)
        finally:
            if old_top is not None:
                os.close(old_top)

    async def _replace_by_copy(self, folder: NewFolder) -> None:
        """Until it works, such as on a full disk, the folder's edge stays closed."""
        while not folder.removed and disk.status_if_present(folder.path):
            if folder in self.new.values():
                self._hand_over(folder)
            try:
                await trio.to_thread.run_sync(take_back.replace_by_copy, folder.path)
                await trio.to_thread.run_sync(take_back.disarm, folder.path)
                return self._follow_new_top(folder)
            except OSError as error:
                log.error("direct access to %s could not be ended: %s", folder.path, error)
            finally:
                self._end_hand_over(folder)
            await trio.sleep(RETRY_SECONDS)

    def _follow_new_top(self, folder: NewFolder) -> None:
        folder.inode = self._inode_at(folder.path)
        self._on_new_top(folder.path)
        self._gate.journal.changed(folder.path, disk.status_of(folder.path))

    def _inode_at(self, path: str) -> int:
        return self._gate.identify(disk.status_of(path))

    def _hand_over(self, folder: NewFolder) -> None:
        """From now on, what appears in the folder is the prompt's own."""
        self._gate.journal.hand_over(folder.path)
        began = time.time_ns() - disk.CLOCK_TICK_NS
        self._gate.facts.filled.setdefault(folder.path, []).append(range(began, _FOR_EVER))

    def _end_hand_over(self, folder: NewFolder) -> None:
        if folder.removed:
            return
        self._gate.journal.take_back(folder.path)
        spans = self._gate.facts.filled.get(folder.path, [])
        spans[:] = (range(span.start, min(span.stop, time.time_ns())) for span in spans)


async def _git_may_enter(path: str) -> bool:
    try:
        return await trio.to_thread.run_sync(submodules.git_may_enter, path)
    except (OSError, GitFailed):
        return True


def _bind(process: int, path: str) -> None:
    """In the installer's own mount namespace, which may be that of a sandbox nested in ours."""
    if os.path.samefile(f"/proc/{process}/ns/mnt", "/proc/self/ns/mnt"):
        raise OSError(errno.EPERM, "the process is not in a sandbox")
    if os.statvfs(f"/proc/{process}/root{path}").f_flag & os.ST_RDONLY:
        raise OSError(errno.EROFS, "its own sandbox does not let it write there")
    with closing(RunningSandbox(process)) as sandbox:
        sandbox.bind(path, path)
