"""Listing rules and grants."""

import click

from mountctl.client.grants import UNTIL, in_force
from mountctl.client.locate import locate
from mountctl.commands import options
from mountctl.output.text import Span, Table, note, print_json, verdict
from twin.paths import relative


@click.command()
@click.option("--tree", is_flag=True, help="Draw what is open, asked and closed right now.")
@click.option(
    "--depth", type=options.COUNT, default=3, metavar="N", help="Levels that --tree examines; 3 by default."
)
@options.workspace_option
@options.mount_option
@options.everywhere_option
@options.json_option
def grants(
    tree: bool, depth: int, workspace: str | None, mount_id: str | None, everywhere: bool, as_json: bool
) -> None:
    """List your rules, and the twin's grants.

    The twin's grants, and rules for one task, exist only while their mount is live.

    \b
    Examples:
      mountctl grants
      mountctl grants --tree
    """
    if tree and (as_json or everywhere):
        raise click.UsageError("--tree draws one workspace for a person; for JSON, use `mountctl why`")
    place = locate(workspace, mount_id)
    held = in_force("/", place.live) if everywhere else in_force(place.workspace, place.mounts())
    if tree:
        from mountctl.output.grants_tree import GrantsTree

        GrantsTree(place, [each.grant for each in held if "connect" not in each.grant.modes], depth).print()
    elif as_json:
        print_json(each.row(place.workspace) for each in held)
    elif held:
        Table("id", "effect", "path", "modes", "decided by", "until").print(
            [
                Span(grant.id, "name"),
                verdict(grant.effect),
                relative(grant.path, place.workspace),
                ", ".join(grant.modes),
                "you" if grant.source == "user" else "twin",
                UNTIL[grant.lifetime] + (f" (mount {mount.id})" if mount else ""),
            ]
            for grant, mount in held
        )
    else:
        note("No rule or grant is in force here; `mountctl grants --tree` shows what the twin would decide.")
