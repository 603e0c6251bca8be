"""Puts the twin, git and the journal behind one gate. A mount and a dry run are wired alike."""

from collections.abc import Callable

from pincerfs.approval.questions import QuestionQueue
from pincerfs.config.settings import Settings
from pincerfs.gate.gate import Gate
from pincerfs.gate.provenance import Provenance
from pincerfs.git.facts import GitFacts
from pincerfs.git.outside import outside_git_dirs
from pincerfs.host.xdg import cache_folder, private_folders
from pincerfs.journal.recorder import Journal
from pincerfs.open_twin import open_twin
from twin.roots import Roots
from twin.store.connection import Store
from twin.votes.content.dependencies import Dependencies
from twin.votes.content.vote import ContentVote


class GateParts:
    def __init__(
        self,
        store: Store,
        workspace: str,
        settings: Settings,
        questions: QuestionQueue,
        on_activity: Callable[[], None],
    ) -> None:
        self.roots = Roots(workspace, outside_git_dirs(workspace))
        self.content = ContentVote(cache_folder())
        provenance = Provenance(store)
        self.content.dependencies = Dependencies(provenance.made)
        self.twin = open_twin(store, workspace, settings, provenance, self.content, self.roots)
        self.git = GitFacts(store, self.roots.git_dirs)
        self.gate = Gate(
            self.roots,
            frozenset(map(str, private_folders())),
            twin=self.twin,
            content=self.content,
            questions=questions,
            provenance=provenance,
            journal=Journal(store.folder, workspace, settings.undo_days, int(settings.undo_limit_mb * 2**20)),
            store=store,
            git=self.git,
            twin_reads_bytes=settings.model != "embedded",
            on_activity=on_activity,
        )
        self.git.serve(self.gate, self.content)
