"""The systemd user service."""

import os

import click

from mountctl.client.connection import live_mounts
from mountctl.client.locate import locate
from mountctl.commands import options
from mountctl.output.text import Span, Table, note, print_json, progress, say, verdict
from mountctl.service.units import Unit, installed_units
from pincerfs.config.settings import load_settings

folder_argument = click.argument("folder", metavar="[DIR]", type=options.PATH, required=False)
mountpoint_option = click.option(
    "--mountpoint",
    type=options.PATH,
    help="An empty folder to mount on. Default: one under $XDG_RUNTIME_DIR.",
)


@click.group(invoke_without_command=True)
@options.json_option
@click.pass_context
def service(context: click.Context, as_json: bool) -> None:
    """Keep a workspace mounted, with systemd.

    The mount's caches stay warm for `run --attach`. Its questions wait for `answer`, and each raises a
    desktop notification. Without a subcommand, this is `service status`.

    \b
    Examples:
      mountctl service install
      mountctl run --attach -- claude
    """
    if context.invoked_subcommand is None:
        context.invoke(status, as_json=as_json)


@service.command()
@folder_argument
@options.workspace_option
@mountpoint_option
def install(folder: str | None, workspace: str | None, mountpoint: str | None) -> None:
    """Mount a workspace now and at each login.

    DIR is the same as -w DIR.

    \b
    Example:
      mountctl service install ~/src/shop
    """
    settings = load_settings()
    if settings.model == "claude" and settings.claude_key_source.startswith("env:"):
        note("The service does not see this shell's variables; set claude_key_source to file:NAME for it.")
    unit = Unit(locate(folder or workspace).workspace)
    with progress("Starting the service"):
        unit.install(mountpoint and os.path.realpath(mountpoint))
    say(
        Span(unit.name, "name"),
        f" keeps {unit.workspace} mounted; use it with `mountctl run --attach -- CMD`",
    )


@service.command()
@folder_argument
@options.workspace_option
def remove(folder: str | None, workspace: str | None) -> None:
    """Stop a workspace's service and uninstall it.

    Rules and what the twin has learned stay. DIR need not exist any more.

    \b
    Example:
      mountctl service remove ~/src/shop
    """
    unit = _unit_of(folder or workspace)
    with progress("Stopping the service"):
        unit.remove()
    say(f"Removed the service of {unit.workspace}")


@service.command()
@folder_argument
@options.workspace_option
@options.json_option
def status(folder: str | None, workspace: str | None, as_json: bool) -> None:
    """List the installed services, or one workspace's.

    \b
    Example:
      mountctl service status
    """
    wanted = _unit_of(folder or workspace) if folder or workspace else None
    mountpoints = {str(mount.pid): mount.mountpoint for mount in live_mounts()}
    states = {unit: unit.state() for unit in installed_units() if wanted in (None, unit)}
    rows = [
        {
            "workspace": unit.workspace,
            "state": state["ActiveState"],
            "restarts": int(state["NRestarts"]),
            "mountpoint": mountpoints.get(state["MainPID"]),
            "unit": unit.name,
        }
        for unit, state in states.items()
    ]
    if as_json:
        print_json(rows)
    elif rows:
        Table(*rows[0]).print(
            [verdict(str("-" if fact is None else fact)) for fact in row.values()] for row in rows
        )
    else:
        note("No service is installed; `mountctl service install` adds one.")


@service.command(hidden=True)
@click.option("-w", "--workspace", required=True)
@mountpoint_option
def serve(workspace: str, mountpoint: str | None) -> int:
    """Be the service's process."""
    from mountctl.service.serve import serve_workspace

    return serve_workspace(os.path.realpath(workspace), mountpoint and os.path.realpath(mountpoint))


@service.command(hidden=True)
def clear() -> None:
    """Clear what a killed service left behind."""
    from mountctl.server.launch import clear_dead_mounts

    clear_dead_mounts()


def _unit_of(typed: str | None) -> Unit:
    gone = typed and not os.path.exists(typed)
    return Unit(os.path.realpath(typed) if typed and gone else locate(typed).workspace)
