"""Making rules, and ending rules and grants."""

import os
from collections.abc import Sequence
from typing import Any

import click

from mountctl.client.connection import announce_change
from mountctl.client.grants import described, from_mount, in_force, open_store
from mountctl.client.locate import locate
from mountctl.client.outside import show_allowed
from mountctl.client.protocol import AddRule, RevokeGrant
from mountctl.commands import options
from mountctl.output.text import Span, note, say
from pincerfs.workspaces.registry import remember_places_of
from twin.errors import Problem
from twin.hosts.destination import parse
from twin.modes import FILE_MODES, Mode
from twin.rules.rules import Effect, RuleIndex, StoredRules

path_argument = click.argument("paths", metavar="PATH...", type=options.PATH, nargs=-1, required=True)
paths_or_hosts = click.argument("paths", metavar="[PATH]...", type=options.PATH, nargs=-1)
host_option = click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="HOST[:PORT]",
    help="A host, such as *.example.org or localhost:5432.",
)
modes_option = click.option(
    "--mode",
    "modes",
    type=options.choice(*options.MODES),
    multiple=True,
    help="Repeat it for several. Default: all.",
)
lifetime_option = click.option(
    "--for",
    "lifetime",
    type=options.choice("task", "always"),
    default="always",
    help="always by default. task needs a live mount.",
)


@click.command()
@paths_or_hosts
@host_option
@modes_option
@lifetime_option
@options.workspace_option
@options.mount_option
def allow(**terms: Any) -> None:
    """Open a file, a folder or a host to the agent.

    In an allowed folder, secrets and files that the host would run still ask. Only a rule on the file
    itself opens those. A path outside the workspace appears in the workspace's runs, live ones too.

    \b
    Examples:
      mountctl allow .env.test --mode read
      mountctl allow infra --for task
      mountctl allow --host localhost:5432
    """
    _add("allow", **terms)


@click.command()
@paths_or_hosts
@host_option
@modes_option
@lifetime_option
@options.workspace_option
@options.mount_option
def deny(**terms: Any) -> None:
    """Close a file, a folder or a host, with no question.

    It reaches open files and connections. With `--for task` it also corrects the twin, which
    remembers that for similar tasks.

    \b
    Examples:
      mountctl deny customers.csv
      mountctl deny migrations --mode write --mode delete --for task
      mountctl deny --host '*.example.org'
    """
    _add("deny", **terms)


@click.command()
@path_argument
@lifetime_option
@options.workspace_option
@options.mount_option
def quarantine(**terms: Any) -> None:
    """Let the agent ask about a path, never open it.

    Use it for text that strangers wrote. The agent gets short, checked answers from `hints ask`.

    \b
    Example:
      mountctl quarantine issues
    """
    _add("quarantine", modes=(), **terms)


def _add(
    effect: Effect,
    paths: Sequence[str],
    modes: Sequence[str],
    lifetime: str,
    workspace: str | None,
    mount_id: str | None,
    hosts: Sequence[str] = (),
) -> None:
    if not (paths or hosts):
        raise click.UsageError("Missing argument 'PATH...', or --host")
    if modes and not paths:
        raise click.UsageError("--mode is for paths; a host has only the mode connect")
    place = locate(workspace, mount_id)
    real_paths = list(map(place.path, paths))
    wanted = list(map(Mode, modes or FILE_MODES))
    subjects = [(path, wanted) for path in real_paths] + [
        (str(parse(host)), [Mode.CONNECT]) for host in hosts
    ]
    if lifetime == "task":
        mount = place.mount()
        rules = [from_mount(mount.call(AddRule(name, effect, [*its], lifetime))) for name, its in subjects]
    else:
        remember_places_of(real_paths)
        with open_store() as store:
            rules = [StoredRules(store).add(name, effect, its) for name, its in subjects]
        announce_change()
    if effect == "allow" and paths:
        show_allowed(place, paths, lifetime)
    book = RuleIndex(held.grant for held in in_force("/", place.mounts()) if held.grant.source == "user")
    for rule in rules:
        absent = (
            "" if Mode.CONNECT in rule.modes or os.path.lexists(rule.path) else "  (nothing is there yet)"
        )
        say("Rule ", *described(rule, place.workspace), Span(absent, "doubt"))
        winners = {book.ruling(rule.path, mode) for mode in rule.modes}
        for winner in (each for each in winners if each and each.effect != effect):
            note(
                "Rule ",
                *described(winner, place.workspace),
                f" still wins; end it with `mountctl revoke {winner.id}`",
            )


def _grant_ids(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    place = locate(context.params.get("workspace"), context.params.get("mount_id"))
    ids = (held.grant.id for held in in_force(place.workspace, place.mounts()))
    return [each for each in ids if each.startswith(typed)]


@click.command()
@click.argument("grant_id", metavar="ID", shell_complete=_grant_ids)
@options.workspace_option
@options.mount_option
def revoke(grant_id: str, workspace: str | None, mount_id: str | None) -> None:
    """End a rule, or one of the twin's grants.

    It reaches open files and connections. `mountctl grants` lists the ids.

    \b
    Example:
      mountctl revoke 1
    """
    place = locate(workspace, mount_id)
    matches = [held for held in in_force("/", place.mounts()) if held.grant.id == grant_id]
    if not matches:
        raise Problem(f"no grant has the id '{grant_id}'; `mountctl grants` lists them")
    if len(matches) > 1:
        raise Problem(f"several live mounts have a grant '{grant_id}'; pick one with --mount ID")
    [(grant, mount)] = matches
    if mount:
        mount.call(RevokeGrant(id=grant_id))
    else:
        with open_store() as store:
            StoredRules(store).remove(grant_id)
        announce_change()
    say("Revoked ", *described(grant, place.workspace))
