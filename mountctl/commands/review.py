"""`mountctl review`. It reads the held files directly, so it needs no mount."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from mountctl.client import review as asking
from mountctl.client.connection import MountGone
from mountctl.client.locate import locate
from mountctl.client.protocol import Refresh
from mountctl.commands.options import PATH, json_option, mount_option, workspace_option
from mountctl.output.held import as_text, held_patch
from mountctl.output.patch import print_patch
from mountctl.output.text import note, print_json
from pincerfs.held.review import CONFLICT, HeldChange, named, waiting
from pincerfs.held.store import HeldStore
from pincerfs.host.xdg import state_folder
from twin.errors import Problem
from twin.paths import relative, within


@click.command()
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--apply", is_flag=True, help="Write the agent's versions to the real files.")
@click.option("--discard", is_flag=True, help="Drop the agent's versions.")
@click.option("--force", is_flag=True, help="With --apply: also where you have changed the file meanwhile.")
@workspace_option
@mount_option
@json_option
def review(
    paths: Sequence[str],
    apply: bool,
    discard: bool,
    force: bool,
    workspace: str | None,
    mount_id: str | None,
    as_json: bool,
) -> int:
    """Show held files as a patch; apply or discard them.

    A change to a file that your machine would run unasked, such as a git hook, is held: the agent sees it,
    and the real file stays as it is. Commits of such files are listed too. On a terminal this asks what to
    do. Exits with 1 if a file could not be applied.

    \b
    Examples:
      mountctl review
      mountctl review .husky --apply
      mountctl review --discard
    """
    if (apply and discard) or (force and not apply):
        raise click.UsageError("give --apply, --apply --force or --discard")
    place = locate(workspace, mount_id)
    # The last step is not followed: a held change may be to a link.
    tops = [place.name(path) for path in paths]
    for mount in place.mounts():
        with suppress(MountGone):
            mount.call(Refresh())  # It then judges what was just closed, and notes its latest commits.
    store = HeldStore(state_folder())
    changes = named(waiting(store, place.workspace), tops)
    for path, top in zip(paths, tops, strict=True):
        if (apply or discard) and not any(within(each.path, top) for each in changes):
            raise Problem(f"nothing is held at {path}; `mountctl review` lists what is")
    rows = [_row(change, place.workspace) for change in changes] if as_json else []
    left: dict[str, str] = {}
    if not changes:
        note("Nothing is held.")
    elif apply:
        left = asking.apply_and_tell(store, place.workspace, changes, force)
    elif discard:
        asking.discard_and_tell(store, place.workspace, changes)
    elif not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        asking.ask(store, place.workspace, changes, None)
    elif not as_json:
        for change in changes:
            print_patch(held_patch(change, place.workspace))
        note("Settle them with `mountctl review --apply` or `mountctl review --discard`.")
    print_json(rows)
    return 1 if left else 0


def _row(change: HeldChange, workspace: str) -> dict[str, object]:
    return {
        "path": relative(change.path, workspace),
        "patch": as_text(held_patch(change, workspace)),
        "reason": change.held.reason,
        "conflict": change.obstacle == CONFLICT,
        "branch": change.commit and change.commit.branch,
    }
