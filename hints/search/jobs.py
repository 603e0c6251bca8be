"""The two jobs of the embedded reader. Each run is a new process, so indexing never meets a document."""

import base64
import json
import marshal
import sys
from collections.abc import Callable, Mapping

from hints.search.clues import find_clues
from hints.search.document import abridged, decoded, plain_text
from hints.search.index import index_source, unpack
from hints.search.ranking import RankedPlace, Search
from hints.search.terms import terms_of

SEARCHED_LENGTH = 400_000
MOST_PLACES = 12
LEAST_SHARE_OF_BEST = 0.4


def index(sources: Mapping[str, bytes]) -> object:
    return [base64.b64encode(index_source(*source).packed()).decode() for source in sources.items()]


def read(document: bytes, question: str, packed: Mapping[str, bytes], excerpt_length: int) -> object:
    entries = {path: unpack(entry) for path, entry in packed.items()}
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
        "excerpt": abridged(decoded(document), excerpt_length) if excerpt_length else "",
    }


JOBS: dict[str, Callable[..., object]] = {"index": index, "read": read}


def main(job: str) -> None:
    print(json.dumps(JOBS[job](*marshal.loads(sys.stdin.buffer.read()))))
