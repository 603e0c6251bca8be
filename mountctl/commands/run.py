"""`mountctl run`. Only what is needed to fork the mount is imported first; the rest loads while it starts."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

import click

from mountctl.client.locate import Target, locate
from mountctl.commands.options import (
    PATH,
    ask_option,
    ask_timeout_option,
    choice,
    mount_option,
    task_option,
    workspace_option,
)
from mountctl.output.text import note
from mountctl.run import saved
from mountctl.server.launch import launch
from pincerfs.host import programs
from twin.paths import within


@click.command(cls=saved.WithSavedOptions, context_settings={"allow_interspersed_args": False})
@task_option
@ask_option
@ask_timeout_option
@click.option(
    "--allow", multiple=True, type=PATH, metavar="PATH", help="Open a path for this run, also from outside."
)
@click.option(
    "--quarantine", multiple=True, type=PATH, metavar="PATH", help="Quarantine a path for this run."
)
@click.option("--read-only", is_flag=True, help="Refuse every change, whatever a prompt says.")
@click.option("--only", multiple=True, type=PATH, metavar="PATH", help="Refuse changes anywhere else.")
@click.option(
    "--untrusted", is_flag=True, help="Let text from the web and from MCP servers in only as hints."
)
@click.option(
    "--network",
    type=choice("gated", "open", "off"),
    default="gated",
    envvar="PINCERFS_NETWORK",
    help="gated (default): each host is decided. open: all are allowed. off: there is no network.",
)
@click.option("--no-network", is_flag=True, help="The same as --network off.")
@click.option("--allow-host", multiple=True, metavar="HOST[:PORT]", help="Open a host for this run.")
@click.option(
    "--secret",
    multiple=True,
    metavar="NAME@HOST",
    help="Lend a variable to one host, and keep its value out.",
)
@click.option("--ssh-agent", is_flag=True, help="Lend your ssh-agent, with your ssh config and known hosts.")
@click.option(
    "--env", multiple=True, metavar="NAME[=VALUE]", help="Pass a variable, even one that holds a secret."
)
@click.option("--read", multiple=True, type=PATH, metavar="PATH", help="Show a path from outside, read-only.")
@click.option("--agent", metavar="NAME", help="The agent profile. Default: the one that claims CMD.")
@click.option("--attach", is_flag=True, help="Use the workspace's standing mount, whose caches are warm.")
@click.option(
    "--save", is_flag=True, help="Keep these options for the workspace's later runs. Alone, it forgets them."
)
@workspace_option
@mount_option
@click.argument("command", metavar="-- CMD...", nargs=-1, required=True, type=click.UNPROCESSED)
def run(
    *,
    command: Sequence[str],
    task: str,
    ask: str,
    ask_timeout: float | None,
    allow: Sequence[str],
    quarantine: Sequence[str],
    untrusted: bool,
    read_only: bool,
    only: Sequence[str],
    network: str,
    no_network: bool,
    allow_host: Sequence[str],
    secret: Sequence[str],
    ssh_agent: bool,
    env: Sequence[str],
    read: Sequence[str],
    agent: str | None,
    attach: bool,
    save: bool,
    workspace: str | None,
    mount_id: str | None,
) -> None:
    """Run a command in the sandbox, behind the gate.

    The exit status is the command's, or 125 if pincerfs itself failed.

    \b
    Examples:
      mountctl run -- claude
      mountctl run --task "fix the failing test" --ask never -- codex exec "fix the failing test"
      mountctl run --save --env GH_TOKEN --read ~/datasets -- bash
    """
    if not command[0]:
        raise click.UsageError("the command is empty")
    if mount_id and not attach:
        raise click.UsageError("--mount picks the mount for --attach; add --attach")
    if read_only and only:
        raise click.UsageError("--read-only leaves nothing for --only to change; drop one of them")
    place = locate(workspace, mount_id)
    host = dict(os.environ)
    programs.distrust(place.workspace)
    with ExitStack() as cleanup:
        if attach:
            from mountctl.run.attach import standing_mount

            mount = standing_mount(place)
        else:
            launched = launch(place.workspace, None, ask=ask, ask_timeout=ask_timeout)
            cleanup.callback(launched.stop)
        from mountctl.run.attach import AttachOptions
        from mountctl.run.network import NetworkOptions
        from mountctl.run.run import Run, SandboxOptions
        from mountctl.terminal import leave

        hosts = NetworkOptions("off" if no_network else network, allow_host, secret)
        reach = SandboxOptions(hosts, ssh_agent, env, read, allow, untrusted)
        session = Run(place, command, agent, reach, host)
        terms = AttachOptions(
            task,
            ask,
            ask_timeout,
            [*map(place.path, allow)],
            [*map(place.existing, quarantine)],
            read_only,
            [*map(place.path, only)],
        )
        _tell_of_missing(place, "--allow", allow)
        _tell_of_missing(place, "--only", only)
        if save:
            saved.save()
        status = session.run(mount if attach else launched.wait(), terms)
    leave(status)


def _tell_of_missing(place: Target, option: str, paths: Sequence[str]) -> None:
    """The agent may be meant to make it, and a misspelling opens nothing, so the run goes ahead."""
    for typed in paths:
        if not os.path.lexists(path := place.path(typed)):
            is_inside = within(path, place.workspace)
            effect = f"{option} holds once it is made" if is_inside else "it is not shown in the sandbox"
            note(
                "; ".join(
                    filter(None, (f"mountctl: {typed} does not exist", effect, place.suggestion(typed)))
                )
            )
