"""Asking the gate what it would decide."""

from collections.abc import Sequence
from typing import Any

import click

from mountctl.client.locate import locate
from mountctl.client.rehearsal import rehearse
from mountctl.commands import options
from mountctl.output.text import Span, print_json, say, verdict
from twin.hosts.destination import parse
from twin.modes import Mode
from twin.paths import relative

HTTPS_PORT = 443


@click.command()
@click.argument("paths", metavar="[PATH]...", type=options.PATH, nargs=-1)
@click.option(
    "--host", "hosts", multiple=True, metavar="HOST[:PORT]", help="A host. The port is 443 by default."
)
@click.option("--mode", type=options.choice(*options.MODES), default="read", help="read by default.")
@click.option("--task", metavar="TEXT", help="Judge for this task. Default: the live mount's.")
@options.workspace_option
@options.mount_option
@options.json_option
def why(
    paths: Sequence[str],
    hosts: Sequence[str],
    mode: str,
    task: str | None,
    workspace: str | None,
    mount_id: str | None,
    as_json: bool,
) -> None:
    """Show what the gate would decide, and each vote.

    A dry run: it logs nothing, teaches nothing and needs no mount. With none, it judges for the next run,
    with the paths and limits that `run --save` kept.

    \b
    Examples:
      mountctl why .env README.md
      mountctl why --host docs.example.org
      mountctl why infra/main.tf --mode write --task "Fix the docs, don't touch infra/"
    """
    if not (paths or hosts):
        raise click.UsageError("Missing argument 'PATH...', or --host")
    place = locate(workspace, mount_id)
    destinations = [str(each._replace(port=each.port or HTTPS_PORT)) for each in map(parse, hosts)]
    found = rehearse(place, list(map(place.path, paths)), mode, task) if paths else []
    found += rehearse(place, destinations, Mode.CONNECT, task) if hosts else []
    rows: list[dict[str, Any]] = [row | {"path": relative(row["path"], place.workspace)} for row in found]
    if as_json:
        print_json(rows)
        return
    for row in rows:
        say(verdict(row["verdict"]), f" {row['mode']} ", Span(row["path"], "strong"))
        for name, vote in (row["votes"] or {}).items():
            say(
                Span(f"  {name:9}", "faint"),
                verdict(vote["vote"]),
                " " * (8 - len(vote["vote"])),
                vote["reason"],
            )
        if not row["votes"]:
            say(Span(f"  {row['by']:9}", "faint"), row["reason"])
