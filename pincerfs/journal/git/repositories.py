"""Finding the repositories that a prompt touched, and which of their files a plain undo must leave alone."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pincerfs.journal.copies import same_bytes
from pincerfs.journal.format import State
from pincerfs.journal.git import files
from pincerfs.journal.git.kinds import is_bookkeeping, kind_of
from pincerfs.journal.undo.compare import DiskComparison, files_below
from pincerfs.journal.undo.net_effect import Name, NetEffect, Slot, look
from pincerfs.journal.undo.plan import GITS_OWN
from twin.paths import within

GIT_USED = "git has used this repository since"
_SIGNS = frozenset({"HEAD", "index", "objects", "refs", "packed-refs", "logs", "reftable"})
_UNDER_WAY = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


@dataclass(eq=False)
class GitDirectory:
    name: Name
    path: str
    contents: dict[Name, str] = field(default_factory=dict)
    """What the prompt touched in it, each with its path from here."""

    def of_kind(self, kind: str) -> list[Name]:
        return [name for name, inner in self.contents.items() if kind_of(inner) == kind]


def git_directories(tree: NetEffect) -> list[GitDirectory]:
    """Those that exist now. One that the prompt removed comes back as plain files."""
    found: dict[Name, GitDirectory] = {}
    for name in tree.names:
        if name.now and name.file.is_folder:
            signs = name.now.name == ".git" or name in tree.ref_steps or not _SIGNS.isdisjoint(name.children)
            if signs and (path := tree.path(name)) and files.is_git_dir(path):
                found[name] = GitDirectory(name, path)
    for name in tree.names if found else ():
        slot, parts = name.now or name.was, []
        while slot and name not in found:
            parts.append(slot.name)
            if slot.folder in found:
                found[slot.folder].contents[name] = "/".join(reversed(parts))
                break
            slot = slot.folder.now or slot.folder.was
    return list(found.values())


class GitFiles:
    """Sorts a prompt's git directories by how they are undone."""

    def __init__(self, tree: NetEffect, survey: DiskComparison, paths: Sequence[str]) -> None:
        self._tree, self._survey = tree, survey
        self.left_alone: dict[Name, str] = {}
        self.by_meaning: list[GitDirectory] = []
        """Their refs and index go back one by one."""
        self.going: set[str] = set()
        """The prompt made them and nobody has used them, so they go whole."""
        for each in git_directories(tree):
            if paths and not any(within(each.path, path) for path in paths):
                self._leave(each, "object")
            elif not each.name.was:
                self._made(each)
            elif tree.follows_git and not look(f"{each.path}/reftable"):
                self.by_meaning.append(each)
                self._leave(each, "object", "cache", "ref", "log")
                self._leave_unchanged_config(each)
            elif tree.follows_git and not self._tables_used_since(each.path):
                # A reftable is only ever replaced whole, so the files that the prompt found can return.
                self.by_meaning.append(each)
                self._leave(each, "object", "cache")
            else:
                # With no record of single refs, all goes back or nothing does.
                self._leave(each, "object")
                if tree.follows_git or self._used_since(each.path):
                    stays = (name for name, inner in each.contents.items() if kind_of(inner) != "setting")
                    self.left_alone = dict.fromkeys(stays, GIT_USED) | self.left_alone

    def is_busy(self, git_dir: str) -> bool:
        """Has the user begun or continued a merge or a rebase since?"""
        states = (look(f"{git_dir}/{name}") for name in _UNDER_WAY)
        return any(state and state.st_mtime_ns > self._survey.ended_ns for state in states)

    def _leave(self, directory: GitDirectory, *kinds: str) -> None:
        replaced = {name.was for name in directory.contents if name.was and not name.now}
        for name, inner in directory.contents.items():
            kind = kind_of(inner)
            if kind not in kinds:
                continue
            if name.file.is_folder:
                leave = not name.was
                # git removes a folder that it has emptied. An object that comes back may need it again.
                if kind == "object" and name.was and name.now and self._is_needed_again(name, replaced):
                    name.leave()
            elif (
                kind == "object"
                and name.was
                and not name.now
                and self._is_written_again(name.was, f"{directory.path}/{inner}")
            ):
                leave = True
            elif kind == "object":
                # Objects are only ever put back. An older time would let git prune one that is in use.
                leave = not name.file.blob if name.was == name.now else not (name.was or name.now in replaced)
            else:
                leave = True
            if leave:
                self.left_alone[name] = GITS_OWN

    def _is_needed_again(self, folder: Name, emptied: Collection[Slot]) -> bool:
        return self._survey.state(folder) is None and any(slot.folder is folder for slot in emptied)

    def _is_written_again(self, slot: Slot, path: str) -> bool:
        return slot.name not in slot.folder.children and look(path) is not None

    def _leave_unchanged_config(self, directory: GitDirectory) -> None:
        """Deleting a branch makes git write its settings anew, mostly with the same bytes."""
        versions = [name for name, inner in directory.contents.items() if inner == "config"]
        blobs = [name.file.blob for name in versions if name.was]
        with suppress(OSError):
            if blobs and all(blob and same_bytes(blob, f"{directory.path}/config") for blob in blobs):
                self.left_alone |= dict.fromkeys(versions, GITS_OWN)

    def _made(self, directory: GitDirectory) -> None:
        found = {path: look(path) for path, _ in files_below(directory.path)}
        bookkeeping = {path for path in found if is_bookkeeping(path[len(directory.path) + 1 :])}
        if all(path in bookkeeping or self._as_left(path, state) for path, state in found.items()):
            self.going.add(directory.path)
            for path in bookkeeping:
                if not self._as_left(path, found[path]):
                    self._tree.adopt(self._tree.slot(path))
            return
        inside = (name for name in self._tree.names if within(self._tree.path(name) or "", directory.path))
        self.left_alone |= dict.fromkeys(inside, GIT_USED)
        for name in self._tree.names:
            if name.now and name.now.name == ".git" and not (name.was or name.file.is_folder):
                pointer = files.read_text(self._tree.path(name) or "").strip()
                if pointer.endswith("/".join(directory.path.rsplit("/", 2)[1:])):
                    self.left_alone[name] = GIT_USED

    def _as_left(self, path: str, state: State | None) -> bool:
        name = self._tree.root
        for part in path.split("/")[1:]:
            if part not in name.children:
                return False
            name = name.children[part]
        return state is not None and self._survey.as_left(name.file, path, state)

    def _tables_used_since(self, git_dir: str) -> bool:
        return any(
            self._used_since(f"{each}/reftable") for each in files.worktree_dirs(files.shared_dir(git_dir))
        )

    def _used_since(self, folder: str) -> bool:
        """Since the work began: between two of its steps counts too."""
        if any(within(path, folder) for path in self._tree.overtaken_paths):
            return True
        made = (name.file.first for name in self._tree.names if name.file.created)
        began_ns = min((state.st_ctime_ns for state in made if state), default=self._survey.ended_ns)
        states = ((path, look(path)) for path, _ in files_below(folder, f"{folder}/objects"))
        return any(
            state and state.st_mtime_ns > began_ns and not self._as_left(path, state)
            for path, state in states
        )
