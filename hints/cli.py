"""The `hints` executable."""

import pincerfs.host.import_path  # noqa: F401

# isort: split
import gc
import json
import sys
from typing import Any

import click

from hints import client, documents
from hints.limits import HINT_BUDGET, PROMPT_BUDGET, REMINDER
from pincerfs.console.errors import run_and_exit
from pincerfs.console.escape import escape_for_terminal

RUN_FAILURE_STATUS = 125

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pincerfs")
def hints() -> None:
    """Act on untrusted text without reading it.

    A sandboxed reader reads it instead, and sends a short, checked hint.

    \b
    Example:
      hints ask issue.md "Where is the bug?"
    """


@hints.command()
@click.argument("file")
@click.argument("question")
@json_option
def ask(file: str, question: str, as_json: bool) -> None:
    """Get a hint about a file, such as a quarantined one.

    FILE may also be - for standard input, a URL, or a handle from `mountctl run --untrusted`.
    Within a task, asking again gives a hint that adds to the earlier ones.

    \b
    Examples:
      hints ask issue.md "What is wrong?"
      hints ask issue.md "Where is the bug?"
      hints ask https://example.org/pricing "How much is the Team plan?"
    """
    if file == "-":
        _show(client.ask_about(documents.from_stream(sys.stdin.buffer, "the input"), question), as_json)
    else:
        _show(client.ask(file, question), as_json)


@hints.command(context_settings={"allow_interspersed_args": False})
@click.option("--question", default="", metavar="TEXT", help="What you want to know about the output.")
@json_option
@click.argument("command", nargs=-1, required=True, metavar="-- CMD...")
def run(question: str, as_json: bool, command: tuple[str, ...]) -> int:
    """Run a command, and get a hint in place of its output.

    The exit status is the command's, or 125 if hints itself fails.

    \b
    Example:
      hints run -- gh issue view 1234
    """
    result = client.run(command, question)
    _show(result, as_json)
    return int(result["status"])


@hints.command()
@click.option(
    "--budget",
    type=click.IntRange(1, PROMPT_BUDGET),
    default=HINT_BUDGET,
    show_default=True,
    metavar="N",
    help="Characters that one hint may have.",
)
@click.option("--each", is_flag=True, help="Judge each line alone, not as one of a task's hints.")
@json_option
def pipe(budget: int, each: bool, as_json: bool) -> None:
    """Filter candidate hints, one a line.

    Those that pass go to standard output. A dropped hint is no failure.

    \b
    Example:
      my-reader issue.md | hints pipe
    """
    from hints.check.admission import FilterResult
    from hints.pipe import filter_lines

    def report(number: int, outcome: FilterResult) -> None:
        if as_json:
            click.echo(json.dumps({"passed": outcome.passed, **outcome._asdict(), "reminder": REMINDER}))
        elif outcome.passed:
            click.echo(outcome.hint)
        else:
            click.echo(f"hints: line {number} is dropped: {escape_for_terminal(outcome.reason)}", err=True)

    filter_lines(sys.stdin.buffer, budget, each, report)
    if not as_json:
        click.echo(REMINDER, err=True)


@hints.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- CMD...")
def mcp(command: tuple[str, ...]) -> int:
    """Run an MCP server, and put its tools' results in quarantine.

    `mountctl run --untrusted` sets this up for the agents that it knows.

    \b
    Example:
      hints mcp -- my-mail-server --stdio
    """
    from hints.mcp_proxy import relay

    return relay(command)


def _show(result: dict[str, Any], as_json: bool) -> None:
    gc.freeze()  # The process ends next, and need not collect what it loaded.
    click.echo(json.dumps(result) if as_json else client.as_text(result))


def main() -> None:
    # sqlite-utils loads these if it finds them. Only the helper processes need NumPy.
    sys.modules.update(dict.fromkeys(("numpy", "pandas")))  # type: ignore[arg-type]
    gc.set_threshold(100_000)
    run_and_exit(hints, "hints", RUN_FAILURE_STATUS if sys.argv[1:2] == ["run"] else 1)
