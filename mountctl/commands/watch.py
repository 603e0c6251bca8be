"""Following questions as they arise."""

import sys

import click

from mountctl.client.follow import Interview, QuestionFeed
from mountctl.client.locate import locate
from mountctl.commands import options
from mountctl.output.text import note, print_json, say


@click.command()
@options.workspace_option
@options.mount_option
@options.everywhere_option
@options.json_option
def watch(workspace: str | None, mount_id: str | None, everywhere: bool, as_json: bool) -> None:
    """Show questions as they arise, and answer them.

    On a terminal each question takes a letter, then Enter; elsewhere they are only printed. While this
    runs, mounts with `--ask auto` ask instead of refusing. It picks up mounts that start later, and
    ends with Ctrl-C, or with the mount that --mount named.

    \b
    Examples:
      mountctl watch
      mountctl watch --all --json
    """
    place = locate(workspace, mount_id)
    watcher = QuestionFeed(lambda mount: everywhere or place.covers(mount), until_gone=bool(mount_id))
    if not as_json:
        note(
            f"Watching {'every workspace' if everywhere else place.workspace} for questions; Ctrl-C ends it."
        )
    if not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        Interview(watcher).conduct()
        return
    while not watcher.finished:
        for question in watcher.poll():
            if as_json:
                print_json([question.row()])
            else:
                for line in question.lines():
                    say(*line)
