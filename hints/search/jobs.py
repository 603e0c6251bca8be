"""The jobs of the embedded reader. Indexing has processes of its own, so it never meets a document."""

import base64
import gc
from collections.abc import Callable, Mapping
from functools import lru_cache

from hints.formats.decoding import decoded
from hints.processes.serving import serve
from hints.search.clues import find_clues
from hints.search.document import abridged, plain_text
from hints.search.index import index_source, unpack
from hints.search.ranking import RankedPlace, Search
from hints.search.terms import terms_of

SEARCHED_LENGTH = 400_000
MOST_PLACES = 12
LEAST_SHARE_OF_BEST = 0.4

_unpacked = lru_cache(maxsize=25_000)(unpack)


def index(sources: Mapping[str, bytes]) -> object:
    return [base64.b64encode(index_source(*source).packed()).decode() for source in sources.items()]


def point(document: bytes, question: str, packed: Mapping[str, bytes]) -> object:
    entries = {path: _unpacked(entry) for path, entry in packed.items()}
    clues = find_clues(abridged(plain_text(document), SEARCHED_LENGTH), question)
    search = Search(entries, clues)
    ranked = search.ranked()[:MOST_PLACES]
    witnesses = [*(path for path, _ in ranked), *entries]
    exceptions = (
        RankedPlace(path, None, name)
        for name in clues.exceptions
        for path in witnesses
        if terms_of(name)[-1] in entries[path].terms
    )
    return {
        "places": [
            search.place(path) for path, score in ranked if score >= LEAST_SHARE_OF_BEST * ranked[0][1]
        ],
        "exception": next(exceptions, None),
    }


def answer(document: bytes, question: str, budget: int) -> object:
    from hints.answer.reader import candidates

    return candidates(document, question, budget)


def excerpt(document: bytes, length: int) -> object:
    return abridged(decoded(document), length)


JOBS: dict[str, Callable[..., object]] = {
    "index": index,
    "point": point,
    "answer": answer,
    "excerpt": excerpt,
}


def main() -> None:
    gc.set_threshold(100_000)  # Or a large index would be walked again and again.
    serve(lambda job, *arguments: JOBS[job](*arguments))
