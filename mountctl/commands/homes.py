"""Listing and removing the agents' private homes."""

from typing import Any

import click

from mountctl.agents.homes import stored_homes
from mountctl.client.locate import locate
from mountctl.commands import options
from mountctl.output.text import Table, moment, note, print_json, say
from pincerfs.workspaces.registry import follow_moves
from twin.errors import Problem
from twin.paths import within


@click.command()
@click.option("--remove", is_flag=True, help="Remove the workspace's, with their conversations and memory.")
@click.option("--agent", metavar="NAME", help="Only this agent's.")
@click.option("--all", "everywhere", is_flag=True, help="With --remove, those of every workspace.")
@options.workspace_option
@options.json_option
def homes(remove: bool, agent: str | None, everywhere: bool, workspace: str | None, as_json: bool) -> None:
    """List or remove the agents' private homes.

    Each agent has one for each project, which holds its conversations, memory and caches.

    \b
    Examples:
      mountctl homes
      mountctl homes --remove --agent codex
    """
    chosen = [home for home in stored_homes() if agent in (None, home.agent)]
    if workspace or (remove and not everywhere):
        follow_moves(root := locate(workspace).workspace)
        chosen = [home for home in stored_homes() if agent in (None, home.agent) and within(home.area, root)]
    rows: list[dict[str, Any]] = [
        {
            "area": each.area,
            "agent": each.agent,
            "bytes": each.size(),
            "used": each.used,
            "path": str(each.folder),
        }
        for each in chosen
    ]
    for home in chosen if remove else ():
        with home.unused() as is_unused:
            if not is_unused:
                raise Problem(f"{home.agent} is running in {home.area}; end that run first")
            home.remove()
        if not as_json:
            say(f"Removed {home.agent}'s home for {home.area or home.folder.parent.name}.")
    if as_json:
        print_json(rows)
    elif not chosen:
        note("There is no such private home.")
    elif not remove:
        Table("project", "agent", "size", "last used").print(
            [
                home.area or home.folder.parent.name,
                home.agent,
                f"{row['bytes'] / 1e6:,.1f} MB",
                moment(int(home.used)),
            ]
            for home, row in zip(chosen, rows, strict=True)
        )
