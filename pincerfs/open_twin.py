"""Opening the twin that the user's settings ask for."""

from pincerfs.config.settings import Settings
from pincerfs.gate.provenance import Provenance
from pincerfs.git.workspace import DiskTree
from twin.roots import Roots
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.vote import ContentVote


def open_twin(
    store: Store,
    workspace: str,
    settings: Settings,
    provenance: Provenance,
    content: ContentVote,
    roots: Roots | None = None,
) -> Twin:
    layout = DiskTree(workspace, provenance.made, roots, provenance.origins)
    if settings.model == "claude":
        from pincerfs.config.claude import open_claude_twin

        return open_claude_twin(store, workspace, layout, content, settings)
    return Twin(store, workspace, layout, content)
