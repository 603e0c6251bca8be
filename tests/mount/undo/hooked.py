"""The journal without a mount: the same operations, with its hooks called as the filesystem calls them."""

import os
from contextlib import contextmanager

import trio

from pincerfs.host import disk
from pincerfs.host.xdg import state_folder
from pincerfs.journal.recorder import Journal
from pincerfs.journal.storage import JournalStore
from pincerfs.journal.undo.work import JournalledWork, entries_of
from tests.mount.undo.trees import Plain

CREATIONS = ("mkdir", "mkfifo", "symlink")
BYTE_CHANGES = ("write", "append", "overwrite", "truncate")


class Hooked(Plain):
    def __init__(self, root, days=14, limit=1 << 30):
        super().__init__(root)
        self.journal = Journal(state_folder(), self.root, days, limit)
        self.plain = Plain(root)

    @contextmanager
    def task(self, number=1):
        self.journal.begin(number)
        try:
            yield self
        finally:
            self.journal.end()

    def apply(self, operation, path, *more):
        whole, journal = f"{self.root}/{path}", self.journal
        if operation == "create":
            journal.creating(whole)
            self._finish(whole, "create", path, b"")
            return self.apply("append", path, *more)
        if operation in CREATIONS or operation == "link":
            whole = f"{self.root}/{more[0]}" if operation == "link" else whole
            journal.creating(whole)
        elif operation in ("unlink", "rmdir"):
            self._removing(whole)
        elif operation in ("rename", "exchange"):
            old, whole = whole, f"{self.root}/{more[0]}"
            if os.path.lexists(whole) and os.lstat(old).st_ino == os.lstat(whole).st_ino:
                return  # The kernel answers this by itself.
            if operation == "rename" and os.path.lexists(whole):
                self._removing(whole)
            journal.moving(old, whole, operation == "exchange")
        else:
            with disk.opened(whole, os.O_PATH) as fd:
                trio.run(journal.changing, whole, fd, operation in BYTE_CHANGES)
                try:
                    return self.plain.apply(operation, path, *more)
                finally:
                    journal.changed(whole, os.fstat(fd))
        self._finish(whole, operation, path, *more)

    def _removing(self, path):
        with disk.parent_of(path) as (folder, name):
            trio.run(self.journal.removing, path, folder, name)

    def _finish(self, path, *step):
        try:
            self.plain.apply(*step)
        except OSError:
            self.journal.failed(path)
            raise
        self.journal.changed(path, disk.status_if_present(path))


def entries():
    return JournalStore(state_folder()).entries()


def undo(task=None, paths=(), force=False):
    """Undo the last entry, or the one named. Returns the reason for each path that was not simply undone."""
    whole = entries()
    wanted = task or whole[0].id
    work = JournalledWork(wanted, entries_of(wanted, whole), whole)
    root = work.entry.workspace
    report = work.undo([f"{root}/{path}" for path in paths], force)
    reasons = [(each.change.path, each.reason) for each in report.files]
    reasons += [(each.path, each.reason) for each in report.git]
    return {os.path.relpath(path, root): why for path, why in reasons if why}
