"""Listing the questions that wait, and answering one."""

import click

from mountctl.client.connection import live_mounts
from mountctl.client.locate import locate
from mountctl.client.questions import LIFETIMES, waiting_on
from mountctl.commands import options
from mountctl.output.text import counted, note, print_json, say
from twin.errors import Problem


@click.command()
@options.workspace_option
@options.mount_option
@options.everywhere_option
@options.json_option
def pending(workspace: str | None, mount_id: str | None, everywhere: bool, as_json: bool) -> None:
    """List the questions that wait for you now.

    \b
    Examples:
      mountctl pending
      mountctl pending --all --json
    """
    place = locate(workspace, mount_id)
    questions = waiting_on([mount for mount in place.live if everywhere or place.covers(mount)])
    if as_json:
        print_json(question.row() for question in questions)
        return
    for question in questions:
        for line in question.lines():
            say(*line)
    if questions:
        note(f"Answer with `mountctl answer {questions[0].id} allow` or `deny`.")
    elif elsewhere := waiting_on(place.live):
        note(f"No question waits here; `mountctl pending --all` shows {counted(len(elsewhere), 'other')}.")
    else:
        note("No question waits.")


def _waiting_ids(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [question.id for question in waiting_on(live_mounts()) if question.id.startswith(typed)]


@click.command()
@click.argument("question_id", metavar="ID", shell_complete=_waiting_ids)
@click.argument("word", metavar="allow|deny", type=options.choice("allow", "deny"))
@click.option(
    "--for",
    "lifetime",
    type=options.choice(*LIFETIMES),
    default="task",
    help="How long the answer holds; task by default. once covers the opens that wait now.",
)
@options.workspace_option
@options.mount_option
def answer(question_id: str, word: str, lifetime: str, workspace: str | None, mount_id: str | None) -> None:
    """Answer a question, for all of its scope.

    The twin learns from your answer. An ID is unique across mounts, so this works from any directory.

    \b
    Examples:
      mountctl answer ID allow
      mountctl answer ID deny --for always
    """
    place = locate(workspace, mount_id)
    for question in waiting_on(place.mounts() if workspace or mount_id else place.live):
        if question.id == question_id:
            say(*question.answer(word == "allow", lifetime))
            return
    raise Problem(f"no question '{question_id}' waits; it may have expired, see `mountctl pending`")
