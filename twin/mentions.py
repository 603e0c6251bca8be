"""Finds the places that a prompt names: by path, or a folder by its name.

Names from the disk are only ever compared with what the user typed, and what comes out is passed on as
tokens. The search is bounded, so in a huge tree a deep folder has to be named by its path.
"""

import os
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from twin.areas import Areas
from twin.layout import Entry
from twin.paths import child, parent, within
from twin.vocabulary import COLLECTIVE_NOUNS, FUNCTION_WORDS, PLACE_NOUNS, is_everyday
from twin.words import LETTER, WORD, fold, words_of

_MOST_FOLDERS_WALKED = 250
_MOST_ENTRIES_WALKED = 6000
_PATH_START = re.compile(rf"(?<!{LETTER})(?<![/~_])(?<!\w[.-])(?<![\s\"'`(]\.)(?<!^\.)\S")
_PATH_END = re.compile(rf"(?!{LETTER}|[._-]+{LETTER})")
_NEW_NAME = re.compile(r"[\w.+-]*\w(?![\w./+*-]*[\w/*])")
_PLURAL = re.compile(r"[a-z]{2}[^suia]s$")
_ELSEWHERE = re.compile(r"(?:\b\w+://|(?<!\S)~?/)\S+")
_VERSUS = frozenset({"v", "vs", "versus"})


class Mention(NamedTuple):
    start: int
    end: int
    path: str
    is_folder: bool = True
    exists: bool = True


def mentions(text: str, prompt: str, areas: Areas) -> list[Mention]:
    """`text` is the `prompt` after `twin.negation.tidy`."""
    folders = _folders_away_from_home(areas)
    shelves = dict.fromkeys(above for above in map(parent, folders) if areas.of(above).shelf)
    paths = list(_PathReader(text, prompt, areas, list(shelves)).read())
    return paths + list(_NameReader(text, paths, areas).read(folders))


def holds_areas(mention: Mention, text: str, areas: Areas) -> bool:
    """Was a whole class of things named ("matters"), and not one of them?"""
    area = areas.of(mention.path)
    if not mention.is_folder or area.repository or area.root != mention.path:
        return False
    typed = "".join(words_of(text[mention.start : mention.end].rstrip("/").rpartition("/")[2])[-1:])
    collective = typed in COLLECTIVE_NOUNS or text[mention.start : mention.end].endswith(
        tuple(noun for noun in COLLECTIVE_NOUNS if not noun.isascii())
    )
    if area.shelf and areas.repeats(mention.path):
        return True
    if parent(mention.path) not in (areas.home.root, areas.workspace) and not collective:
        return False
    files, folders = areas.contents(mention.path)
    return (collective or bool(_PLURAL.search(typed))) and len(folders) > (len(files) > 0)


def _folders_away_from_home(areas: Areas) -> list[str]:
    """Nearest the top first. A repository is one thing, so nothing inside another's is looked at."""
    found: list[str] = []
    queue = deque(dict.fromkeys([areas.home.root, areas.workspace]))
    seen = 0
    for _ in range(_MOST_FOLDERS_WALKED):
        if not queue or seen > _MOST_ENTRIES_WALKED:
            break
        folder = queue.popleft()
        entries = areas.entries(folder)
        seen += len(entries)
        nested = folder not in (areas.home.root, areas.workspace) and any(e.name == ".git" for e in entries)
        at_home = areas.home.repository and within(folder, areas.home.root)
        if nested and not areas.of(folder).at_home:
            found += [folder] * at_home
            continue
        inner = [child(folder, e.name) for e in entries if e.is_folder and not e.name.startswith(".")]
        inner = [each for each in inner if each != areas.home.root]
        found += [] if at_home else inner
        queue.extend(inner)
    return found


class _PathReader:
    """Lets the tree say where a path ends, so spaces, quotes and punctuation around it do not matter."""

    def __init__(self, text: str, prompt: str, areas: Areas, shelves: list[str]) -> None:
        self._text = text
        self._exact = unicodedata.normalize("NFC", prompt)
        self._areas = areas
        self._bases = list(dict.fromkeys([areas.start, areas.home.root, areas.workspace]))
        self._shelves = [shelf for shelf in shelves if shelf not in self._bases]
        self._indexes: dict[str, dict[str, dict[str, list[Entry]]]] = {}
        top = areas.workspace
        self._prefixes = {
            fold(child(top, "")): top,
            fold(child(top, "").replace(os.path.expanduser("~/"), "~/", 1)): top,
            "./": areas.start,
            **{"../" * up: os.path.normpath(areas.start + "/.." * up) for up in (3, 2, 1)},
        }

    def read(self) -> Iterator[Mention]:
        reached = 0
        for start in (match.start() for match in _PATH_START.finditer(self._text)):
            if start >= reached and (mention := self._at(start)):
                reached = mention.end
                yield mention

    def _at(self, start: int) -> Mention | None:
        for prefix, base in self._prefixes.items():
            if self._text.startswith(prefix, start) and within(base, self._areas.workspace):
                return self._follow(start, start + len(prefix), base)
        for base in self._bases:
            if mention := self._follow(start, start, base):
                return None if self._text[start : mention.end] in FUNCTION_WORDS else mention
        # "delgado-v-northwind/pleadings" leaves out the folder of areas.
        found = [each for shelf in self._shelves if (each := self._follow(start, start, shelf))]
        return found[0] if len(found) == 1 and "/" in self._text[start : found[0].end] else None

    def _follow(self, start: int, at: int, folder: str) -> Mention | None:
        text, entered = self._text, False
        while step := self._step(at, folder):
            entry, at = step
            folder, entered = child(folder, entry.name), True
            if not entry.is_folder or not text.startswith("/", at):
                return Mention(start, at, folder, entry.is_folder)
            at += 1
        if not entered:
            return None
        if new := _NEW_NAME.match(text, at):
            return Mention(start, new.end(), child(folder, new[0]), is_folder=False, exists=False)
        return Mention(start, at, folder) if _PATH_END.match(text, at) and text[at : at + 2] != ".." else None

    def _step(self, at: int, folder: str) -> tuple[Entry, int] | None:
        """The entry of `folder` with the longest name that is spelled at this point."""
        for name, entries in self._index(folder).get(self._text[at : at + 1], {}).items():
            if self._text.startswith(name, at) and _PATH_END.match(self._text, at + len(name)):
                if len(entries) > 1:  # Such as Docs and docs: now the spelling counts.
                    entries = [e for e in entries if unicodedata.normalize("NFC", e.name) in self._exact]
                return (entries[0], at + len(name)) if len(entries) == 1 else None
        return None

    def _index(self, folder: str) -> dict[str, dict[str, list[Entry]]]:
        if folder not in self._indexes:
            index = self._indexes[folder] = {}
            spelled = [(name, e) for e in self._areas.entries(folder) if (name := fold(e.name)) in self._text]
            for name, entry in sorted(spelled, key=lambda pair: -len(pair[0])):
                if name:
                    index.setdefault(name[0], {}).setdefault(name, []).append(entry)
        return self._indexes[folder]


def _path_span(mention: Mention, text: str) -> tuple[int, int]:
    """The end of "matters/delgado" is no path, but it may be a name."""
    short_name = not mention.exists and "." not in mention.path.rpartition("/")[2]
    return mention.start, text.rfind("/", 0, mention.end) if short_name else mention.end


class _NameReader:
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
        roots = (each for each in runs if areas.of(each).root == each and not self._is_part(each, named))
        picked = list(self._pick({folder: runs[folder] for folder in roots}))
        yield from picked
        if not picked and all(self._areas.of(each.path).shelf for each in self._paths if each.is_folder):
            yield from self._pick({f: [run for run in found if self._cued(run)] for f, found in runs.items()})

    def _is_part(self, folder: str, named: list[str]) -> bool:
        """Beside a named `delgado/`, `okafor/discovery` is part of another matter, and no area to name."""
        above, contents = parent(folder), self._areas.contents
        peers = (each for each in named if each != above and parent(each) == parent(above))
        return any(not set(contents(peer)[1]).isdisjoint(contents(above)[1]) for peer in peers)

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
                if self._is_enough(run := range(first, first + length), name, index, folder):
                    yield run

    def _is_enough(self, run: range, name: list[str], index: int, folder: str) -> bool:
        typed = name[index : index + len(run)]
        telling = [word for word in typed if word not in FUNCTION_WORDS and not word.isdigit()]
        rare = not all(map(is_everyday, telling))
        if len(run) == len(name):
            at_top = parent(folder) in (self._areas.home.root, self._areas.workspace)
            stands_out = rare or len(telling) > 1 or at_top or self._areas.of(folder).repository
            return (bool(telling) and stands_out) or self._cued(run)
        if len("".join(telling)) < (3 if "".join(telling).isascii() else 2) or set(telling) <= PLACE_NOUNS:
            return False
        leads = all(word.isdigit() or is_everyday(word) for word in name[:index])
        party = index > 0 and name[index - 1] in _VERSUS
        return self._cued(run) or (rare and (leads or party or len(telling) > 1))

    def _cued(self, run: range) -> bool:
        before = self._words[max(run.start - 1, 0) : run.start]
        return not PLACE_NOUNS.isdisjoint(before + self._words[run.stop : run.stop + 1])

    def _pick(self, runs: dict[str, list[range]]) -> Iterator[Mention]:
        """Words that fit several folders go to the one that they fit best, or to none."""
        claims: dict[int, dict[str, tuple[int, bool]]] = defaultdict(dict)
        for folder, found in runs.items():
            size = len(words_of(folder.rpartition("/")[2]))
            fit = len({position for run in found for position in run})
            for run in found:
                for position in run:
                    claims[position][folder] = (min(fit, size), len(run) == size)
        for folder, found in runs.items():
            for run in found:
                rivals = claims[run.start]
                if all(self._beats(folder, rival, rivals) for rival in rivals if rival != folder):
                    yield Mention(self._matches[run.start].start(), self._matches[run[-1]].end(), folder)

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
