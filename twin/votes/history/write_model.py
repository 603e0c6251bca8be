"""Narrows writes in the home area to where similar and recent tasks wrote.

Past prompts vote for the files and folders that they wrote, more if they are alike or recent. A file stays
open while the chance that this prompt needs it is worth the share of the repository that it exposes. A
write is evidence only for its own folder, so no series of granted writes can creep into a new one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from twin.learning.writes import PromptWrites
from twin.modes import Stance
from twin.prompt.limits import run_ends
from twin.prompt.scope import PromptScope
from twin.prompt.terms import TermVector, likeness, unit
from twin.sanitize.access import Opinion, SanitizedRequest
from twin.sanitize.prf import Token, TokenPath, covers

PRICE = 0.8
"""The least chance of being needed at which a file stays open, in units of its share of the repository."""
SLOW_HALF_LIFE = 100  # In prompts that wrote.
FAST_HALF_LIFE = 4
RECENT_SHARE = 0.2
UNLIKE_WEIGHT = 0.15  # All unlike prompts together weigh this much, beside 1 for an identical one.
WORD_WEIGHT = 0.1  # The chance that a prompt of one word needs a file with that word in its name.

SETTLED_TASKS = 12
SETTLED_PROMPTS = 36
SETTLED_REPEATS = 0.6
ENOUGH_PROMPTS = 75

_NAMED = Opinion(Stance.ALLOW, "the task names it")


class WriteModel:
    def __init__(
        self, episodes: Sequence[PromptWrites], reading: PromptScope, task: int, home: int, tracked: int = 0
    ) -> None:
        """`episodes` come newest first. `home` segments lead to the root, which has `tracked` files."""
        self._reading = reading
        self._home = home
        self._wrote = [episode for episode in episodes if episode.writes]
        self.narrows = bool(reading.gists) and _settled(self._wrote)
        if not self.narrows:
            return
        self._mine = {path for episode in self._wrote if episode.task == task for path in episode.writes}
        self._files: dict[TokenPath, float] = defaultdict(float)
        self._folders: dict[TokenPath, float] = defaultdict(float)
        self._precedents: dict[TokenPath, list[str]] = defaultdict(list)
        self._hubs: dict[TokenPath, bool] = {}
        self._gist = _in_context(reading.gists)
        weighted = zip(_weights(self._wrote, self._gist), self._wrote, strict=True)
        ranked = sorted(weighted, key=lambda pair: -pair[0])
        self._closest = tuple(episode.prompt for _, episode in ranked[:3])
        breadths: dict[TokenPath, int] = {}
        for weight, episode in ranked:
            breadths.update(episode.folders)
            spread = len(episode.folders)
            weight /= spread**0.25  # A sweep over many folders says less about each.
            for folder in episode.folders:
                self._folders[folder] += weight
                self._precedents[folder].append(episode.prompt)
            for path in episode.writes:
                self._files[path] += weight * spread / len(episode.writes)
        # An agent can pad git's index, so the count is believed only so far.
        known = sum(breadths.values())
        size = min(max(tracked, known), 4 * known) + 30
        self._least = PRICE / size / _chance_of_writing(episodes, reading.words)

    def vote(self, access: SanitizedRequest) -> Opinion:
        path, folder = access.path[self._home :], access.folder[self._home :]
        if not access.made and self._is_named(access):
            return _NAMED
        if path in self._mine:
            return Opinion(Stance.ALLOW, "this task wrote it before")
        by_folder = self._folders.get(folder, 0) / (access.breadth + 1)
        chance = (by_folder + self._files.get(path, 0) / 1.25) / 2
        precedents = tuple(self._precedents.get(folder, ())[:3])
        if chance > self._least and not access.carries_folders:
            return Opinion(Stance.ALLOW, "similar or recent tasks wrote here", precedents=precedents)
        by_name = WORD_WEIGHT * sum(self._gist.get(word, 0) ** 2 for word in access.words)
        if by_name and chance + by_name > self._least:
            return Opinion(Stance.ALLOW, "the task has a word of its name")
        how_often = "seldom wrote here" if precedents else "wrote elsewhere"
        reason = f"similar and recent tasks {how_often}"
        return Opinion(Stance.UNSURE, reason, len(access.folder), self._closest, by_pattern=True)

    def _is_named(self, access: SanitizedRequest) -> bool:
        ends = run_ends(self._reading.typed, access.names, self._home)
        return any(not self._is_hub(access.path[self._home : end]) for end in ends)

    def _is_hub(self, folder: TokenPath) -> bool:
        """Most work lies below it, so its name is the project's own and picks nothing out."""
        if folder not in self._hubs:
            below = sum(covers(folder, known) for known in self._folders)
            self._hubs[folder] = below >= max(5, len(self._folders) / 3)
        return self._hubs[folder]


def _settled(wrote: Sequence[PromptWrites]) -> bool:
    """Is there enough evidence, and has the work stopped reaching into new folders?"""
    if len(wrote) >= ENOUGH_PROMPTS:
        return True
    if len({episode.task for episode in wrote}) < SETTLED_TASKS and len(wrote) < SETTLED_PROMPTS:
        return False
    visits = Counter(folder for episode in wrote for folder in episode.folders)
    repeats = sum(all(visits[folder] > 1 for folder in episode.folders) for episode in wrote)
    return repeats >= SETTLED_REPEATS * len(wrote)


def _in_context(gists: Sequence[TermVector]) -> TermVector:
    """The latest prompt, and each before it at half the weight of the next."""
    terms: dict[Token, float] = defaultdict(float)
    for age, gist in enumerate(reversed(gists)):
        for token, weight in gist.items():
            terms[token] += weight / 2**age
    return unit(terms)


def _weights(wrote: Sequence[PromptWrites], gist: TermVector) -> list[float]:
    """How much each episode says about this prompt. They add up to 1."""
    slow = [0.5 ** (age / SLOW_HALF_LIFE) for age in range(len(wrote))]
    fast = [0.5 ** (age / FAST_HALF_LIFE) for age in range(len(wrote))]
    unlike = UNLIKE_WEIGHT / sum(slow)
    alike = [fade * (likeness(each.gist, gist) ** 2 + unlike) for fade, each in zip(slow, wrote, strict=True)]
    per_alike, per_recent = (1 - RECENT_SHARE) / sum(alike), RECENT_SHARE / sum(fast)
    return [one * per_alike + other * per_recent for one, other in zip(alike, fast, strict=True)]


def _chance_of_writing(episodes: Sequence[PromptWrites], words: frozenset[Token]) -> float:
    """Naive Bayes on the prompt's words: this user's "why does" leads to fewer writes than their "yes"."""
    usual = (sum(bool(episode.writes) for episode in episodes) + 1) / (len(episodes) + 2)
    counts = {True: Counter[Token](), False: Counter[Token]()}
    for episode in episodes:
        counts[bool(episode.writes)].update(words.intersection(episode.words))
    odds = usual / (1 - usual)
    evidence = sum(
        math.log((counts[True][word] + 4 * usual) / (counts[False][word] + 4 * (1 - usual)) / odds)
        for word in words
    )
    # The words of one prompt are far from independent.
    odds *= math.exp(evidence / math.sqrt(len(words) or 1))
    return max(odds / (1 + odds), 0.05)
