"""Changing git's files as git does: under a lock file beside each, so a git that runs meanwhile is safe."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from pincerfs.host.disk import status_if_present
from pincerfs.journal.copies import open_regular
from pincerfs.journal.git import files, reflogs
from pincerfs.journal.git.index import index_bytes
from pincerfs.journal.undo.steps import Edits


class GitWriter:
    def __init__(self, edits: Edits, message: str) -> None:
        self._edits, self._message = edits, message

    def set_ref(self, git_dir: str, ref: str, expected: str, value: str) -> None:
        """An empty value deletes it."""
        path = f"{git_dir}/{ref}"
        old_commit = files.resolved(git_dir, expected)
        with self._locked(path, f"{value}\n", lambda: files.value_of(git_dir, ref) == expected):
            if value:
                self._put_in_place(path)
            else:
                self._unpack(git_dir, ref)
                self._remove(path)
                self._remove(f"{git_dir}/logs/{ref}")
        if not value:
            self._remove_empty_folders(git_dir, ref)
        elif ref != files.STASH and (commit := files.resolved(git_dir, value)):
            users = [f"{git_dir}{user}/logs/HEAD" for user in files.users_of(git_dir, ref)]
            for log in (f"{git_dir}/logs/{ref}", *users):
                with suppress(OSError), open(open_regular(log, os.O_WRONLY | os.O_APPEND), "w") as file:
                    file.write(reflogs.line_for(old_commit, commit, self._message))

    def set_text(self, path: str, expected: str, text: str) -> None:
        with self._locked(path, text, lambda: files.read_text(path) == expected):
            self._put_in_place(path)

    def set_index(self, git_dir: str, expected: bytes, content: bytes) -> None:
        path = f"{git_dir}/index"
        # git looks again at files that are as new as the index. A later time would hide their changes.
        mtime_ns = status.st_mtime_ns if (status := status_if_present(path)) else 0
        with self._locked(path, content, lambda: index_bytes(git_dir) == expected, mtime_ns):
            self._put_in_place(path)

    @contextmanager
    def _locked(
        self, path: str, content: str | bytes, unchanged: Callable[[], bool], mtime_ns: int = 0
    ) -> Iterator[None]:
        self._edits.make_folders_above(path)
        with ExitStack() as stack:
            try:
                stack.enter_context(self._edits.drafted(f"{path}.lock", os.fsencode(content), None, mtime_ns))
            except FileExistsError:
                raise OSError(errno.EBUSY, f"{path}.lock exists; let git finish, and undo again") from None
            if not unchanged():
                raise OSError(errno.EBUSY, "git changed it just now; undo again")
            yield

    def _put_in_place(self, path: str) -> None:
        if os.path.isdir(path):
            self._edits.remove(path)
        self._edits.move(f"{path}.lock", path, replacing=status_if_present(path) is not None)

    def _unpack(self, git_dir: str, ref: str) -> None:
        if ref in files.packed_refs(git_dir):
            old, kept, dropping = files.read_text(path := f"{git_dir}/packed-refs"), [], False
            for line in old.removesuffix("\n").split("\n"):
                # A line that starts with ^ belongs to the tag above it.
                dropping = line.partition(" ")[2] == ref or (dropping and line.startswith("^"))
                kept += [] if dropping else [f"{line}\n"]
            self.set_text(path, old, "".join(kept))

    def _remove(self, path: str) -> None:
        if status_if_present(path):
            self._edits.remove(path)

    def _remove_empty_folders(self, git_dir: str, ref: str) -> None:
        while (ref := ref.rpartition("/")[0]).count("/") > 1:
            for folder in (f"{git_dir}/{ref}", f"{git_dir}/logs/{ref}"):
                with suppress(OSError):
                    self._edits.remove(folder)
