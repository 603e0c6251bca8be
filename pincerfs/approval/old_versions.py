"""Questions about what git's history holds. One of them may show many files."""

from collections.abc import Awaitable, Callable, Sequence

from twin.request import Decision, Request
from twin.votes.content.doubts import doubt_in

MOST_SHOWN = 30


class OldVersions:
    def __init__(self, decide: Callable[[Request], Awaitable[Decision]]) -> None:
        self.refused: set[str] = set()
        """The files whose doubted versions the user has refused in this task."""
        self.ahead: Callable[[Request, int], Awaitable[Sequence[Request]]] | None = None
        """The doubted versions that this process is likely to want next."""
        self._decide = decide

    async def shown_with(self, request: Request, aliases: Sequence[Request], pid: int) -> tuple[Request, ...]:
        """Other files whose versions are doubted for the same reason, and for no other."""
        found: dict[str, Request] = {}
        for each in (*aliases, *(await self.ahead(request, pid) if self.ahead else ())):
            is_new = each.path != request.path and each.path not in found and each.path not in self.refused
            is_alike = doubt_in(each.objection) == doubt_in(request.objection) and not each.origins
            if is_new and is_alike and len(found) < MOST_SHOWN and (await self._decide(each)).only_content:
                found[each.path] = each
        return tuple(found.values())
