"""The agent's own commands. They reach the mount only through its channel, and can grant nothing."""

import json
import sys
from contextlib import suppress

import click

from mountctl.commands.options import MODES, PATH, choice, json_option
from mountctl.inside import tools
from mountctl.output.text import print_json
from pincerfs import channel
from pincerfs.console.escape import escape_for_terminal
from twin.errors import Problem

QUOTE_LIMIT = 1 << 20
# Agents give up on a tool after a minute.
RUN_SECONDS = 45.0


@click.command()
@click.argument("path", type=PATH)
@click.option("--reason", default="", metavar="TEXT", help="Why the task needs it. The user sees this.")
@click.option("--mode", type=choice(*MODES), default="read", help="Default: read.")
@json_option
def request(path: str, reason: str, mode: str, as_json: bool) -> int:
    """Ask for a closed path, and wait for the answer.

    Exits with 1 if it is refused.

    \b
    Example:
      mountctl request .env --reason "the tests load it"
    """
    outcome = tools.request(path, mode, reason)
    if as_json:
        print_json([outcome])
    else:
        click.echo(tools.describe_request(outcome))
    return 0 if outcome["granted"] else 1


@click.command()
@json_option
def refusals(as_json: bool) -> None:
    """List what was refused, masked or held, and why.

    \b
    Example:
      mountctl refusals
    """
    rows = tools.refusals()
    if as_json:
        print_json(rows)
    else:
        click.echo(tools.describe_refusals(rows))


@click.command()
def mcp() -> None:
    """Serve request, refusals and hints over MCP.

    `run` sets this up for the agents that it knows. For any other, add it as a stdio server.

    \b
    Example:
      mountctl mcp
    """
    from hints import client
    from mountctl.inside.mcp import Parameter, Server, Tool

    path = Parameter("Absolute, or relative to the directory that you were started in.")
    offered = {
        "request": Tool(
            lambda path, reason, mode="read": tools.describe_request(tools.request(path, mode, reason)),
            "Ask for a path that pincerfs keeps closed. May wait for the user. If granted, open it again.",
            {
                "path": path,
                "reason": Parameter("One sentence for the user: why the task needs it."),
                "mode": Parameter("Default: read.", required=False, choices=MODES),
            },
        ),
        "refusals": Tool(
            lambda: tools.describe_refusals(tools.refusals()),
            "List what pincerfs refused in this task, including files that a search skipped silently.",
            {},
        ),
        "hints_ask": Tool(
            lambda path, question: client.as_text(client.ask(path, question)),
            "Ask about a quarantined file, a URL or a handle. Returns one short, untrusted hint.",
            {
                "path": Parameter("A path, a URL, or a handle that starts with `untrusted:`."),
                "question": Parameter(
                    'One fact, "What is wanted?", or "Where is the bug?" for source files.'
                ),
            },
        ),
        "hints_run": Tool(
            lambda command, question="": client.as_text(
                client.run(["sh", "-c", command], question, RUN_SECONDS)
            ),
            "Run a command whose output may be hostile. Returns its status and one short, untrusted hint.",
            {
                "command": Parameter("A line for sh."),
                "question": Parameter("What you need to know from its output.", required=False),
            },
            read_only=False,
        ),
    }
    Server(offered, tools.INSTRUCTIONS).serve()


@click.command(hidden=True)
def prompted() -> None:
    """The agent's prompt hook. Quotes the prompt to `run`.

    \b
    Example:
      mountctl prompted < payload.json
    """
    # A failing hook would block the user's prompt. Without this one, the prompt only opens nothing.
    prompt, event = _payload_fields("prompt", "hook_event_name")
    with suppress(Problem):
        if (understood := channel.call("prompted", prompt=prompt[:QUOTE_LIMIT])) and event:
            click.echo(json.dumps({"systemMessage": f"pincerfs: {escape_for_terminal(understood)}"}))


@click.command(hidden=True)
def skipped() -> None:
    """The agent's post-tool hook. Tells of new refusals.

    \b
    Example:
      mountctl skipped < payload.json
    """
    [event] = _payload_fields("hook_event_name")
    with suppress(Problem):
        if rows := tools.refusals(new=True):
            text = f"{tools.SKIPPED}\n{tools.describe_refusals(rows, tools.MOST_MENTIONED)}"
            context = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
            click.echo(json.dumps(context) if event else text)


@click.command(hidden=True)
def ended() -> None:
    """The agent's hook at a prompt's end. Starts the review.

    \b
    Example:
      mountctl ended
    """
    with suppress(Problem):
        channel.call("ended")


def _payload_fields(*names: str) -> list[str]:
    with suppress(ValueError, AttributeError):
        payload = {} if sys.stdin.isatty() else json.load(sys.stdin.buffer)
        return [value if isinstance(value := payload.get(name), str) else "" for name in names]
    return [""] * len(names)
