"""Finds the folders that a prompt calls by their name, or by enough of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from twin.areas.areas import Areas
from twin.paths import child, parent
from twin.prompt.path_mentions import Mention
from twin.text.vocabulary import FUNCTION_WORDS, PLACE_NOUNS, is_everyday
from twin.text.words import WORD, words_of

_ELSEWHERE = re.compile(r"(?:\b\w+://|(?<!\S)~?/)\S+")
_VERSUS = frozenset({"v", "vs", "versus"})


def _path_span(mention: Mention, text: str) -> tuple[int, int]:
    """The end of "matters/delgado" is no path, but it may be a name."""
    short_name = not mention.exists and "." not in mention.path.rpartition("/")[2]
    return mention.start, text.rfind("/", 0, mention.end) if short_name else mention.end


class NameFinder:
    """Reads "the Delgado matter" as `matters/delgado-v-northwind`."""

    def __init__(self, text: str, paths: list[Mention], areas: Areas) -> None:
        self._areas = areas
        self._paths = paths
        spans = [match.span() for match in _ELSEWHERE.finditer(text)]
        spans += [_path_span(each, text) for each in paths if "/" in text[each.start : each.end]]
        taken = {at for span in spans for at in range(*span)}
        self._matches = [match for match in WORD.finditer(text) if match.start() not in taken]
        self._words = [match[0] for match in self._matches]
        self._places: dict[str, list[int]] = defaultdict(list)
        for position, word in enumerate(self._words):
            self._places[word].append(position)

    def read(self, folders: list[str]) -> Iterator[Mention]:
        areas = self._areas
        runs = {folder: found for folder in folders if (found := list(self._runs(folder)))}
        runs = {folder: found for folder, found in runs.items() if not areas.layout.made(folder)}
        named = [*runs, *(each.path for each in self._paths if each.exists and each.is_folder)]
        parts = {above for above in set(map(parent, runs)) if self._is_like_one_of(above, named)}
        roots = (each for each in runs if areas.of(parent(each)).shelf or areas.of(each).root == each)
        picked = self._pick(runs, (each for each in roots if parent(each) not in parts), self._stands_out)
        if not picked and all(areas.of(each.path).shelf for each in self._paths if each.is_folder):
            picked = self._pick(runs, runs, self._will_do)
        # In "write to Northwind about Delgado", Northwind's other matter is not meant.
        plainly = {each.path for each in self._paths} | {
            path for path, run in picked if self._is_plain(path, run)
        }
        for path, run in picked:
            if path in plainly or parent(path) not in map(parent, plainly):
                yield Mention(self._matches[run.start].start(), self._matches[run[-1]].end(), path)

    def _stands_out(self, folder: str, run: range) -> bool:
        """An everyday word for a folder below the top may well be meant as just a word."""
        areas = self._areas
        everyday = len(run) == 1 and is_everyday(self._words[run.start])
        at_top = parent(folder) in (areas.home.root, areas.workspace)
        return not everyday or at_top or self._cued(run) or areas.of(folder).repository

    def _will_do(self, folder: str, run: range) -> bool:
        """Where nothing else is named: "the exhibits folder" deep in an area, or "billing" of `projects/`."""
        above = parent(folder)
        if self._cued(run) or not self._areas.of(above).shelf:
            return self._cued(run)
        peers = [child(parent(above), name) for name in self._areas.contents(parent(above))[1]]
        return not self._is_like_one_of(above, peers)

    def _is_like_one_of(self, folder: str, named: list[str]) -> bool:
        """Beside a named `delgado/`, `okafor/` is another matter, and its `discovery/` no area to name."""
        peers = [each for each in named if each != folder and parent(each) == parent(folder)]
        return any(
            set(self._areas.contents(peer)[1]) & set(self._areas.contents(folder)[1]) for peer in peers
        )

    def _is_plain(self, folder: str, run: range) -> bool:
        """Named as a place, or otherwise than by the second party alone."""
        name = words_of(folder.rpartition("/")[2])
        return self._cued(run) or _VERSUS.isdisjoint(name[: name.index(self._words[run.start]) + 1])

    def _runs(self, folder: str) -> Iterator[range]:
        """Each stretch of the prompt that spells the folder's name, or enough of it."""
        name = words_of(folder.rpartition("/")[2])
        for index, word in enumerate(name):
            for first in self._places.get(word, ()):
                length = 1
                while name[index + length : index + length + 1] == (
                    self._words[first + length : first + length + 1] or None
                ):
                    length += 1
                if self._is_enough(run := range(first, first + length), name, index):
                    yield run

    def _is_enough(self, run: range, name: list[str], index: int) -> bool:
        typed = name[index : index + len(run)]
        telling = [word for word in typed if word not in FUNCTION_WORDS and not word.isdigit()]
        rare = not all(map(is_everyday, telling))
        if len(run) == len(name):
            return bool(telling) or self._cued(run)
        if len("".join(telling)) < (3 if "".join(telling).isascii() else 2) or set(telling) <= PLACE_NOUNS:
            return False
        if index and not _VERSUS.isdisjoint(self._words[max(run.start - 1, 0) : run.start + 1]):
            return False  # "Tran v. Northwind" is not `okafor-v-northwind`.
        leads = all(word.isdigit() or is_everyday(word) for word in name[:index])
        party = index > 0 and name[index - 1] in _VERSUS
        return self._cued(run) or (rare and (leads or party or len(telling) > 1))

    def _cued(self, run: range) -> bool:
        before = self._words[max(run.start - 1, 0) : run.start]
        return not PLACE_NOUNS.isdisjoint(before + self._words[run.stop : run.stop + 1])

    def _pick(
        self, spelled: dict[str, list[range]], folders: Iterable[str], counts: Callable[[str, range], bool]
    ) -> list[tuple[str, range]]:
        """Words that fit several folders go to the one that they fit best, or to none."""
        runs = {each: [run for run in spelled[each] if counts(each, run)] for each in folders}
        claims: dict[int, dict[str, tuple[int, bool]]] = defaultdict(dict)
        for folder, found in runs.items():
            size = len(words_of(folder.rpartition("/")[2]))
            fit = len({position for run in found for position in run})
            for run in found:
                for position in run:
                    claims[position][folder] = (min(fit, size), len(run) == size)
        return [
            (folder, run)
            for folder, found in runs.items()
            for run in found
            if all(
                self._beats(folder, rival, claims[run.start])
                for rival in claims[run.start]
                if rival != folder
            )
        ]

    def _beats(self, folder: str, rival: str, fits: dict[str, tuple[int, bool]]) -> bool:
        if parent(folder) == parent(rival):
            return fits[folder] > fits[rival]
        # `billing/delgado` and `matters/delgado-v-northwind` are both Delgado's. Two `pleadings` are not.
        tops = (self._areas.home.root, self._areas.workspace)
        near_top = all(parent(each) in tops or parent(parent(each)) in tops for each in (folder, rival))
        shared = folder.rpartition("/")[2] == rival.rpartition("/")[2]
        return fits[folder][0] > fits[rival][0] or (
            near_top and not shared and fits[folder][0] == fits[rival][0]
        )
