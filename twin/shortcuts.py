"""Remembers where the two trusted votes allow a whole folder alike, so that a search or an `npm install`
pays for them once a folder. The content vote is still heard on every request."""

from twin.history import History
from twin.paths import parent
from twin.policy import Policy
from twin.request import Decision, Mode, Request
from twin.rules import Rulebook

_MOST_KEPT = 20_000


class Shortcuts:
    """Holds for one policy, one history and one set of rules."""

    def __init__(self, policy: Policy, history: History, book: Rulebook) -> None:
        self.policy, self.history, self.book = policy, history, book
        self._decisions: dict[object, Decision] = {}
        self._ruled = {parent(rule.path) for rule in book.rules}
        self._names_matter = policy.closes_anything or history.doubts_anything

    def get(self, request: Request) -> Decision | None:
        return self._decisions.get(_key(request))

    def add(self, request: Request, decision: Decision) -> None:
        """For a grant that rests on a folder above the file."""
        new = request.creates or request.own
        narrowed = request.mode is not Mode.READ and not request.disposable and self.history.patterns.narrows
        by_itself = not new and (narrowed or request.kind == "folder")
        if not (self._names_matter or by_itself or request.origins or parent(request.path) in self._ruled):
            if len(self._decisions) >= _MOST_KEPT:
                self.clear()
            self._decisions[_key(request)] = decision

    def clear(self) -> None:
        self._decisions.clear()


def _key(request: Request) -> object:
    mode, path, kind, origins, creates, own, disposable = request[:7]
    return path[: path.rfind("/")], mode, kind, origins, creates, own, disposable
