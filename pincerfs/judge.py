"""Opening the twin that the user's settings ask for."""

from collections.abc import Sequence

from pincerfs.layout import DiskLayout
from pincerfs.provenance import Provenance
from pincerfs.settings import Settings
from twin.content import ContentVote
from twin.store import Store
from twin.twin import Twin


def open_twin(
    store: Store,
    workspace: str,
    settings: Settings,
    provenance: Provenance,
    content: ContentVote,
    annexes: Sequence[str] = (),
) -> Twin:
    layout = DiskLayout(workspace, provenance.made, annexes)
    if settings.model == "claude":
        from pincerfs.model import open_claude_twin

        return open_claude_twin(store, workspace, layout, content, settings)
    return Twin(store, workspace, layout, content)
