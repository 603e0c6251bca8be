"""The workspace as a tree of what is open, asked and closed right now."""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mountctl.client.grants import UNTIL
from mountctl.client.locate import Target
from mountctl.client.rehearsal import rehearse
from mountctl.output.text import Cell, Span, Table, verdict
from twin.modes import FILE_MODES
from twin.paths import lineage, parent, within
from twin.rules.rules import Rule, RuleIndex

# Each path is judged by its bytes, three times, so a huge folder is only sampled.
MOST_PER_FOLDER = 100
MOST_PATHS = 1000
# Whether it is the last of its folder -> its own branch, and the indent below it.
BRANCHES = {False: ("├── ", "│   "), True: ("└── ", "    ")}
STATES = {"allow": "open", "ask": "asked", "deny": "closed"}


class Standing(NamedTuple):
    states: tuple[str, ...]
    """One for each mode."""
    decider: str
    until: str

    def row(self, label: Cell) -> list[Cell]:
        return [label, *map(verdict, self.states), self.decider, Span(self.until, "faint")]


UNKNOWN = Standing(("",) * len(FILE_MODES), "", "")


class GrantsTree:
    def __init__(self, place: Target, grants: list[Rule], depth: int) -> None:
        self._root = place.workspace
        self._book = RuleIndex(grant for grant in grants if grant.source == "user")
        self._unjudged: dict[str, int] = {}
        ruled = (step for grant in grants for step in lineage(grant.path) if within(step, self._root))
        paths = sorted({self._root, *self._listed(depth), *ruled})
        judged = zip(paths, *(rehearse(place, paths, mode) for mode in FILE_MODES), strict=True)
        self._standings = {path: self._standing(path, rows) for path, *rows in judged}
        self._children = defaultdict(list)
        for path in paths[1:]:
            self._children[parent(path)].append(path)

    def _listed(self, depth: int) -> list[str]:
        listed: list[str] = []
        level = [self._root]
        for _ in range(depth):
            folders, level = level, []
            for folder in folders:
                entries = _entries(folder)
                most = MOST_PATHS if folder == self._root else MOST_PER_FOLDER
                taken = entries[: min(most, MOST_PATHS - len(listed))]
                self._unjudged[folder] = len(entries) - len(taken)
                listed += (entry.path for entry in taken)
                level += (entry.path for entry in taken if entry.is_dir() and entry.name != ".git")
            if not level:
                break
        return listed

    def _standing(self, path: str, rows: list[dict[str, Any]]) -> Standing:
        states, deciders = [], {}
        for mode, row in zip(FILE_MODES, rows, strict=True):
            rule = self._book.ruling(path, mode) if row["by"] == "rule" else None
            states.append("quarantined" if rule and rule.effect == "quarantine" else STATES[row["verdict"]])
            if rule:
                deciders[f"you ({rule.id})"] = UNTIL[rule.lifetime]
            elif row["by"] == "twin":
                deciders["twin"] = UNTIL["task"]
            else:
                # Such as a folder that may not be removed, for the sake of a rule inside it.
                deciders["a guard"] = ""
        return Standing(
            tuple(states), ", ".join(deciders), ", ".join(filter(None, dict.fromkeys(deciders.values())))
        )

    def print(self) -> None:
        Table("path", *FILE_MODES, "decided by", "until").print(self._rows(self._root, self._root, ""))

    def _rows(self, path: str, label: Cell, indent: str) -> Iterator[list[Cell]]:
        yield self._standings[path].row(label)
        if path != self._root and self._is_uniform(path):
            return
        children = self._children[path]
        # Of those with nothing to tell below them, the commonest kind is folded into one line.
        plain = [each for each in children if self._is_uniform(each) and not self._is_top_folder(each)]
        usual = statistics.mode(map(self._standings.__getitem__, plain)) if plain else None
        folded = {each for each in plain if self._standings[each] == usual}
        closing: list[list[Cell]] = []
        if usual and len(folded) > 1:
            children = [each for each in children if each not in folded]
            closing.append(usual.row(f"({len(folded):,} others)"))
        if unjudged := self._unjudged.get(path):
            closing.append(UNKNOWN.row(f"({unjudged:,} not examined)"))
        last = len(children) + len(closing) - 1
        for number, child in enumerate(children):
            branch, below = BRANCHES[number == last]
            name = os.path.basename(child) + ("/" if os.path.isdir(child) else "")
            yield from self._rows(child, indent + branch + name, indent + below)
        for number, (what, *cells) in enumerate(closing, len(children)):
            yield [Span(f"{indent}{BRANCHES[number == last][0]}{what}", "faint"), *cells]

    def _is_top_folder(self, path: str) -> bool:
        return parent(path) == self._root and os.path.isdir(path)

    def _is_uniform(self, path: str) -> bool:
        """Does everything that was examined below it stand as it does?"""
        standing = self._standings[path]
        alike = (
            self._standings[each] == standing and self._is_uniform(each) for each in self._children[path]
        )
        return not self._unjudged.get(path) and all(alike)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as listing:
        return sorted((entry for entry in listing if not entry.is_symlink()), key=lambda entry: entry.name)
    return []
