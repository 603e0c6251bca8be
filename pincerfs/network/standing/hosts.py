"""The hosts that are open without a question in one run. The slow ones are looked for when first needed."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import trio

from pincerfs.network.standing.remotes import TrustedRemotes, git_hosts
from twin.hosts.destination import Act, Destination, parse
from twin.hosts.standing import HostRole
from twin.hosts.task_hosts import TaskHosts
from twin.store.connection import Store


class StandingHosts:
    def __init__(self, hosts: TaskHosts, store: Store, made: Callable[[str], bool]) -> None:
        self._hosts, self._store, self._made = hosts, store, made
        self._looking = trio.Lock()
        self._remotes: TrustedRemotes | None = None
        self._roles: dict[Destination, HostRole] = {}
        self._variables: Mapping[str, str] | None = None
        self._screened = False
        self.at_start: Sequence[str] = ()
        """Hosts of general use at which the agent looks for news and updates when it starts."""

    def begin(
        self,
        home: str,
        variables: Mapping[str, str],
        roles: Mapping[str, str] = {},
        ssh_agent: bool = False,
        screened: bool = False,
        at_start: Sequence[str] = (),
    ) -> None:
        """Before the agent starts. `variables` are the user's, as far as their tools need them."""
        self._remotes = TrustedRemotes(self._store, home)
        self._roles = {parse(host): HostRole(role) for host, role in roles.items()}
        self._add(git_hosts(self._remotes.trusted(self._made), ssh_agent))
        self._variables, self._screened, self.at_start = variables, screened, at_start

    def _add(self, found: Mapping[Destination, HostRole]) -> None:
        """A secret lent to a git host or a registry does not open it for uploads."""
        self._roles |= {
            host: role
            for host, role in found.items()
            if self._roles.get(host, HostRole.LENT) is HostRole.LENT
        }
        self._hosts.set_standing(self._roles)

    def end(self) -> None:
        if self._remotes:
            self._remotes.distrust_new()
        self._remotes, self._roles, self._variables = None, {}, None
        self._hosts.set_standing({})

    @contextmanager
    def supposing(self, home: str) -> Iterator[None]:
        """For a dry run: with no run going on, those that a run of a plain command would have."""
        if self._remotes:
            yield
            return
        self.begin(home, os.environ)
        supposed = self._remotes
        try:
            yield
        finally:
            if self._remotes is supposed:
                self.end()

    async def complete_for(self, destination: Destination) -> None:
        """Ask the tools for their registries, unless the answer cannot matter here."""
        rule = self._hosts.rules.ruling(destination)
        settled = rule and not rule.answered and not self._screened
        known = self._hosts.role(destination) not in (None, HostRole.LENT)
        if self._variables is None or settled or known or destination.act == Act.PUBLISH:
            return
        async with self._looking:
            if (variables := self._variables) is not None:
                from pincerfs.network.standing.registries import registries

                found = await trio.to_thread.run_sync(partial(registries, variables), abandon_on_cancel=True)
                if self._variables is variables:
                    self._variables = None
                    self._add(dict.fromkeys(found, HostRole.REGISTRY))
