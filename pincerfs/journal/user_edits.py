"""Changes that one of the user's own commands makes. They are journalled as a prompt's are."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from pincerfs.host.disk import status_if_present
from pincerfs.host.xdg import state_folder
from pincerfs.journal.hooks import ChangeHooks, Unsaved
from pincerfs.journal.saving import FileKeeper
from pincerfs.journal.storage import JournalStore, next_users_id, note_remade
from pincerfs.journal.undo.steps import Edits, spare_name
from twin.errors import Problem


@contextmanager
def journalled(store: JournalStore, workspace: str, anyway: bool, **label: str) -> Iterator[Edits]:
    """Nothing is pruned and there is no limit, or the command might not be able to finish."""
    log = store.new_log(workspace, **label)
    edits = Edits(ChangeHooks(log, FileKeeper(None)), anyway)
    store.release_reserve()
    try:
        yield edits
    finally:
        if edits.remade:
            note_remade(log.folder, edits.remade)
        log.close()


class UserEdits:
    """Each step is atomic and follows no link."""

    def __init__(self, edits: Edits, entry_id: str) -> None:
        self._edits = edits
        self.id = entry_id
        """`mountctl undo` with this id takes the changes back."""

    def write(self, path: str, content: bytes, mode: int) -> None:
        draft = f"{os.path.dirname(path)}/{spare_name()}"
        with _explained(path):
            self._edits.make_folders_above(path)
            with self._edits.drafted(draft, content, mode):
                self._edits.move(draft, path, replacing=status_if_present(path) is not None)

    def symlink(self, path: str, target: str | bytes) -> None:
        self.write(path, os.fsencode(target), stat.S_IFLNK)

    def remove(self, path: str) -> None:
        with _explained(path):
            if status_if_present(path):
                self._edits.remove(path)


@contextmanager
def user_edits(workspace: str, command: str) -> Iterator[UserEdits]:
    """`command` is what `diff --list` shows for them."""
    store = JournalStore(state_folder())
    entry_id = next_users_id(store.entries())
    with journalled(store, workspace, False, id=entry_id, command=command) as edits:
        yield UserEdits(edits, entry_id)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, Unsaved) as error:
        raise Problem(f"{path} was left as it is: {getattr(error, 'strerror', None) or error}") from error
