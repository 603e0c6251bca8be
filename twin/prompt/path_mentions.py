"""Finds the paths that a prompt spells out."""

import os
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from twin.areas.areas import Areas
from twin.areas.tree import DirEntry
from twin.paths import child, parent
from twin.text.patterns import lazy_pattern
from twin.text.vocabulary import FUNCTION_WORDS
from twin.text.words import LETTER, fold

_PATH_START = lazy_pattern(rf"(?<!{LETTER})(?<![/~_])(?<!\w[.-])(?<![\s\"'`(]\.)(?<!^\.)\S")
_PATH_END = lazy_pattern(rf"(?!{LETTER}|[._-]+{LETTER})")
_NEW_NAME = lazy_pattern(r"[\w.+-]*\w(?![\w./+*-]*[\w/*])")


class Mention(NamedTuple):
    start: int
    end: int
    path: str
    is_folder: bool = True
    exists: bool = True
    certain: bool = True
    """No other folder fits the words as well."""


class PathFinder:
    """Lets the tree say where a path ends, so spaces, quotes and punctuation around it do not matter."""

    def __init__(self, text: str, prompt: str, areas: Areas, shelves: list[str]) -> None:
        self._text = text
        self._exact = unicodedata.normalize("NFC", prompt)
        self._areas = areas
        self._bases = list(dict.fromkeys([areas.start, areas.home.root, areas.workspace]))
        self._shelves = [shelf for shelf in shelves if shelf not in self._bases]
        self._indexes: dict[str, dict[str, dict[str, list[DirEntry]]]] = {}
        tops = [areas.workspace, *(parent(root.path) for root in areas.layout.roots.added)]
        self._prefixes = {
            **{fold(child(top, "")): top for top in tops},
            **{fold(child(top, "").replace(os.path.expanduser("~/"), "~/", 1)): top for top in tops},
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
            mention = self._text.startswith(prefix, start) and self._follow(start, start + len(prefix), base)
            if mention and self._areas.serves(mention.path):
                return mention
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

    def _step(self, at: int, folder: str) -> tuple[DirEntry, int] | None:
        """The entry of `folder` with the longest name that is spelled at this point."""
        for name, entries in self._index(folder).get(self._text[at : at + 1], {}).items():
            if self._text.startswith(name, at) and _PATH_END.match(self._text, at + len(name)):
                if len(entries) > 1:  # Such as Docs and docs: now the spelling counts.
                    entries = [e for e in entries if unicodedata.normalize("NFC", e.name) in self._exact]
                return (entries[0], at + len(name)) if len(entries) == 1 else None
        return None

    def _index(self, folder: str) -> dict[str, dict[str, list[DirEntry]]]:
        if folder not in self._indexes:
            index = self._indexes[folder] = {}
            spelled = [(name, e) for e in self._areas.entries(folder) if (name := fold(e.name)) in self._text]
            for name, entry in sorted(spelled, key=lambda pair: -len(pair[0])):
                if name:
                    index.setdefault(name[0], {}).setdefault(name, []).append(entry)
        return self._indexes[folder]
