"""What the kernel knows of the workspace: one node for each inode that it has looked up."""

import itertools
import os
import stat
from collections.abc import Callable
from typing import Protocol

from pincerfs.host import disk
from pincerfs.inodes.node import Node

ROOT_ID = 1
_DEVICE_SHIFT = 48
_FIRST_SPARE_ID = 1 << 62


class Numbering:
    """Node ids are real inode numbers. With invented ones, git would reread every tracked file."""

    def __init__(self, workspace: str) -> None:
        self._device = disk.status_of(workspace).st_dev
        self._devices: dict[int, int] = {}

    def identify(self, status: os.stat_result) -> int:
        if status.st_dev == self._device and status.st_ino > ROOT_ID:
            return status.st_ino
        # Subvolumes and nested mounts repeat inode numbers.
        index = self._devices.setdefault(status.st_dev, len(self._devices) + 1)
        return status.st_ino ^ (index << _DEVICE_SHIFT)


class FolderWatcher(Protocol):
    def watch(self, folder: Node) -> None: ...
    def unwatch(self, folder: Node) -> None: ...
    def is_at(self, folder: Node, path: bytes) -> bool: ...
    def expire_name(self, node: Node, parent: Node, name: bytes) -> None: ...
    def expire_attributes(self, node: Node) -> None: ...
    @property
    def was_just_replaced(self) -> Callable[[Node], bool]: ...


class NodeTable:
    def __init__(
        self, workspace: bytes, identify: Callable[[os.stat_result], int], watcher: FolderWatcher
    ) -> None:
        self.identify = identify
        self._watcher = watcher
        self._forgotten = 0
        self.nodes: dict[int, Node] = {}
        self._renumbered: dict[int, Node] = {}  # By inode, those whose id is another number.
        self._spare_ids = itertools.count(_FIRST_SPARE_ID)
        self.tops: list[Node] = []
        self._planted: set[Node] = set()
        self.root = self.plant(ROOT_ID, workspace)

    def plant(self, id: int, path: bytes) -> Node:
        """A top folder, which the kernel never forgets."""
        node = self.nodes[id] = Node(id, stat.S_IFDIR)
        return self._make_top(node, path)

    def plant_root(self, path: bytes) -> Node:
        """A further root. Its node stands for whatever is at the path, since a bind mount holds on to it."""
        status = disk.status_of(path)
        if stat.S_ISDIR(status.st_mode):
            # By its own number, so that a root around it would lead to the same node.
            inode = self.identify(status)
            node = self.known(inode) or self.nodes.setdefault(inode, Node(inode, stat.S_IFDIR))
            return self._make_top(node, path)
        folder, id = Node(0, stat.S_IFDIR), next(self._spare_ids)
        above, name = os.path.split(path)
        folder.location = above.rstrip(b"/") + b"/"
        node = self.nodes[id] = Node(id, stat.S_IFREG)
        node.lookups = 1 << 62
        self.attach(node, folder, name)
        self._planted.add(node)
        return node

    def _make_top(self, node: Node, path: bytes) -> Node:
        self.tops.append(node)
        self._planted.add(node)
        node.lookups = 1 << 62
        node.location = path.rstrip(b"/") + b"/"
        self._watcher.watch(node)
        return node

    def planted_file(self, path: bytes) -> Node | None:
        return next(
            (node for node in self._planted if node.kind == stat.S_IFREG and node.path() == path), None
        )

    def nameless(self, kind: int) -> Node:
        """A node behind which there is nothing."""
        id = next(self._spare_ids)
        node = self.nodes[id] = Node(id, kind)
        return node

    def matches(self, node: Node, status: os.stat_result) -> bool:
        return node.kind == stat.S_IFMT(status.st_mode) and (
            node.inode == self.identify(status)
            or (node in self._planted and not (node.parent and node.parent.id))
        )

    def known(self, inode: int) -> Node | None:
        node = self.nodes.get(inode)
        return node if node is not None and node.inode == inode else self._renumbered.get(inode)

    def rebind(self, node: Node, inode: int) -> None:
        """Put another file behind a node. Programs go on seeing the same one."""
        if self._renumbered.get(node.inode) is node:
            del self._renumbered[node.inode]
        if (other := self.known(inode)) not in (None, node):
            self._discard(other)  # Its file is gone, or the number would not have been free.
            self.rebind(other, next(self._spare_ids))
        node.inode = inode
        if inode != node.id:
            self._renumbered[inode] = node

    def expire_attributes(self, node: Node) -> None:
        self._watcher.expire_attributes(node)

    def learn(self, parent: Node, name: bytes, status: os.stat_result) -> Node:
        """The node for what is at this name now."""
        inode, kind = self.identify(status), stat.S_IFMT(status.st_mode)
        node = self.known(inode)
        if node is None:
            node = self._add(inode, kind)
        elif node.kind == kind and parent.children.get(name) is node:
            return node
        else:
            node = self._reconcile(node, parent.location + name, status)
        self.attach(node, parent, name)
        return node

    def _add(self, inode: int, kind: int) -> Node:
        id = next(self._spare_ids) if inode in self.nodes else inode
        node = self.nodes[id] = Node(id, kind)
        if id != inode:
            self.rebind(node, inode)
        return node

    def _reconcile(self, node: Node, path: bytes, status: os.stat_result) -> Node:
        """A known number under a new name: a hard link, a move, or another file that reuses the number."""
        self.drop_stale_names(node)
        moved_folder = node.kind == stat.S_IFDIR and self._watcher.is_at(node, path)
        if node.kind == stat.S_IFMT(status.st_mode) and (node.parent or node.handles or moved_folder):
            return node
        if node.kind == stat.S_IFREG and not node.parent and self._watcher.was_just_replaced(node):
            # Programs may be watching the old file, and can be told of its end only through its own id.
            self.rebind(node, next(self._spare_ids))
            return self._add(self.identify(status), stat.S_IFMT(status.st_mode))
        # A new generation makes the kernel discard the old inode with every name that led to it.
        self._discard(node)
        successor = self.nodes[node.id] = Node(node.id, stat.S_IFMT(status.st_mode))
        successor.generation = node.generation + 1
        successor.lookups = node.lookups
        if self._renumbered.pop(node.inode, None):
            self.rebind(successor, node.inode)
        return successor

    def drop_stale_names(self, node: Node) -> bool:
        dropped = False
        for parent, name in () if node.backing else node.names():
            status = disk.status_if_present(parent.location + name) if parent.location else None
            if status is None or not self.matches(node, status):
                self.lose(parent, name)
                dropped = True
        return dropped

    def attach(self, node: Node, parent: Node, name: bytes) -> None:
        self.lose(parent, name)
        parent.children[name] = node
        if node.kind == stat.S_IFDIR:
            if node.parent is not None:
                self.detach(node.parent, node.name)
            node.parent, node.name = parent, name
            self._relocate(node)
            self._watcher.watch(node)
        elif node.parent is None:
            node.parent, node.name = parent, name
        else:
            node.aliases += ((parent, name),)
        node.end_grants()

    def detach(self, parent: Node, name: bytes) -> Node | None:
        """Remove a name that the kernel has removed too."""
        node = parent.children.pop(name, None)
        if node is not None:
            others = tuple(other for other in node.names() if other != (parent, name))
            node.parent, node.name = others[0] if others else (None, b"")
            node.aliases = others[1:]
            if node.location:
                self._relocate(node)
        return node

    def lose(self, parent: Node, name: bytes) -> None:
        """Remove a name that the kernel may still believe in."""
        if name in parent.children and (node := self.detach(parent, name)):
            self._watcher.expire_name(node, parent, name)

    def _relocate(self, top: Node) -> None:
        folders = [top]
        for folder in folders:
            above = folder.parent.location if folder.parent else b""
            folder.location = above and above + folder.name + b"/"
            for child in folder.children.values():
                child.end_grants()
                if child.kind == stat.S_IFDIR:
                    folders.append(child)

    def forget(self, id: int, lookups: int) -> None:
        node = self.nodes.get(id)
        if node is None:
            return
        node.lookups -= lookups
        if node.lookups <= 0:
            self._discard(node)
            del self.nodes[id]
            self._renumbered.pop(node.inode, None)
            self._forgotten += 1
            if self._forgotten > 10_000 + len(self.nodes):
                # A dict keeps its largest size until it is copied.
                self.nodes, self._forgotten = dict(self.nodes), 0

    def _discard(self, node: Node) -> None:
        for name in list(node.children):
            self.detach(node, name)
        for parent, name in node.names():
            self.detach(parent, name)
        self._watcher.unwatch(node)
