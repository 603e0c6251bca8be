"""Keeping and listing the user's standing preferences."""

from contextlib import closing

import click

from mountctl.client.connection import announce_change
from mountctl.commands import options
from mountctl.output.text import Table, note, print_json
from pincerfs.config.settings import load_settings
from pincerfs.host.xdg import cache_folder, state_folder
from twin.errors import Problem


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--remove", type=int, metavar="ID", help="Drop a preference.")
@options.json_option
def prefer(words: tuple[str, ...], remove: int | None, as_json: bool) -> None:
    """Tell Claude a standing preference, or list them.

    Preferences hold in every workspace. Only the model reads them, so they need `config model claude`.

    \b
    Examples:
      mountctl prefer "Never open customer exports"
      mountctl prefer
      mountctl prefer --remove 2
    """
    from twin.claude.preferences import Preferences, tidy
    from twin.store.connection import Store

    if words and remove is not None:
        raise click.UsageError("give a preference or --remove, not both")
    settings = load_settings()
    with closing(Store(state_folder())) as store:
        preferences = Preferences(store)
        if words:
            shown = [preferences.add(_sendable(tidy(" ".join(words))))]
        else:
            shown = preferences.all() if remove is None else [preferences.remove(remove)]
    if words or remove is not None:
        announce_change()
    if as_json:
        print_json(preference._asdict() for preference in shown)
    elif remove is not None:
        note(f"Removed: {shown[0].text}")
    elif shown:
        Table("id", "preference").print([str(id), text] for id, text in shown)
    else:
        note('No preferences yet. Add one with `mountctl prefer "TEXT"`.')
    if shown and remove is None and settings.model != "claude":
        note("Preferences have no effect until `mountctl config model claude`.")


def _sendable(text: str) -> str:
    """A preference that was sent with parts left out would quietly mean something else."""
    from twin.claude.withholding import withhold
    from twin.votes.content.vote import ContentVote

    if withhold(text, ContentVote(cache_folder())) != text:
        raise Problem("part of the preference looks secret, and would never be sent; describe it instead")
    return text
