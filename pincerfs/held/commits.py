"""Files that the host would run, which an agent has committed: the user's next checkout would bring them."""

from collections.abc import Sequence
from contextlib import closing

from pincerfs.git.mounted_commits import MountedCommit, accept, commits_through_mount
from pincerfs.host.xdg import state_folder
from twin.modes import Mode
from twin.request import Request
from twin.store.connection import Store
from twin.votes.content.autorun.table import objection_to_writing
from twin.votes.content.dependencies import Dependencies

_LINK = 0o120000


def doubted_commits(workspace: str) -> list[MountedCommit]:
    """Each version once, however many branches have it."""
    with closing(Store(state_folder())) as store, store.explained():
        commits = {each.version: each for each in commits_through_mount(store, workspace)}
    return [each for each in commits.values() if _runs(each, workspace)]


def _runs(commit: MountedCommit, workspace: str) -> bool:
    # The same bytes are on record only if their mode has changed, which switches on all that they hold.
    before = None if commit.old == commit.new else commit.old
    request = Request(Mode.WRITE, commit.path, "link" if commit.mode == _LINK else "file")
    return bool(
        objection_to_writing(request._replace(content=commit.new, replaces=before), workspace, Dependencies())
    )


def accept_all(commits: Sequence[MountedCommit]) -> None:
    if commits:
        with closing(Store(state_folder())) as store, store.explained():
            for commit in commits:
                accept(store, commit)
