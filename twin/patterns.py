"""Narrows writes in the home area to where similar and recent tasks wrote."""

from collections import defaultdict
from collections.abc import Sequence

from twin.access import Access, Opinion
from twin.episodes import Episode
from twin.gist import likeness
from twin.prf import TokenPath
from twin.reading import Reading
from twin.request import Stance

LEAST_TASKS = 12


class Patterns:
    def __init__(self, episodes: Sequence[Episode], reading: Reading, task: int, home: int) -> None:
        self._home = home
        self._reading = reading
        self.narrows = bool(reading.gists) and len({each.task for each in episodes}) >= LEAST_TASKS
        self._chance: dict[TokenPath, float] = defaultdict(float)
        total = 0.0
        for age, episode in enumerate(episodes if self.narrows else ()):
            weight = 0.99**age * (0.1 + likeness(episode.gist, reading.gists[-1]))
            total += weight
            for folder in {path[:-1] for path in episode.writes}:
                self._chance[folder] += weight
        self._total = total

    def vote(self, access: Access) -> Opinion:
        if not self._reading.typed.isdisjoint(access.names[self._home :]) and not access.made:
            return Opinion(Stance.ALLOW, "the task names it")
        if self._chance[access.folder[self._home :]] > 0.002 * self._total * access.breadth:
            return Opinion(Stance.ALLOW, "similar or recent tasks wrote here")
        return Opinion(Stance.UNSURE, "similar and recent tasks did not write here", len(access.folder))
