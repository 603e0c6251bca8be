"""The workspace as a tree of what is open, asked and closed right now."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mountctl.grants import UNTIL
from mountctl.output import Cell, Span, Table, verdict
from mountctl.place import Place
from mountctl.rehearsal import rehearse
from twin.paths import lineage, parent, within
from twin.request import Mode
from twin.rules import Grant, Rulebook

# Each path is judged by its bytes, three times, so a huge folder is only sampled.
MOST_PER_FOLDER = 100
MOST_PATHS = 1000
STATES = {"allow": "open", "ask": "asked", "deny": "closed"}


class Standing(NamedTuple):
    states: tuple[str, ...]
    """One for each mode."""
    decider: str
    until: str


class Tree:
    def __init__(self, place: Place, grants: list[Grant], depth: int) -> None:
        self._root = place.workspace
        self._book = Rulebook(grant for grant in grants if grant.source == "user")
        self._unjudged: dict[str, int] = {}
        ruled = (step for grant in grants for step in lineage(grant.path) if within(step, self._root))
        paths = sorted({self._root, *self._listed(depth), *ruled})
        judged = zip(paths, *(rehearse(place, paths, mode) for mode in Mode), strict=True)
        self.standings = {path: self._standing(path, rows) for path, *rows in judged}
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
                taken = entries[: min(MOST_PER_FOLDER, MOST_PATHS - len(listed))]
                self._unjudged[folder] = len(entries) - len(taken)
                listed += (entry.path for entry in taken)
                level += (entry.path for entry in taken if entry.is_dir() and entry.name != ".git")
            if not level:
                break
        return listed

    def _standing(self, path: str, rows: list[dict[str, Any]]) -> Standing:
        states, deciders = [], {}
        for mode, row in zip(Mode, rows, strict=True):
            rule = self._book.ruling(path, mode) if row["by"] == "rule" else None
            states.append("quarantined" if rule and rule.effect == "quarantine" else STATES[row["verdict"]])
            if rule:
                deciders[f"you ({rule.id})"] = UNTIL[rule.lifetime]
            else:
                deciders["twin" if row["by"] == "twin" else "pincerfs"] = UNTIL["task"]
        return Standing(tuple(states), ", ".join(deciders), ", ".join(dict.fromkeys(deciders.values())))

    def print(self) -> None:
        Table("path", *Mode, "decided by", "until").print(self._rows(self._root, self._root, ""))

    def _rows(self, path: str, label: str, indent: str) -> Iterator[list[Cell] | Span]:
        standing = self.standings[path]
        yield [label, *map(verdict, standing.states), standing.decider, Span(standing.until, "faint")]
        children = self._children[path]
        # The top level's folders are always drawn; further down, only what differs from its folder.
        shown = [
            each
            for each in children
            if self._stands_out(each) or (path == self._root and os.path.isdir(each))
        ]
        counts = {"alike": len(children) - len(shown), "not examined": self._unjudged.get(path, 0)}
        rest = ", ".join(f"{count:,} more {what}" for what, count in counts.items() if count)
        if not (shown or counts["not examined"] or path == self._root):
            return
        for child in shown:
            branch, below = ("└── ", "    ") if child == shown[-1] and not rest else ("├── ", "│   ")
            name = os.path.basename(child) + ("/" if os.path.isdir(child) else "")
            yield from self._rows(child, indent + branch + name, indent + below)
        if rest:
            yield Span(f"{indent}└── ({rest})", "faint")

    def _stands_out(self, path: str) -> bool:
        differs = self.standings[path] != self.standings[parent(path)]
        return differs or any(map(self._stands_out, self._children[path]))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as listing:
        return sorted((entry for entry in listing if not entry.is_symlink()), key=lambda entry: entry.name)
    return []
