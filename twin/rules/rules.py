"""The user's own word on a path. The most specific rule wins, and a refusal wins a tie."""

import math
import os
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from twin.modes import Mode
from twin.paths import lineage, within
from twin.store.connection import Store
from twin.store.migrations import Migrations
from twin.store.schema import migrations

Effect = Literal["allow", "deny", "quarantine"]

_STRICTNESS = {"allow": 0, "quarantine": 1, "deny": 2}

doubts_migrations = Migrations("settled doubts")


@doubts_migrations.step
def version_1(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE rules ADD COLUMN settles TEXT")


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    effect: Effect
    path: str
    modes: tuple[Mode, ...]
    lifetime: Literal["task", "always"]
    source: Literal["user", "twin"] = "user"
    answered: bool = False
    """The twin proposed the path, so the rule stops at an unrelated repository inside it."""
    made: float = field(default_factory=time.time, compare=False)
    """When the user last gave it."""
    settles: str | None = None
    """The kinds of the content vote's doubts that were shown, between spaces. None stands for all."""

    def touches(self, workspace: str) -> bool:
        return within(self.path, workspace) or within(workspace, self.path)


def in_order(modes: Iterable[Mode]) -> tuple[Mode, ...]:
    wanted = set(modes)
    return tuple(mode for mode in Mode if mode in wanted)


class StoredRules:
    """The rules that last. Those for a task are never stored, so no crash can leave one behind."""

    def __init__(self, store: Store) -> None:
        store.migrate(migrations)
        store.migrate(doubts_migrations)
        self._store = store

    def add(
        self,
        path: str,
        effect: Effect,
        modes: Iterable[Mode],
        answered: bool = False,
        settles: str | None = None,
    ) -> Rule:
        """Adding the same rule again renews its date, and adds to what it settles."""
        row = (os.fsencode(path), effect, " ".join(in_order(modes)), answered, time.time(), settles)
        with self._store.writing() as sql:
            [added] = sql.execute(
                "INSERT INTO rules (path, effect, modes, answered, made, settles) VALUES (?, ?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET made = excluded.made,"
                " settles = settles || ' ' || excluded.settles RETURNING *",
                row,
            ).fetchall()
        return _parse(*added)

    def remove(self, id: str) -> bool:
        """Also takes back what was learned from the answer that made the rule."""
        if not id.isascii():
            return False
        with self._store.writing() as sql:
            sql.execute("DELETE FROM lessons WHERE rule = ?", (id,))
            return sql.execute("DELETE FROM rules WHERE CAST(id AS TEXT) = ?", (id,)).rowcount > 0

    def list(self, workspace: str = "/") -> list[Rule]:
        """Those on the workspace, inside it or above it, and those on hosts."""
        rules = (_parse(*row) for row in self._store.sql.execute("SELECT * FROM rules ORDER BY id"))
        return [rule for rule in rules if rule.touches(workspace) or Mode.CONNECT in rule.modes]


def _parse(
    id: int, path: bytes, effect: Effect, modes: str, answered: int, made: float, settles: str | None
) -> Rule:
    listed = tuple(map(Mode, modes.split()))
    return Rule(
        str(id),
        effect,
        os.fsdecode(path),
        listed,
        "always",
        answered=bool(answered),
        made=made,
        settles=settles,
    )


class RuleIndex:
    """Rules arranged for look-up."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)
        self._winners: dict[Mode, dict[str, Rule]] = {mode: {} for mode in Mode}
        for rule in sorted(self.rules, key=lambda rule: (_STRICTNESS[rule.effect], not rule.answered)):
            for mode in rule.modes:
                self._winners[mode][rule.path] = rule

    @cached_property
    def for_reader(self) -> "RuleIndex":
        """To the reader, a quarantine is a grant. As with any, only one on the file itself settles a doubt.

        No later "don't open it" takes it back, since that is what a quarantine says too.
        """
        granted = {rule.path for rule in self.rules if rule.effect == "allow" and Mode.READ in rule.modes}
        opened = (
            replace(rule, effect="allow", made=math.inf)
            for rule in self.rules
            if rule.effect == "quarantine" and rule.path not in granted
        )
        return RuleIndex([*(rule for rule in self.rules if rule.effect != "quarantine"), *opened])

    def ruling(self, path: str, mode: Mode) -> Rule | None:
        if winners := self._winners[mode]:
            for place in lineage(path):
                if place in winners:
                    return winners[place]
        return None

    def guard_inside(self, folder: str) -> Rule | None:
        """A rule against changing something in the folder. Swapping the whole folder would get round it."""
        guards = (rule for mode in (Mode.WRITE, Mode.DELETE) for rule in self._winners[mode].values())
        return next((rule for rule in guards if rule.effect != "allow" and within(rule.path, folder)), None)
