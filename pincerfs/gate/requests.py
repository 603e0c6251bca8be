"""Turns a file and a mode into a request: where it has been, whose it is, what git makes of it."""

import os
import stat
from collections.abc import Callable
from typing import Protocol

from pincerfs.approval.authorizer import Authorizer
from pincerfs.gate.autorun import AutorunFiles
from pincerfs.gate.provenance import Provenance
from pincerfs.gate.scanning import EVERY_WINDOW
from pincerfs.held.version import Version
from pincerfs.host import disk
from pincerfs.inodes.node import NO_EPOCH, Handle, Node
from twin.modes import Mode
from twin.paths import within
from twin.request import Decision, Kind, Request

KINDS: dict[int, Kind] = {stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


class Tracking(Protocol):
    """What git knew when the task began, before the agent could edit the index or the ignore rules."""

    def disposable(self, path: str) -> bool: ...
    def precious(self, path: str) -> bool: ...
    def tracked(self, path: str) -> bool: ...
    def unchanged(self, path: str) -> bool: ...


class Git(Protocol):
    async def tracking(self) -> Tracking: ...
    def holds_history(self, path: str) -> bool: ...
    def is_packed(self, path: str) -> bool: ...
    async def closed_in_history(
        self, handle: Handle, request: Request, written: bool
    ) -> tuple[Request, Decision] | None: ...
    async def branches_hold(self, path: str, content: bytes, mode: int) -> bool: ...
    def links_worktree(self, path: str, content: bytes) -> bool: ...
    def before_checkout(self, handle: Handle) -> Version | None: ...
    async def changing(self, path: str) -> None: ...
    async def creating(self, path: str, is_link: bool, pid: int) -> None: ...
    async def removing(self, path: str, pid: int) -> None: ...
    async def moving(self, old: str, new: str) -> None: ...
    async def linking(self, old: str, new: str) -> None: ...
    async def opened_with_history(self, request: Request) -> bool: ...


class RequestBuilder:
    def __init__(
        self,
        authorizer: Authorizer,
        provenance: Provenance,
        git: Git,
        identify: Callable[[os.stat_result], int],
        guarded: AutorunFiles,
    ) -> None:
        self._identify = identify
        self._authorizer = authorizer
        self._provenance = provenance
        self._git = git
        self.guarded = guarded
        self._created: dict[int, int] = {}  # Inode to the stamp that the task left on it.
        self._authored: set[int] = set()
        self.filled: dict[str, list[range]] = {}
        """Folders that the task filled past the mount, and the ctimes that it left there."""
        self._ruled: list[str] = []
        self._ruled_epoch = NO_EPOCH

    def end_task(self, nodes: dict[int, Node]) -> None:
        """The next task has not seen what this one wrote."""
        for id in self._authored & nodes.keys():
            nodes[id].scanned = 0
        self._authored.clear()
        self._created.clear()
        self.filled.clear()

    def claim(self, node: Node, status: os.stat_result) -> None:
        self._created[node.inode] = disk.stamp(status)
        self.emptied(node, status)

    def disown(self, node: Node) -> None:
        self._created.pop(node.inode, None)

    def emptied(self, node: Node, status: os.stat_result) -> None:
        """From here on the task has supplied every byte, so none needs a scan."""
        node.scanned, node.windows = disk.stamp(status), EVERY_WINDOW
        self._authored.add(node.id)

    def carry(self, node: Node, before: os.stat_result, after: os.stat_result, size: int = -1) -> None:
        """The task's own change keeps a file its own. A change from outside ends that.

        `size` is what the change should leave, if not what it found. An agent that changed a file without
        pause could otherwise claim what the user saved in the midst of it.
        """
        if after.st_size != (before.st_size if size < 0 else size):
            return
        old, new = disk.stamp(before), disk.stamp(after)
        if self._created.get(node.inode) == old:
            self._created[node.inode] = new
        if node.scanned == old:
            node.scanned = new
            self._authored.add(node.id)

    def own_folder(self, folder: Node) -> bool:
        return folder.inode in self._created

    def own(self, status: os.stat_result) -> bool:
        stamp = self._created.get(self._identify(status))
        return stamp is not None and (stat.S_ISDIR(status.st_mode) or stamp == disk.stamp(status))

    def own_at(self, path: str, status: os.stat_result) -> bool:
        if self.filled and not self.own(status) and self._was_filled(path, status):
            # A file of the user's can be touched at the right time, and moved in later with its folder.
            self._provenance.catch_up()
            if not self._provenance.origins(path):
                self._created[self._identify(status)] = disk.stamp(status)
        return self.own(status)

    def _was_filled(self, path: str, status: os.stat_result) -> bool:
        times = [each for top, spans in self.filled.items() if within(path, top) for each in spans]
        return any(stat.S_ISDIR(status.st_mode) or status.st_ctime_ns in span for span in times)

    def own_throughout(self, folder: str) -> bool:
        return all(self.own(entry.stat(follow_symlinks=False)) for _, entry in disk.walk(folder))

    def ruled_paths(self) -> list[str]:
        """Paths that the user closed in some mode."""
        if self._ruled_epoch != self._authorizer.epoch:
            self._ruled = [grant.path for grant in self._authorizer.twin.grants() if grant.effect != "allow"]
            self._ruled_epoch = self._authorizer.epoch
        return self._ruled

    def other_places(self, node: Node, path: str, status: os.stat_result, own: bool) -> tuple[str, ...]:
        if not own:
            self._provenance.catch_up()
        origins = self._provenance.origins(path)
        if status.st_nlink < 2 or node.kind == stat.S_IFDIR:
            return origins
        # An open names an inode, so each of its names counts, also one that was never looked up.
        links = [os.fsdecode(parent.location + name) for parent, name in node.names() if parent.location]
        if own:
            links = list(filter(self.guarded.covers, links))  # Its other names say nothing more about it.
        for ruled in self.ruled_paths():
            if (other := disk.status_if_present(ruled)) and os.path.samestat(other, status):
                links.append(ruled)
        places = (*origins, *links, *(origin for link in links for origin in self._provenance.origins(link)))
        return tuple(place for place in dict.fromkeys(places) if place != path)

    async def existing(self, mode: Mode, node: Node, path: str, status: os.stat_result, pid: int) -> Request:
        own = self.own_at(path, status)
        origins = self.other_places(node, path, status, own)
        disposable = False
        if mode is not Mode.READ and not own:
            disposable = all(map((await self._git.tracking()).disposable, (path, *origins)))
        program, searching = self._authorizer.callers[pid]
        kind = KINDS.get(node.kind, "file")
        return Request(
            mode, path, kind, origins, False, own, disposable, program=program, searching=searching
        )

    def new(self, path: str, kind: Kind, pid: int, origins: tuple[str, ...] = ()) -> Request:
        origins = (*origins, *self._provenance.origins(path))
        return Request(Mode.WRITE, path, kind, origins, True, program=self._authorizer.callers[pid].program)
