"""Locks do not cross a FUSE mount, and neither does the memory that SQLite shares. So the sides take turns.

While a database is open inside, the mount holds SQLite's lock on the real file, and outside it is busy.
If somebody outside has that lock, a `blocker` holds the same lock inside until they let go.
"""

import errno
import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import pyfuse3
import trio

from pincerfs.fuse.coherence import expire_attributes
from pincerfs.host import disk, programs
from pincerfs.host.databases import SIDE_FILES, starts_like_database, try_to_lock
from pincerfs.host.itself import python_running
from pincerfs.inodes.node import Handle, Node

# SQLite opens with O_NOFOLLOW, and never truncates or appends. Its files are whole pages.
DATABASE_FLAGS = os.O_RDWR | os.O_NOFOLLOW
_OTHER_FLAGS = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL
_SMALLEST_PAGE = 512
_SIDE_FILES = tuple(map(os.fsencode, SIDE_FILES))
_POLL_SECONDS = 0.005
_BRIEF_SECONDS = 0.015
_BLOCKER_SECONDS = 10


class _Claim:
    def __init__(self, fd: int) -> None:
        self.fd = fd
        """Of the real file. Closing it lets the outside in."""
        self.held = False
        self.opens: set[int] = set()
        self.settled = trio.Event()
        """One side or the other is locked out, unless `failed`."""
        self.failed = False


def _busy() -> OSError:
    return OSError(errno.EBUSY, "a process outside the mount holds a lock on this file")


class DatabaseSides:
    def __init__(self) -> None:
        self.mountpoint = ""
        self.blockers: set[int] = set()
        """Their process ids."""
        self.aliases: dict[bytes, Node] = {}
        """Unguessable names in the mount's root, by which a blocker reaches its file."""
        self.claims: dict[Node, _Claim] = {}

    async def opening(self, handle: Handle, flags: int) -> None:
        """For a granted open of a database. Returns once one side or the other is locked out."""
        if claim := self.claim(handle):
            if not claim.settled.is_set():
                await claim.settled.wait()
            # With no blocker a reader would meet torn pages. A writer that is not SQLite would not heed one.
            if not claim.held and (claim.failed or (handle.writes and not flags & os.O_NOFOLLOW)):
                raise _busy()

    def claim(self, handle: Handle) -> _Claim | None:
        """None if nobody can write the file."""
        node = handle.node
        if (claim := self.claims.get(node)) is None:
            try:
                claim = self.claims[node] = _Claim(os.open(disk.by_descriptor(handle.fd), os.O_RDWR))
            except OSError:
                return None
            if try_to_lock(claim.fd):
                claim.held = True
                claim.settled.set()
                _distrust_caches(node)
            else:
                trio.lowlevel.spawn_system_task(self._wait_for_turn, node, claim)
        claim.opens.add(handle.fd)
        return claim

    def refuse_if_locked(self, handle: Handle) -> None:
        """Before a change. A lock on the real file is either the mount's own or an outsider's."""
        node = handle.node
        if self.claims and node.parent and node.name.endswith(_SIDE_FILES):
            node = node.parent.children.get(node.name.rpartition(b"-")[0], node)
        if (claim := self.claims.get(node)) is None:
            disk.refuse_if_locked(handle.fd)
        elif not claim.held:
            raise _busy()

    def closing(self, handle: Handle) -> None:
        if claim := self.claims.get(handle.node):
            claim.opens.discard(handle.fd)
            if not claim.opens:
                del self.claims[handle.node]
                os.close(claim.fd)

    async def _wait_for_turn(self, node: Node, claim: _Claim) -> None:
        try:
            # One short transaction is over sooner than a blocker has started.
            with trio.move_on_after(_BRIEF_SECONDS):
                await _take_lock(node, claim)
            if claim.opens and not claim.held:
                async with self._blocked(node):
                    claim.settled.set()
                    await _take_lock(node, claim)
        except (OSError, trio.TooSlowError):
            claim.failed = True
        finally:
            claim.settled.set()

    @asynccontextmanager
    async def _blocked(self, node: Node) -> AsyncIterator[None]:
        alias = f".pincerfs-{os.urandom(12).hex()}"
        command = [*python_running("pincerfs.fuse.databases.blocker"), f"{self.mountpoint}/{alias}"]
        blocker = programs.start(
            command, stdin=programs.PIPE, stdout=programs.PIPE, stderr=programs.DEVNULL, bufsize=0
        )
        assert blocker.stdout
        self.aliases[alias.encode()] = node
        self.blockers.add(blocker.pid)
        try:
            with trio.fail_after(_BLOCKER_SECONDS):
                await trio.lowlevel.wait_readable(blocker.stdout)
            if not blocker.stdout.read(16):
                raise _busy()
            yield
        finally:
            del self.aliases[alias.encode()]
            blocker.kill()
            await trio.to_thread.run_sync(blocker.communicate, abandon_on_cancel=True)
            self.blockers.discard(blocker.pid)


async def _take_lock(node: Node, claim: _Claim) -> None:
    """Or give up, once nobody inside has the file open."""
    while claim.opens and not try_to_lock(claim.fd):
        await trio.sleep(_POLL_SECONDS)
    if claim.opens:
        _distrust_caches(node)
        await trio.to_thread.run_sync(_drop_pages, node, abandon_on_cancel=True)
        claim.held = True


def handle_for_blocker() -> Handle:
    """Its lock is on the kernel's own inode, so it needs no way to the real file."""
    return Handle(Node(0, stat.S_IFREG), os.open(os.devnull, os.O_PATH), b"", os.O_WRONLY, 0)


def is_database(handle: Handle, flags: int, status: os.stat_result) -> bool:
    if flags & _OTHER_FLAGS or handle.backing or handle.node.kind != stat.S_IFREG:
        return False
    whole_pages = not status.st_size % _SMALLEST_PAGE
    if handle.writes and whole_pages and flags & os.O_NOFOLLOW:
        return not handle.path.endswith(_SIDE_FILES)  # It may be new, or encrypted.
    return (whole_pages or handle.writes) and starts_like_database(handle.fd)


def _distrust_caches(node: Node) -> None:
    """The other side may have written a moment ago, and the event may still be on its way."""
    siblings = node.parent.children if node.parent else {}
    for each in filter(None, (node, *(siblings.get(node.name + suffix) for suffix in _SIDE_FILES))):
        each.cached = 0
        expire_attributes(each)


def _drop_pages(node: Node) -> None:
    with suppress(OSError):
        pyfuse3.invalidate_inode(pyfuse3.InodeT(node.id))
