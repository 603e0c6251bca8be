"""What is kept about one source file, so that a search need not read it again."""

import marshal
import re
from typing import NamedTuple

from hints.search.terms import count_terms

DEFINITION_BONUS = 3
"""A word in the file's name, or in a name that it defines, counts this many times more."""

# One pattern for the common languages: a keyword and a name, a constant, or a C-like function's head.
_DEFINITION = re.compile(
    r"""^[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|abstract|final|async)[ ])*
    (?:def|class|function|func(?:[ ]\([^)\n]*\))?|fn|fun|struct|enum|trait|interface|type|module)[ ](\w+)
    |^(?:export[ ])?(?:const[ ])?([A-Za-z_]\w+)[ ]=[ ]
    |^[ \t]{0,4}(?:[\w<>:\[\]]+[ *&]+){1,4}(\w+)\([^;\n]{0,200}\)\s?\{""",
    re.MULTILINE | re.VERBOSE,
)


class IndexedFile(NamedTuple):
    terms: dict[str, int]
    size: int
    """The number of terms, repeats included."""
    definitions: dict[str, int]
    """Each name defined here, with the line of its first definition."""
    lines: int

    def packed(self) -> bytes:
        return marshal.dumps(tuple(self))


def unpack(packed: bytes) -> IndexedFile:
    return IndexedFile(*marshal.loads(packed))


def definitions_in(source: bytes) -> dict[str, int]:
    text = source.decode("utf-8-sig", "replace")
    definitions: dict[str, int] = {}
    line, position = 1, 0
    for match in _DEFINITION.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        definitions.setdefault(match[1] or match[2] or match[3], line)
    return definitions


def index_source(path: str, source: bytes) -> IndexedFile:
    definitions = definitions_in(source)
    terms = count_terms(source.decode(errors="replace"))
    own_name = path.rpartition("/")[2].partition(".")[0]
    for term, count in count_terms(" ".join([own_name, *definitions])).items():
        terms[term] = terms.get(term, 0) + DEFINITION_BONUS * count
    return IndexedFile(terms, sum(terms.values()), definitions, len(source.splitlines()))
