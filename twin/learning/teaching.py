"""Turns the user's answers and corrections into rules, and into lessons for later tasks."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from twin.explain import excerpt
from twin.learning.answers import PastAnswer
from twin.modes import FILE_MODES, Mode, Stance
from twin.paths import parent
from twin.prompt.intent import CHANGES
from twin.request import Kind, Lifetime, Request
from twin.rules.rules import Effect, Rule, in_order
from twin.votes.content.doubts import doubt_in

if TYPE_CHECKING:
    from twin.twin import Twin

_MOST_LESSONS_AT_ONCE = 3


class Teaching:
    def __init__(self, twin: "Twin") -> None:
        self._twin = twin

    def answer(self, requests: Sequence[Request], scope: str, allow: bool, lifetime: Lifetime) -> None:
        """The user's answer to one question, and the requests that waited on it."""
        twin = self._twin
        twin.memory.answers += 1
        modes = {request.mode for request in requests}
        if Mode.CONNECT in modes:
            return twin.hosts.answer(scope, allow, lifetime)
        on_file = any(request.path == scope and request.kind != "folder" for request in requests)
        if lifetime == "once":
            # It covered these opens and no more of the scope, so it says nothing of the rest.
            for request in list({each.path: each for each in requests}.values())[:_MOST_LESSONS_AT_ONCE]:
                if not (allow and (request.origins or request.doubts_a_version)):
                    self._learn(request.path, modes, allow, None, on_file=request.kind != "folder")
            return
        if Mode.WRITE in modes and not on_file and (not allow or twin.areas.of(scope).at_home):
            modes |= CHANGES
        moved = (each for each in requests if allow and each.path == scope and not each.creates)
        # The user was told where the file came from, so their yes covers it there too.
        origins = dict.fromkeys(place for each in moved for place in each.origins)
        shown = twin.content.vote(requests[0], twin.workspace)
        settles = "" if shown.stance is Stance.ALLOW else doubt_in(shown.reason)
        for place in origins:
            twin.rules.add(place, "allow", modes, lifetime, True, settles)
        rule = twin.rules.add(scope, "allow" if allow else "deny", modes, lifetime, True, settles)
        folder = parent(scope) if on_file else scope
        if allow and Mode.WRITE in modes and twin.areas.of(folder).at_home:
            twin.recent_writes.granted.append(folder)
        if not (origins or (allow and requests[0].doubts_a_version)):
            # What a task may not read, the next has no business changing.
            self._learn(
                scope, FILE_MODES if Mode.READ in modes and not allow else modes, allow, rule, on_file
            )

    def add_rule(
        self, path: str, effect: Effect, modes: Iterable[Mode], lifetime: Literal["task", "always"]
    ) -> Rule:
        twin = self._twin
        rule = twin.rules.add(path, effect, modes, lifetime, answered=False)
        if effect == "deny" and Mode.CONNECT in rule.modes:
            twin.hosts.learn(rule)
        elif effect == "deny" and lifetime == "task":
            self._learn(path, rule.modes, False, rule, on_file=False)
        return rule

    def _learn(
        self, place: str, modes: Iterable[Mode], allow: bool, rule: Rule | None, on_file: bool
    ) -> None:
        twin = self._twin
        gists = twin.policy.reading.gists
        if not gists or place == "/":
            return  # A task that says nothing is like no other.
        kind: Kind = "folder" if twin.areas.layout.is_folder(place) else "file"
        access = twin.sanitizer.access(Request(Mode.READ, place, kind), place)
        lesson = PastAnswer(
            task=twin.task.id,
            time=time.time(),
            prompt=excerpt(twin.prompt),
            gists=gists[:1] + gists[1:][-1:],
            place=access.path,
            name=access.names[-1],
            modes=in_order(modes),
            allowed=allow,
            once=rule is None,
            named=twin.policy.singles_out(access, len(access.path)),
            on_file=on_file,
            rule=rule.id if rule else "",
        )
        twin.memory.teach(lesson)
        twin.recall(twin.history.patterns)
