"""Everything that is in force in one mount: lasting rules, rules for the task, and the twin's own grants."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from twin.areas.tree import TreeReader
from twin.modes import Mode
from twin.paths import parent, within
from twin.rules.rules import Effect, Rule, RuleIndex, StoredRules, in_order
from twin.store.connection import Store


class RulesInForce:
    def __init__(self, store: Store, layout: TreeReader) -> None:
        self._lasting = StoredRules(store)
        self._layout = layout
        self._numbers = itertools.count(1)
        self.start_task(0)

    def start_task(self, task: int) -> None:
        self._task = task
        self._for_task: dict[object, Rule] = {}
        self._given: dict[str, Rule] = {}
        self._offered: set[tuple[str, Mode]] = set()
        self.reload()

    def reload(self) -> None:
        self.book = RuleIndex([*self._lasting.list(), *self._for_task.values()])

    def add(
        self,
        path: str,
        effect: Effect,
        modes: Iterable[Mode],
        lifetime: Literal["task", "always"],
        answered: bool,
        settles: str | None = None,
    ) -> Rule:
        modes = in_order(modes)
        if lifetime == "always":
            rule = self._lasting.add(path, effect, modes, answered, settles)
        else:
            rule = Rule(self._new_id(), effect, path, modes, lifetime, answered=answered)
            key = (path, effect, modes, answered)
            known = self._for_task.get(key, rule)
            settles = f"{known.settles} {settles}" if known.settles and settles is not None else settles
            rule = self._for_task[key] = replace(rule, id=known.id, settles=settles)
        self.reload()
        return rule

    def remove(self, id: str) -> Rule | None:
        found = next((grant for grant in self.all() if grant.id == id), None)
        if found and found.source == "twin":
            del self._given[found.path]
        elif found:
            self._for_task = {key: rule for key, rule in self._for_task.items() if rule is not found}
            self._lasting.remove(id)
            self.reload()
        return found

    def all(self) -> list[Rule]:
        return [*self.book.rules, *self._given.values()]

    def offer(self, place: str, mode: Mode) -> None:
        """The twin would grant this. It is listed once it is used, so a dry run leaves no trace."""
        if place not in self._given or mode not in self._given[place].modes:
            self._offered.add((place, mode))

    def use(self, path: str, mode: Mode) -> None:
        if not self._offered:
            return
        for place in [place for place, offered in self._offered if offered is mode and within(path, place)]:
            self._offered.remove((place, mode))
            known = self._given.get(place) or Rule(self._new_id(), "allow", place, (), "task", "twin")
            self._given[place] = Rule(
                known.id, "allow", place, in_order((*known.modes, mode)), "task", "twin"
            )

    def file_granted_in(self, folder: str) -> bool:
        """May some file directly in this folder be written, by a rule on that file?"""
        return any(
            parent(rule.path) == folder and not self._layout.is_folder(rule.path)
            for rule in self.book.rules
            if rule.effect == "allow" and Mode.WRITE in rule.modes
        )

    def _new_id(self) -> str:
        return f"t{self._task}.{next(self._numbers)}"
