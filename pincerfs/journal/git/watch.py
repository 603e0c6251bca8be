"""Notes what each step does to git's refs and index, as it happens.

Later the files no longer tell: `git gc` packs a ref, and every `git status` rewrites the index.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pincerfs.host.disk import status_if_present
from pincerfs.journal import copies, format
from pincerfs.journal.git import files
from pincerfs.journal.git.index_format import stage_the_same
from pincerfs.journal.writer import LogWriter

_WATCHED_NAMES = ("/HEAD", "/index", "/packed-refs")


class RefStep(NamedTuple):
    ref: str
    old: str
    new: str
    commits: list[str]
    """What `old` and `new` led to at the time."""
    users: list[str]
    """The worktrees that were on this branch."""


class IndexStep(NamedTuple):
    """A run of writes to the index with none by anybody else in between."""

    old: str
    """The saved copy, or nothing if there was no index."""
    new: str
    """The same. It is replaced at each write of the run."""
    head: str
    """The commit that was checked out before the prompt's own commits and switches."""


class GitWatch:
    def __init__(self, log: LogWriter, new_name: Callable[[], str]) -> None:
        self._log, self._new_name = log, new_name
        self.expected: dict[str, Callable[[], None]] = {}
        self._left: dict[str, tuple[object, IndexStep]] = {}
        self._heads: dict[str, tuple[str, str]] = {}
        """For each worktree: the commit to which the prompt has moved it, and from which."""

    def before(self, path: str) -> None:
        if ("/refs/" not in path and not path.endswith(_WATCHED_NAMES)) or not (found := _split(path)):
            return
        git_dir, name = found
        if name == "index":
            with suppress(OSError):
                self.expected[path] = partial(self._index_written, git_dir, self._index_step(git_dir))
        elif name == "packed-refs":
            self.expected[path] = partial(self._repacked, git_dir, files.packed_refs(git_dir))
        elif name == files.STASH_LOG:
            self.expected[path] = partial(self._stashed, git_dir, files.read_text(path))
        else:
            self.expected[path] = partial(self._ref_written, git_dir, name, files.value_of(git_dir, name))

    def after(self) -> None:
        expected, self.expected = self.expected, {}
        for look_again in expected.values():
            look_again()

    def _note(self, kind: int, git_dir: str, step: RefStep | IndexStep) -> None:
        self._log.note(kind, None, f"{git_dir}\0{json.dumps(step)}")

    def _ref_written(self, git_dir: str, ref: str, old: str) -> None:
        if (new := files.value_of(git_dir, ref)) != old:
            commits = [files.resolved(git_dir, value) for value in (old, new)]
            users = files.users_of(git_dir, ref) if ref.startswith("refs/heads/") else []
            self._note(format.REF_MOVED, git_dir, RefStep(ref, old, new, commits, users))
            for moved in [git_dir] if ref == "HEAD" else [git_dir + user for user in users]:
                self._heads[moved] = commits[1], self._origin(moved, commits[0])

    def _origin(self, git_dir: str, head: str) -> str:
        moved_to, origin = self._heads.get(git_dir, (None, ""))
        return origin if head == moved_to else head

    def _repacked(self, git_dir: str, old: dict[str, str]) -> None:
        for ref in {ref for ref, _ in old.items() ^ files.packed_refs(git_dir).items()}:
            if not files.loose_value(git_dir, ref):
                self._ref_written(git_dir, ref, old.get(ref, ""))

    def _stashed(self, git_dir: str, old: str) -> None:
        if (new := files.read_text(f"{git_dir}/{files.STASH_LOG}")) != old:
            self._note(format.REF_MOVED, git_dir, RefStep(files.STASH_LOG, old, new, [], []))

    def _index_step(self, git_dir: str) -> IndexStep:
        version, step = self._left.get(git_dir, (None, None))
        if not step or version != _version(f"{git_dir}/index"):
            old = self._new_name()
            head = self._origin(git_dir, files.resolved(git_dir, files.value_of(git_dir, "HEAD")))
            step = IndexStep(old if self._copy_index(git_dir, old) else "", "", head)
            self._left[git_dir] = _version(f"{git_dir}/index"), step
        return step

    def _index_written(self, git_dir: str, step: IndexStep) -> None:
        new, behind = step.new or self._new_name(), self._log.is_behind
        try:
            former = self._saved(step.new or step.old) if behind else b""
            self._copy_index(git_dir, new)
            if behind and not stage_the_same(former, self._saved(new)):
                self._log.take_turn()
        except OSError:
            self._log.count_unrecorded()
            return
        if not step.new:
            self._note(format.INDEX_WRITTEN, git_dir, step := step._replace(new=new))
        self._left[git_dir] = _version(f"{git_dir}/index"), step

    def _saved(self, name: str) -> bytes:
        return (self._log.folder / name).read_bytes() if name else b""

    def _copy_index(self, git_dir: str, name: str) -> bool:
        """Whether there is one. If not, the copy is an empty file."""
        blob, draft = self._log.folder / name, self._log.folder / f"{name}.new"
        try:
            with open(copies.open_regular(f"{git_dir}/index"), "rb") as index:
                size = os.fstat(index.fileno()).st_size
                copies.copy_to(index.fileno(), str(draft), size)
        except FileNotFoundError:
            size = 0
            draft.touch(0o600)
        with suppress(FileNotFoundError):
            self._log.count_saved(-blob.stat().st_size)
        draft.replace(blob)
        self._log.count_saved(size)
        return size > 0


def _version(path: str) -> object:
    status = status_if_present(path)
    return status and (status.st_ino, *format.fingerprint(status))


def _split(path: str) -> tuple[str, str] | None:
    """The git directory, and the name in it of a ref, the stash's log, the index or packed-refs."""
    if path.endswith(".lock"):
        return None
    if path.endswith(f"/{files.STASH_LOG}"):
        cuts = [len(path) - len(files.STASH_LOG) - 1]
    else:
        cuts = [at for at in range(len(path)) if path.startswith("/refs/", at)]
        cuts += [path.rfind("/")] * path.endswith(_WATCHED_NAMES)
    return next(((path[:at], path[at + 1 :]) for at in cuts if files.is_git_dir(path[:at])), None)
