"""Taking back what a prompt staged, path by path, so that what the user staged meanwhile stays."""

import os
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pincerfs.journal.copies import open_regular
from pincerfs.journal.git.watch import IndexStep

if TYPE_CHECKING:
    from pincerfs.journal.git.objects import History

Staged = frozenset[bytes]
"""One path's rows in the index, as `git ls-files -v --stage` begins them. A conflict has several."""
_SUBMODULE = b"160000"


def staged_anything(git_dir: str | None, steps: Sequence[IndexStep]) -> bool:
    from pincerfs.git.run import GitFailed
    from pincerfs.journal.git.objects import History

    try:
        history = History(git_dir or "")
        return any(_rows(history, step.old) != _rows(history, step.new) for step in steps)
    except (GitFailed, FileNotFoundError):
        return all(os.path.exists(step.new) for step in steps)


class IndexUndo:
    """Raises GitFailed if one of the versions cannot be read."""

    def __init__(self, history: "History", git_dir: str, steps: Sequence[IndexStep], head: str) -> None:
        """`head` is the commit that will be checked out."""
        self._history, self._git_dir = history, git_dir
        self.before = index_bytes(git_dir)
        now = _by_path(_rows(history, f"{git_dir}/index" if self.before else ""))
        wanted: dict[bytes, Staged] = {}
        based_on: dict[bytes, str] = {}
        for step in reversed(steps):
            old_rows, new_rows = _rows(history, step.old), _rows(history, step.new)
            paths = {row.partition(b"\t")[2] for row in old_rows ^ new_rows}
            old, new = (_by_path(rows, paths) for rows in (old_rows, new_rows))
            for path in paths:
                if wanted.get(path, now.get(path, Staged())) == new.get(path, Staged()):
                    wanted[path], based_on[path] = old.get(path, Staged()), step.head
        self._follow_commits(wanted, based_on, head)
        self.changes = {path: rows for path, rows in wanted.items() if rows != now.get(path, Staged())}

    def _follow_commits(self, wanted: dict[bytes, Staged], based_on: dict[bytes, str], head: str) -> None:
        """Where a path was committed since, or its old content was pruned, the index agrees with `head`."""
        history = self._history
        objects = {path: _objects(rows) for path, rows in wanted.items()}
        present = history.present({head, *based_on.values()}.union(*objects.values()))
        outdated = {path for path, ids in objects.items() if not ids <= present}
        others = set(based_on.values()) - {head}
        committed = history.files(head) if outdated or others else {}
        for other in others:
            then = history.files(other) if other in present else {}
            outdated |= {p for p in wanted if based_on[p] == other and then.get(p) != committed.get(p)}
        for path in outdated:
            flag = b"S" if any(row[:1] == b"S" for row in wanted[path]) else b"H"
            wanted[path] = Staged([b"%s %s" % (flag, committed[path])] if path in committed else [])

    def result(self) -> bytes:
        rows = [(row, path) for path, staged in sorted(self.changes.items()) for row in sorted(staged)]
        nothing = b"0" * (64 if self._history.hash_name == "sha256" else 40)
        orders = [b"0 %s\t%s\0" % (nothing, path) for path in self.changes]
        orders += [b"%s\t%s\0" % (row[2:], path) for row, path in rows]
        flagged = {
            "--skip-worktree": [path for row, path in rows if row[:1] in b"Ss"],
            "--assume-unchanged": [path for row, path in rows if row[:1] in b"hs"],
        }
        with TemporaryDirectory() as folder:
            if self.before:
                with open(f"{folder}/index", "wb") as copy:
                    copy.write(self.before)
            update = (f"{folder}/index", "update-index", "--no-split-index", "--clear-resolve-undo", "-z")
            self._history.on_index(*update, "--index-info", given=b"".join(orders))
            for flag, paths in flagged.items():
                if paths:
                    self._history.on_index(*update, flag, "--stdin", given=b"\0".join([*paths, b""]))
            return index_bytes(folder)


def index_bytes(git_dir: str) -> bytes:
    try:
        with open(open_regular(f"{os.path.realpath(git_dir)}/index"), "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def _rows(history: "History", index: str) -> set[bytes]:
    if not (index and os.path.getsize(index)):
        return set()
    return set(history.on_index(index, "ls-files", "-v", "--stage", "-z").split(b"\0")[:-1])


def _by_path(rows: set[bytes], paths: set[bytes] | None = None) -> dict[bytes, Staged]:
    staged: dict[bytes, Staged] = {}
    for row in rows:
        facts, _, path = row.partition(b"\t")
        if paths is None or path in paths:
            staged[path] = staged.get(path, Staged()) | {facts}
    return staged


def _objects(rows: Staged) -> set[str]:
    return {oid.decode() for _, mode, oid, _ in map(bytes.split, rows) if mode != _SUBMODULE}
