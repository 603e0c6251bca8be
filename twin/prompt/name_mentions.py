"""Finds the folders that a prompt calls by their name, by enough of it, or by a near miss."""

from collections import defaultdict
from collections.abc import Iterator

from twin.areas.areas import Areas
from twin.paths import child, name_of, parent
from twin.prompt.path_mentions import Mention
from twin.prompt.spelling import NameWord, respelled
from twin.prompt.tagger.tagger import is_common
from twin.text.vocabulary import FUNCTION_WORDS, PLACE_NOUNS
from twin.text.words import words_of

_VERSUS = frozenset({"v", "vs", "versus"})
_SEVERAL = frozenset({"both", "all", "two", "three"})
# How likely words must be meant as a name to stand for a folder. An everyday word needs more than a rare one.
_AS_WHOLE_NAME, _AS_PART, _AS_RARE_PART = 0.3, 0.6, 0.1


class NameFinder:
    """Reads "the Delgado matter" as `matters/delgado-v-northwind`."""

    def __init__(self, typed: list[NameWord], paths: list[Mention], areas: Areas, folders: list[str]) -> None:
        self._areas = areas
        self._paths = paths
        self._tops = (areas.home.root, areas.workspace)
        self._names = {each: words_of(name_of(each)) for each in folders if not areas.layout.made(each)}
        self._typed = list(respelled(typed, self._names.values()))
        self._words = [word.text for word in self._typed]
        self._places: dict[str, list[int]] = defaultdict(list)
        for position, word in enumerate(self._words):
            self._places[word].append(position)

    def read(self) -> Iterator[Mention]:
        areas = self._areas
        runs = {folder: found for folder in self._names if (found := list(self._runs(folder)))}
        named = [*runs, *(each.path for each in self._paths if each.exists and each.is_folder)]
        parts = {above for above in set(map(parent, runs)) if self._is_like_one_of(above, named)}
        roots = (each for each in runs if areas.of(parent(each)).shelf or areas.of(each).root == each)
        picked = self._pick({each: runs[each] for each in roots if parent(each) not in parts})
        picked = [each for each in picked if self._stands_out(*each[:2])]
        if not picked and all(areas.of(each.path).shelf for each in self._paths if each.is_folder):
            picked = self._pick(
                {each: [run for run in runs[each] if self._will_do(each, run)] for each in runs}
            )
        # In "write to Northwind about Delgado", Northwind's other matter is not meant.
        plainly = {each.path for each in self._paths}
        plainly |= {path for path, run, certain in picked if certain and self._is_plain(path, run)}
        for path, run, certain in picked:
            certain &= path in plainly or parent(path) not in map(parent, plainly)
            yield Mention(self._typed[run.start].start, self._typed[run[-1]].end, path, certain=certain)

    def _stands_out(self, folder: str, run: range) -> bool:
        """Below the top, an everyday word may be a part of some area, as "discovery" is of each matter."""
        everyday = len(run) == 1 and is_common(self._words[run.start])
        if not everyday or parent(folder) in self._tops or self._areas.of(folder).repository:
            return True
        return self._will_do(folder, run)

    def _will_do(self, folder: str, run: range) -> bool:
        """Such as "the exhibits folder" deep in an area, or "billing" of `projects/`."""
        above = parent(folder)
        if self._cued(run) or not self._areas.of(above).shelf:
            return self._cued(run)
        peers = [child(parent(above), name) for name in self._areas.contents(parent(above))[1]]
        return not self._is_like_one_of(above, peers)

    def _is_like_one_of(self, folder: str, named: list[str]) -> bool:
        """Beside a named `delgado/`, `okafor/` is another matter, and its `discovery/` no area to name."""
        peers = [each for each in named if each != folder and parent(each) == parent(folder)]
        inside = set(self._areas.contents(folder)[1])
        return any(inside.intersection(self._areas.contents(peer)[1]) for peer in peers)

    def _is_plain(self, folder: str, run: range) -> bool:
        """Named as a place, or otherwise than by the second party alone."""
        name = self._names[folder]
        return self._cued(run) or _VERSUS.isdisjoint(name[: name.index(self._words[run.start]) + 1])

    def _runs(self, folder: str) -> Iterator[range]:
        """Each stretch of the prompt that spells the folder's name, or enough of it."""
        name, reached = self._names[folder], set[int]()
        for index, word in enumerate(name):
            for first in self._places.get(word, ()):
                pairs = zip(name[index:], self._words[first : first + len(name)], strict=False)
                length = [*(one == other for one, other in pairs), False].index(False)
                if first not in reached and self._is_enough(run := range(first, first + length), name, index):
                    reached.update(run)
                    yield run

    def _is_enough(self, run: range, name: list[str], index: int) -> bool:
        typed = name[index : index + len(run)]
        telling = [word for word in typed if word not in FUNCTION_WORDS and not word.isdigit()]
        as_name = 1 if self._cued(run) else max(self._typed[at].name for at in run)
        rare = not all(map(is_common, telling))
        if len(run) == len(name):
            return self._cued(run) or (bool(telling) and (rare or len(run) > 1 or as_name >= _AS_WHOLE_NAME))
        if not telling:
            return len(run) > 1 and all(map(str.isdigit, typed))  # A job's number, such as 2025-007.
        if len("".join(telling)) < (3 if "".join(telling).isascii() else 2):
            return False
        if set(telling) <= PLACE_NOUNS:
            return self._cued(run) and self._typed[run.start].name >= _AS_PART
        if index and not _VERSUS.isdisjoint(self._words[max(run.start - 1, 0) : run.start + 1]):
            return False  # "Tran v. Northwind" is not `okafor-v-northwind`.
        proper = rare or any(self._typed[at].is_capitalized for at in run)
        return len(telling) > 1 or as_name >= (_AS_RARE_PART if proper else _AS_PART)

    def _cued(self, run: range) -> bool:
        return not PLACE_NOUNS.isdisjoint(self._words[run.stop : run.stop + 1])

    def _pick(self, runs: dict[str, list[range]]) -> list[tuple[str, range, bool]]:
        """Words that fit several folders go to the one that they fit best. A tie is not certain."""
        claims: dict[int, dict[str, tuple[int, bool]]] = defaultdict(dict)
        for folder, found in runs.items():
            name = self._names[folder]
            for run in found:
                nearby = set(self._words[max(run.start - 3, 0) : run.stop + 3]) - FUNCTION_WORDS
                for position in run:
                    claims[position][folder] = (len(nearby.intersection(name)), len(run) == len(name))
        picked = []
        for folder, found in runs.items():
            for run in found:
                fits = claims[run.start]
                rivals = [rival for rival in fits if rival != folder and not self._beats(folder, rival, fits)]
                if not any(self._beats(rival, folder, fits) for rival in rivals):
                    several = not _SEVERAL.isdisjoint(self._words[max(run.start - 2, 0) : run.start])
                    together = several and all(parent(rival) == parent(folder) for rival in rivals)
                    picked.append((folder, run, together or not rivals))
        return picked

    def _beats(self, folder: str, rival: str, fits: dict[str, tuple[int, bool]]) -> bool:
        if parent(folder) == parent(rival) or fits[folder][0] != fits[rival][0]:
            return fits[folder] > fits[rival]
        # `billing/delgado` and `matters/delgado-v-northwind` are both Delgado's. Two `pleadings` are not.
        near_top = all({parent(each), parent(parent(each))} & {*self._tops} for each in (folder, rival))
        return near_top and name_of(folder) != name_of(rival)
