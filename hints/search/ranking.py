"""Which files a report is about. Each kind of evidence scores every file; the weighted sum ranks them."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from hints.search.clues import Clues
from hints.search.index import IndexedFile
from hints.search.terms import count_terms

Scores = Mapping[str, float]

SATURATION = 3.0
LENGTH_PENALTY = 0.75
FRAME_FADE = 0.7
SIDELINE_WEIGHT = 0.45

# A report quotes tests and examples far more often than its fix lies in one.
SIDELINE = re.compile(
    r"(?:^|/)(?:tests|__tests__|specs?|docs?|examples?|benchmarks?|vendor|third_party|locale)/"
    r"|^test(?:ing)?/|(?:^|/)(?:test_[^/]*|tests\.py|conftest\.py)$|[._](?:test|spec)\.\w+$"
)


class RankedPlace(NamedTuple):
    path: str
    line: int | None = None
    symbol: str | None = None


class Search:
    def __init__(self, index: Mapping[str, IndexedFile], clues: Clues) -> None:
        self.index = index
        self.clues = clues
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in index:
            self._by_name[posixpath.basename(_module(path))].append(path)
        self._shared = {path: clues.terms.keys() & entry.terms.keys() for path, entry in index.items()}
        self._defined = {path: clues.names.keys() & entry.definitions.keys() for path, entry in index.items()}
        self._definers = Counter(
            name for path, names in self._defined.items() if not SIDELINE.search(path) for name in names
        )
        self._mentions = [
            (found, line) for written, line in clues.locations if (found := self._resolve(written))
        ]

    def ranked(self) -> list[tuple[str, float]]:
        total: dict[str, float] = defaultdict(float)
        for evidence, weight in EVIDENCE.items():
            for path, score in evidence(self).items():
                total[path] += weight * score * (SIDELINE_WEIGHT if SIDELINE.search(path) else 1)
        return sorted(total.items(), key=lambda item: (-item[1], item[0]))

    def place(self, path: str) -> RankedPlace:
        """The innermost frame in the file, or else the definition that the report dwells on most."""
        entry = self.index[path]
        lines = [line for found, line in self._mentions if found == path and line and line <= entry.lines]
        if lines:
            above = [name for name, line in entry.definitions.items() if line <= lines[-1]]
            return RankedPlace(
                path, lines[-1], above[-1] if above and above[-1] in self.clues.names else None
            )
        symbol = max(sorted(self._defined[path]), key=self._distinction, default=None)
        return RankedPlace(path, entry.definitions[symbol], symbol) if symbol else RankedPlace(path)

    def by_words(self) -> Scores:
        """BM25 over whole files."""
        wanted = self.clues.terms
        rarity = self._rarity(self._shared.values())
        usual = sum(entry.size for entry in self.index.values()) / (len(self.index) or 1) or 1
        scores = {}
        for path, terms in self._shared.items():
            counts, size = self.index[path][:2]
            damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * size / usual)
            if terms:
                scores[path] = sum(wanted[t] * rarity[t] * counts[t] / (counts[t] + damping) for t in terms)
        return _scaled(scores)

    def by_path_words(self) -> Scores:
        wanted = self.clues.terms
        shared = {path: wanted.keys() & count_terms(_module(path)).keys() for path in self.index}
        rarity = self._rarity(shared.values())
        return _scaled({path: sum(wanted[t] * rarity[t] for t in ts) for path, ts in shared.items() if ts})

    def by_definitions(self) -> Scores:
        return _scaled(
            {path: sum(map(self._distinction, names)) for path, names in self._defined.items() if names}
        )

    def by_frames(self) -> Scores:
        paths = dict.fromkeys(path for path, line in reversed(self._mentions) if line)
        return {path: FRAME_FADE**depth for depth, path in enumerate(paths)}

    def by_named_files(self) -> Scores:
        """A file that the writer names counts for more than the frames of a traceback."""
        paths = {path for path, line in self._mentions if not line} or {path for path, _ in self._mentions}
        return dict.fromkeys(paths, 1 / math.sqrt(len(paths) or 1))

    def by_named_modules(self) -> Scores:
        paths = set()
        for module in self.clues.modules:
            # `a.b.C.d` names the module `a/b`.
            while "/" in module and not (found := self._matching(module, at_least=2)):
                module = posixpath.dirname(module)
            if "/" in module and len(found) == 1:
                paths.add(found[0])
        return dict.fromkeys(paths, 1 / math.sqrt(len(paths) or 1))

    def by_substance(self) -> Scores:
        """Among files that match at all, faults lie where there is much code."""
        matching = [(path, entry) for path, entry in self.index.items() if self._shared[path]]
        return _scaled({path: math.log1p(len(entry.definitions)) for path, entry in matching})

    def _distinction(self, name: str) -> float:
        return self.clues.names[name] / max(self._definers[name], 1)

    def _rarity(self, term_sets: Iterable[set[str]]) -> dict[str, float]:
        holders = Counter(term for terms in term_sets for term in terms)
        return {term: math.log(1 + (len(self.index) - n + 0.5) / (n + 0.5)) for term, n in holders.items()}

    def _resolve(self, written: str) -> str | None:
        """The one file here that a path from another machine stands for."""
        ending = posixpath.splitext(written)[1]
        module = _module(written)
        found = [p for p in self._matching(module, at_least=1) if p.endswith(ending)]
        return found[0] if len(found) == 1 else None

    def _matching(self, module: str, at_least: int) -> list[str]:
        """The files whose paths end most like the module's."""
        wanted = module.split("/")[::-1]
        overlaps = {}
        for path in self._by_name.get(wanted[0], ()):
            own = _module(path).split("/")[::-1]
            overlap = len(posixpath.commonprefix([own, wanted]))
            if overlap >= max(at_least, min(2, len(own) - 1, len(wanted))):
                overlaps[path] = overlap
        best = max(overlaps.values(), default=0)
        return [path for path, overlap in overlaps.items() if overlap == best]


EVIDENCE: dict[Callable[[Search], Scores], float] = {
    Search.by_words: 1.0,
    Search.by_path_words: 0.35,
    Search.by_definitions: 0.25,
    Search.by_frames: 0.2,
    Search.by_named_files: 0.5,
    Search.by_named_modules: 0.25,
    Search.by_substance: 0.15,
}


def _module(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("/__init__")


def _scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    return {path: score / best for path, score in scores.items()}
