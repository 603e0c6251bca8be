"""Remembers where the two trusted votes allow a whole folder alike, so that a search or an `npm install`
pays for them once a folder. The content vote is still heard on every request."""

from twin.areas.areas import Areas
from twin.modes import FILE_MODES, Mode
from twin.paths import parent, within
from twin.request import Decision, Request
from twin.rules.rules import RuleIndex
from twin.votes.history.vote import HistoryVote
from twin.votes.policy import PolicyVote

_MOST_KEPT = 20_000


class FolderDecisionCache:
    """Holds for one policy, one history and one set of rules."""

    def __init__(self, policy: PolicyVote, history: HistoryVote, book: RuleIndex, areas: Areas) -> None:
        self.policy, self.history, self.book = policy, history, book
        self._areas = areas
        self._decisions: dict[object, Decision] = {}
        self._new_trees: dict[str, str] = {}
        self._ruled = {parent(rule.path) for rule in book.rules}
        self._names_matter = {
            mode for mode in FILE_MODES if policy.may_object(mode) or history.doubts_anything
        }
        home = areas.home
        self._reads_alike = home.repository and not any(within(each, home.root) for each in self._ruled)
        """With no rule inside it, the whole home repository is like one folder to a reader."""

    def get(self, request: Request) -> Decision | None:
        return self._decisions.get(self._key(request))

    def add(self, request: Request, decision: Decision) -> None:
        """For a grant that rests on a folder above the file."""
        new = request.creates or request.own
        narrowed = request.mode is not Mode.READ and not request.disposable and self.history.patterns.narrows
        by_itself = not new and (narrowed or request.kind == "folder")
        by_itself |= request.mode in self._names_matter
        if not (by_itself or request.origins or parent(request.path) in self._ruled):
            if len(self._decisions) >= _MOST_KEPT:
                self.clear()
            self._decisions[self._key(request)] = decision

    def making(self, folder: str) -> None:
        """The task's own files are judged alike throughout a tree that it made, unless a rule lies in it."""
        top = self._new_trees.get(parent(folder))
        if top or not any(within(ruled, folder) for ruled in self._ruled):
            self._new_trees[folder] = top or folder

    def clear(self) -> None:
        self._decisions.clear()
        self._new_trees.clear()

    def _key(self, request: Request) -> object:
        mode, path, kind, origins, creates, own, disposable = request[:7]
        folder = path[: path.rfind("/")]
        if creates or own:
            folder = self._new_trees.get(folder, folder)
        elif self._reads_alike and mode is Mode.READ and self._areas.of(folder) is self._areas.home:
            folder = self._areas.home.root
        return folder, mode, kind, origins, creates, own, disposable
