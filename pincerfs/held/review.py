"""What waits for the user, and applying or discarding it. None of this needs a mount."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pincerfs.git.mounted_commits import MountedCommit
from pincerfs.held.commits import accept_all, doubted_commits
from pincerfs.held.merging.unmask import unmasked
from pincerfs.held.merging.updates import updated
from pincerfs.held.store import HeldFile, HeldStore
from pincerfs.held.version import ABSENT, Version, version_at
from pincerfs.host import disk
from twin.errors import Problem
from twin.paths import lineage, within
from twin.votes.content.settings.git_masking import HEADING

CONFLICT = "conflict: the real file has changed since the agent's version was made"
STILL_MASKED = "it cannot be applied, since masked values would take the place of your secrets"


class HeldChange(NamedTuple):
    held: HeldFile
    real: Version
    seen: Version
    """The agent's version, as it was when the user was shown it."""
    proposed: Version
    """What applying would leave."""
    obstacle: str
    commit: MountedCommit | None = None
    """Set if this is no held file, but a commit of such a file. Applying it only takes it off the list."""

    @property
    def path(self) -> str:
        return self.held.path


def waiting(store: HeldStore, workspace: str) -> list[HeldChange]:
    """The removal of a folder is left out: it goes with that of the files in it."""
    store.drop_settled(workspace)
    found = (_change(store, held) for held in store.of_workspace(workspace))
    changes = [each for each in found if each.seen.mode or not each.real.is_folder]
    return changes + [_committed(commit) for commit in doubted_commits(workspace)]


def _committed(commit: MountedCommit) -> HeldChange:
    old, new = (
        ABSENT if commit.old is None else Version(commit.old, commit.mode),
        Version(commit.new, commit.mode),
    )
    reason = (
        f"committed on the branch {commit.branch} ({commit.commit[:12]}); a checkout would put it in place"
    )
    return HeldChange(HeldFile(commit.path, "", "", reason), old, new, new, "", commit)


def _change(store: HeldStore, held: HeldFile) -> HeldChange:
    real, seen = version_at(held.path), store.version(held)
    proposed, obstacle = seen, "" if real.digest() in (held.base, seen.digest()) else CONFLICT
    if held.base_settings and seen.content.startswith(HEADING):
        obstacle = STILL_MASKED
    elif update := updated(held, real, seen):
        proposed, obstacle = update.version, "" if update.base == real else CONFLICT
    elif held.path in store.masked and not held.base_settings and real.is_file and seen.is_file:
        content = unmasked(held.path, real.content, seen.content)
        # Masked copies are often made with a mode that suits a file without secrets.
        proposed = Version(seen.content if content is None else content, real.mode)
        obstacle = STILL_MASKED if content is None else obstacle
    return HeldChange(held, real, seen, proposed, obstacle)


def apply(
    store: HeldStore, workspace: str, changes: Sequence[HeldChange], force: bool = False
) -> dict[str, str]:
    """Writes the very bytes that were shown, saved for undo. Returns why each path was left as it is."""
    from pincerfs.journal.user_edits import user_edits

    left: dict[str, str] = {}
    accept_all([each.commit for each in changes if each.commit])
    with user_edits(workspace, "review --apply") as edits:
        for change in sorted(files_among(changes), key=lambda each: each.path, reverse=True):
            path, new = change.path, change.proposed
            try:
                if change.obstacle and not (force and change.obstacle == CONFLICT):
                    raise Problem(change.obstacle)
                if version_at(path) != change.real:
                    raise Problem(CONFLICT)
                if change.real.is_folder or not new.mode:
                    edits.remove(path)
                if new.is_link:
                    edits.symlink(path, new.content)
                elif new.mode:
                    edits.write(path, new.content, new.mode & ~0o7000)
            except Problem as problem:
                left[path] = str(problem)
            else:
                _applied(store, change)
    return left


def _applied(store: HeldStore, change: HeldChange) -> None:
    store.reload()
    if held := store.files.get(change.path):
        if store.version(held) == change.seen:
            store.drop(held.path)
        else:
            store.put(held._replace(base=change.proposed.digest()))  # The agent has gone on with it.
    for folder in _removed_folders_above(store, change.path):
        if len(store.below(folder)) == 1:
            with suppress(OSError), disk.parent_of(folder) as (fd, name):
                os.rmdir(name, dir_fd=fd)
            store.drop(folder)


def discard(store: HeldStore, changes: Sequence[HeldChange]) -> None:
    store.reload()
    for change in files_among(changes):
        for path in (change.path, *_removed_folders_above(store, change.path)):
            if path in store.files:
                store.drop(path)


def _removed_folders_above(store: HeldStore, path: str) -> list[str]:
    held = (store.files.get(folder) for folder in lineage(os.path.dirname(path)))
    return [each.path for each in held if each and not each.data]


def files_among(changes: Sequence[HeldChange]) -> list[HeldChange]:
    return [each for each in changes if not each.commit]


def named(changes: Sequence[HeldChange], paths: Sequence[str]) -> list[HeldChange]:
    return [each for each in changes if not paths or any(within(each.path, path) for path in paths)]
