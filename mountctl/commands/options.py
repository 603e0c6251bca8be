"""Options that several commands share. `locate` turns -w and --mount into a `Target`."""

import click

from mountctl.client.connection import live_mounts

MODES = ("read", "write", "delete")
# Paths are literal and need not exist. The type is there for shell completion.
PATH = click.Path(readable=False)
COUNT = click.IntRange(0, 2**62)


def choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def _live_ids(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [mount.id for mount in live_mounts() if mount.id.startswith(typed)]


def _seconds(_context: click.Context, _parameter: click.Parameter, typed: str | None) -> float | None:
    if typed is None:
        return None
    from pincerfs.config.settings import KEYS

    try:
        return float(KEYS["ask_timeout"]["parse"](typed))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


workspace_option = click.option(
    "-w",
    "--workspace",
    type=PATH,
    metavar="DIR",
    help="The workspace. Default: the repository, or else the directory, that you are in.",
)
mount_option = click.option(
    "--mount", "mount_id", metavar="ID", shell_complete=_live_ids, help="Pick among several live mounts."
)
everywhere_option = click.option("--all", "everywhere", is_flag=True, help="Cover every workspace.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
task_option = click.option("--task", default="", metavar="TEXT", help="What the agent is asked to do.")
ask_option = click.option(
    "--ask",
    type=choice("auto", "queue", "never"),
    default="auto",
    help="When the twin is unsure. auto (default): ask on the terminal or a `watch`, else refuse. "
    "queue: wait for `answer`. never: refuse.",
)
ask_timeout_option = click.option(
    "--ask-timeout",
    metavar="SECONDS",
    callback=_seconds,
    help="How long a question waits before it is refused. Default: the setting ask_timeout (120).",
)
