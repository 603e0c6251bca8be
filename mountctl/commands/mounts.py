"""Starting and ending a bare mount, and telling a mount what its task is."""

import os

import click

from mountctl.client.connection import LiveMount
from mountctl.client.locate import locate
from mountctl.client.protocol import SetTask
from mountctl.commands import options
from mountctl.output.text import Span, note, say


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.argument("mountpoint", type=options.PATH)
@options.task_option
@options.ask_option
@options.ask_timeout_option
@click.option(
    "--foreground", is_flag=True, help="Serve from this process, until it is unmounted or signalled."
)
def mount(
    folder: str, mountpoint: str, task: str, ask: str, ask_timeout: float | None, foreground: bool
) -> None:
    """Show DIR at MOUNTPOINT, behind the gate.

    Returns once the mount serves. A bare mount confines nothing: give it to a container, or use
    `run --attach`.

    \b
    Example:
      mkdir -p ~/gated
      mountctl mount . ~/gated --task "Fix the parser" --ask queue
    """
    from mountctl.server import launch

    workspace = locate(folder).workspace
    mountpoint = _real_mountpoint(mountpoint)
    if foreground:
        launch.serve_here(
            workspace, mountpoint, task=task, ask=ask, ask_timeout=ask_timeout, on_ready=_serving
        )
    else:
        _serving(launch.launch(workspace, mountpoint, task=task, ask=ask, ask_timeout=ask_timeout).wait())


@click.command()
@click.argument("mountpoint", type=options.PATH)
def unmount(mountpoint: str) -> None:
    """End the mount at MOUNTPOINT.

    Questions that still wait are refused. This also clears a mount whose process has died.

    \b
    Example:
      mountctl unmount ~/gated
    """
    from mountctl.server import launch

    launch.unmount(_real_mountpoint(mountpoint))


@click.command()
@click.argument("text")
@click.option(
    "--continue", "extend", is_flag=True, help="Add a prompt to the current task, keeping its grants."
)
@options.workspace_option
@options.mount_option
def task(text: str, extend: bool, workspace: str | None, mount_id: str | None) -> None:
    """Start a task, ending the last one's grants.

    It says what TEXT opened and closed.

    \b
    Examples:
      mountctl task "Fix the parser, and don't touch infra/"
      mountctl task --continue "Now update the docs"
    """
    if line := locate(workspace, mount_id).mount().call(SetTask(text=text, extend=extend)):
        say(f"{line[0].upper()}{line[1:]}.")


def _real_mountpoint(typed: str) -> str:
    # Not strict: a dead mount fails every stat, and must still be named.
    return os.path.realpath(typed)


def _serving(live: LiveMount) -> None:
    note("Mount ", Span(live.id, "name"), f" serves {live.workspace} at {live.mountpoint}")
