"""Erasing what was learned."""

import shutil
import sys

import click

from mountctl.client.connection import announce_change, statuses
from mountctl.client.grants import open_store
from mountctl.client.locate import locate
from mountctl.commands import options
from mountctl.output.text import counted, progress, render, say
from pincerfs.host.xdg import cache_folder
from twin.errors import Problem
from twin.paths import within


@click.command()
@click.argument("path", type=options.PATH, required=False)
@click.option("-y", "--yes", is_flag=True, help="Do not ask first. Without a terminal it never asks.")
@options.workspace_option
@options.everywhere_option
def forget(path: str | None, yes: bool, workspace: str | None, everywhere: bool) -> None:
    """Erase what the twin learned, and the log.

    It covers the workspace, or only PATH and what is below it. Your rules and the undo journal stay.

    \b
    Examples:
      mountctl forget matters/delgado
      mountctl forget --all --yes
    """
    from twin.learning.forget import forget as erase

    if everywhere and (path is not None or workspace):
        raise click.UsageError("--all takes no PATH and no -w")
    place = locate(workspace)
    target = "/" if everywhere else place.workspace if path is None else place.path(path)
    if not everywhere and within(place.workspace, target) and target != place.workspace:
        raise Problem(f"{target} holds more than this workspace; give it after -w, or use --all")
    subject = "every workspace" if everywhere else target
    if not yes and sys.stdin.isatty():
        question = render(f"Erase the answers, patterns and log of {subject}, for good?")
        if not click.confirm(question, err=True):
            return
    statuses(place.live)
    with progress("Erasing"), open_store() as store:
        erased = erase(store, target)
    # The hint reader's index of words is only a cache, but it holds words from the files.
    shutil.rmtree(cache_folder() / "hints", ignore_errors=True)
    announce_change()
    say(f"Erased {counted(erased, 'record')} of {subject}. Rules stay; see `mountctl grants`.")
