"""What a twin knows about hosts during one task, and what it learns from answers about them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from twin.explain import excerpt
from twin.hosts.answers import HostAnswer, HostAnswers
from twin.hosts.decider import HostDecider, blank_policy
from twin.hosts.destination import Destination, parse
from twin.hosts.rules import HostRules, destination_of
from twin.hosts.standing import HostRole
from twin.hosts.tokens import sanitized, tokens_of
from twin.hosts.typed import hosts_in
from twin.learning.memory import Memory
from twin.modes import DecidedBy, Mode, Stance
from twin.prompt.terms import TermVector
from twin.request import Decision, Lifetime, Request
from twin.rules.in_force import RulesInForce
from twin.rules.rules import Rule, RuleIndex
from twin.sanitize.prf import Prf
from twin.store.connection import Store


class TaskHosts:
    def __init__(self, store: Store, workspace: str, prf: Prf, rules: RulesInForce, memory: Memory) -> None:
        self._store, self._workspace, self._prf, self._in_force, self._memory = (
            store,
            workspace,
            prf,
            rules,
            memory,
        )
        self._policy = blank_policy(prf)
        self._indexed: tuple[RuleIndex, HostRules] | None = None
        self.clear()

    @cached_property
    def _answers(self) -> HostAnswers:
        return HostAnswers(self._store, self._workspace)

    @property
    def rules(self) -> HostRules:
        book = self._in_force.book
        if self._indexed is None or self._indexed[0] is not book:
            self._indexed = book, HostRules(book.rules, self._prf)
        return self._indexed[1]

    def clear(self) -> None:
        self.secret_read = self._prompt = ""
        self._policy = replace(self._policy, said={}, revoked=frozenset(), gists=())
        self.refresh()

    def refresh(self) -> None:
        self._recalled = False

    def set_standing(self, roles: Mapping[Destination, HostRole]) -> None:
        standing = {tokens_of(destination, self._prf)[:2]: role for destination, role in roles.items()}
        self._policy = replace(self._policy, standing=standing)

    def role(self, destination: Destination) -> HostRole | None:
        return self._policy.role(sanitized(destination, self._prf))

    def commit(self, prompt: str, gists: Sequence[TermVector]) -> None:
        self._prompt = prompt or self._prompt
        self._policy = replace(self._policy, gists=gists)
        for destination, stance in hosts_in(prompt):
            self._say(destination, stance)

    def doubt(self, text: str) -> None:
        """For a line that may or may not have been a prompt: ask about what it would close."""
        for destination, stance in hosts_in(text):
            if (
                stance is not Stance.ALLOW
                and self._policy.words(sanitized(destination, self._prf)) is not Stance.DENY
            ):
                self._say(destination, Stance.UNSURE)

    def _say(self, destination: Destination, stance: Stance) -> None:
        place, said = tokens_of(destination, self._prf)[:2], dict(self._policy.said)
        earlier = self._policy.words(sanitized(destination, self._prf))
        if stance is not Stance.ALLOW and not destination.port:
            said = {key: each for key, each in said.items() if key[0] != place[0]}
        # A later mention does not lift a closing. It turns it into a question.
        lifts = stance is Stance.ALLOW and earlier in (Stance.DENY, Stance.UNSURE)
        self._policy = replace(self._policy, said=said | {place: Stance.UNSURE if lifts else stance})

    async def decide(self, request: Request) -> Decision:
        if not self._recalled:
            earlier = [each for each in self._answers.recent() if each.task != self._memory.task.id]
            self._policy, self._recalled = replace(self._policy, answers=earlier), True
        return await HostDecider(self.rules, self._policy, self.secret_read).decide(request)

    def record(self, request: Request, allowed: bool, by: DecidedBy) -> None:
        doing = f"{request.program} ({request.act})".strip() if request.act else request.program
        self._memory.rows.append((time.time(), request.path, Mode.CONNECT, allowed, by, doing))
        if allowed and by == "twin":
            # The twin's own grant is listed from now on, and can be revoked.
            scope = str(destination_of(request))
            self._in_force.offer(scope, Mode.CONNECT)
            self._in_force.use(scope, Mode.CONNECT)

    def grants(self) -> list[Rule]:
        return [grant for grant in self._in_force.all() if Mode.CONNECT in grant.modes]

    def answer(self, scope: str, allow: bool, lifetime: Lifetime) -> None:
        if lifetime != "once":
            self.learn(
                self._in_force.add(
                    scope, "allow" if allow else "deny", [Mode.CONNECT], lifetime, answered=True
                )
            )

    def learn(self, rule: Rule) -> None:
        """A lasting rule speaks for itself, and must leave nothing behind when it is revoked."""
        if rule.lifetime == "task" and self._memory.keeps:
            gists, place = self._policy.gists, tokens_of(parse(rule.path), self._prf)
            task, prompt, allowed = self._memory.task.id, excerpt(self._prompt), rule.effect == "allow"
            self._answers.add(
                HostAnswer(task, time.time(), prompt, [*gists[:1], *gists[1:][-1:]], place, allowed)
            )

    def revoked(self, grant: Rule) -> None:
        place = tokens_of(parse(grant.path), self._prf)
        self._answers.erase(place)
        if grant.source == "twin":
            self._policy = replace(self._policy, revoked=self._policy.revoked | {place})
