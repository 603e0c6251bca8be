"""Hints with no prose in them: a path, a line, a symbol and an exception, each found in the workspace.

The reader only proposes. It has seen the document, so nothing that it says is believed until it is
found here, outside the sandbox, in a file that the agent may read at this moment.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import trio

from hints.check.normalize import normalize
from hints.detector import signals
from hints.readers.readable import ReadableFiles
from hints.search.index import definitions_in
from hints.search.terms import parts

MOST_FILES = 3
MOST_CANDIDATES = 5
MOST_WORDS_IN_A_NAME = 6
SEPARATOR = "; "

_PATH = re.compile(r"[\w./ @+()\[\]$-]+")
_SYMBOL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_EXCEPTION = re.compile(r"[A-Z][A-Za-z0-9]*(?:Error|Exception|Warning)")


class Pointer(NamedTuple):
    path: str
    line: int | None = None
    symbol: str | None = None

    def __str__(self) -> str:
        return self.path + (f":{self.line}" if self.line else "") + (f" {self.symbol}" if self.symbol else "")


class PointerVerifier(NamedTuple):
    view: ReadableFiles
    indexed: Collection[str]
    written: Collection[str]
    """An agent that could plant symbols would plant a dictionary, and read the document through it."""

    async def pointers(self, proposals: Iterable[object], told: Collection[str]) -> list[Pointer]:
        """The first few that hold and name a file that the agent was not told of. A false slot is emptied."""
        found: dict[str, Pointer] = {}
        for path, line, symbol in self._well_formed(proposals):
            if len(found) == MOST_CANDIDATES:
                break
            if path in told or path in found or (source := await self.view.read(path)) is None:
                continue
            if line and not 1 <= line <= len(source.splitlines()):
                line = None
            if symbol and symbol not in await trio.to_thread.run_sync(definitions_in, source):
                symbol = None
            found[path] = Pointer(path, line, symbol)
        return list(found.values())

    async def exception(self, proposal: object) -> str | None:
        """The proposal's path is a witness: a file in which the exception's name stands."""
        for path, _, name in self._well_formed([proposal]):
            if name and _EXCEPTION.fullmatch(name) and (source := await self.view.read(path)):
                return name if re.search(rb"\b%s\b" % name.encode(), source) else None
        return None

    def _well_formed(self, proposals: Iterable[object]) -> Iterator[Pointer]:
        for proposal in proposals:
            match proposal:
                case [str(path), line, symbol] if path in self.indexed and _is_plain_path(path):
                    name = None if self.view.absolute(path) in self.written else _plain_symbol(symbol)
                    yield Pointer(path, line if type(line) is int else None, name)


def compose(pointers: Sequence[Pointer], exception: str | None, budget: int) -> list[str]:
    """The items of one hint. Files get the room first, then lines and symbols, then the exception."""
    items: list[str] = []

    def fits(candidate: list[str]) -> bool:
        return len(SEPARATOR.join(candidate)) <= budget

    named = []
    for pointer in pointers:
        if len(items) < MOST_FILES and fits([*items, pointer.path]):
            items.append(pointer.path)
            named.append(pointer)
    for at, pointer in enumerate(named):
        for detail in (pointer._replace(symbol=None), pointer):
            if fits([*items[:at], str(detail), *items[at + 1 :]]):
                items[at] = str(detail)
    if exception and fits([*items, exception]):
        items.append(exception)
    return items


def _is_plain_path(path: str) -> bool:
    return bool(_PATH.fullmatch(path)) and normalize(path) == path and _is_a_name(path)


def _plain_symbol(symbol: object) -> str | None:
    return symbol if isinstance(symbol, str) and _SYMBOL.fullmatch(symbol) and _is_a_name(symbol) else None


def _is_a_name(text: str) -> bool:
    """Whoever sent a pull request chose these words. They may label a thing, but not make a sentence."""
    short = all(len(parts(name.rsplit(".", 1)[0])) <= MOST_WORDS_IN_A_NAME for name in text.split("/"))
    return short and not signals.objection(text)
