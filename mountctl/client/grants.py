"""The grants in force in a workspace: the stored rules, and what its live mounts hold for their tasks."""

import os
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, NamedTuple

from mountctl.client.connection import LiveMount, MountGone
from mountctl.client.protocol import ListGrants
from mountctl.output.text import Cell, Span, verdict
from pincerfs.host.xdg import state_folder
from pincerfs.outside.records import AddedRoots
from twin.modes import Mode
from twin.paths import relative
from twin.rules.rules import Rule, StoredRules
from twin.store.connection import Store

UNTIL = {"task": "task ends", "always": "revoked"}


class Held(NamedTuple):
    grant: Rule
    mount: LiveMount | None
    """None for a stored rule, which holds in every mount."""

    def row(self, workspace: str) -> dict[str, Any]:
        facts = {
            key: getattr(self.grant, key) for key in ("id", "effect", "path", "modes", "source", "lifetime")
        }
        return facts | {"path": relative(self.grant.path, workspace), "mount": self.mount and self.mount.id}


def open_store() -> "closing[Store]":
    return closing(Store(state_folder()))


def from_mount(facts: dict[str, Any]) -> Rule:
    return replace(Rule(**facts), modes=tuple(map(Mode, facts["modes"])))


def in_force(workspace: str, mounts: list[LiveMount]) -> list[Held]:
    with open_store() as store:
        outside = {*map(os.path.realpath, AddedRoots(store, workspace).lasting())}
        stored = StoredRules(store)
        rules = stored.list(workspace)
        rules += [rule for rule in stored.list() if rule.path in outside and rule not in rules]
        held = [Held(rule, None) for rule in rules]
    for mount in mounts:
        with suppress(MountGone):
            grants = map(from_mount, mount.call(ListGrants()))
            held += (Held(grant, mount) for grant in grants if grant.lifetime != "always")
    return held


def described(grant: Rule, workspace: str) -> list[Cell]:
    return [
        Span(grant.id, "name"),
        ": ",
        verdict(grant.effect),
        " ",
        Span(relative(grant.path, workspace), "strong"),
        f" ({', '.join(grant.modes)}), {'always' if grant.lifetime == 'always' else 'for this task'}",
    ]
