"""Reading and changing settings."""

import shlex
from typing import Any

import click

from mountctl.client.connection import live_mounts
from mountctl.commands import options
from mountctl.output.text import Span, Table, counted, note, print_json, say
from pincerfs.config import settings
from pincerfs.host.atomic import write_atomically
from twin.errors import Problem


def _keys(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [key for key in settings.KEYS if key.startswith(typed)]


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("key", required=False, shell_complete=_keys)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Remove KEY from the file, so that its default holds.")
@options.json_option
def config(key: str | None, value: str | None, unset: bool, as_json: bool) -> None:
    """Read or change a setting, or list them all.

    Settings live in $XDG_CONFIG_HOME/pincerfs/config.toml; your comments there are kept. A mount reads
    them when it starts.

    \b
    Examples:
      mountctl config
      mountctl config model
      mountctl config ask_timeout 300
    """
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE")
    if key is None:
        _list(as_json)
    elif unset:
        _rewrite(key, None)
    elif value is not None:
        key = settings.known_key(key)
        _rewrite(key, settings.parse_value(key, value))
    else:
        key = settings.known_key(key)
        current = getattr(settings.load_settings(), key)
        print_json([_row(key, current)]) if as_json else say(spelled(current))


def spelled(value: object) -> str:
    """A value as one would type it."""
    match value:
        case bool():
            return str(value).lower()
        case tuple():
            return shlex.join(value)
    return str(value)


def _row(key: str, value: object) -> dict[str, Any]:
    default = getattr(settings.Settings, key)
    return {"key": key, "value": value, "default": default, "about": settings.KEYS[key]["about"]}


def _list(as_json: bool) -> None:
    rows = [_row(key, value) for key, value in vars(settings.load_settings()).items()]
    if as_json:
        print_json(rows)
        return
    Table("setting", "value", "meaning").print(
        [
            row["key"],
            Span(spelled(row["value"]) or "-", "" if row["value"] == row["default"] else "name"),
            Span(row["about"], "faint"),
        ]
        for row in rows
    )


def _rewrite(key: str, value: Any) -> None:
    """Set or, with None, remove one key. Others are not checked, so a bad file can be mended key by key."""
    import tomlkit

    # The file may be a link into a folder of dotfiles, and must stay one.
    file = settings.settings_file().resolve()
    try:
        document = tomlkit.parse(settings.read_settings_text())
    except tomlkit.exceptions.TOMLKitError as error:
        raise Problem(f"{file}: {error}; mend that line in an editor") from None
    spellings = [typed for typed in document if settings.plain_key(typed) == settings.plain_key(key)]
    kept, *extra = spellings or [settings.known_key(key)]
    for typed in spellings if value is None else extra:
        del document[typed]
    if value is not None:
        document[kept] = value
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = file.stat().st_mode & 0o777 if file.exists() else 0o600
    write_atomically(file, tomlkit.dumps(document).encode(), mode=mode)
    if live := live_mounts():
        note(f"Saved. It holds for mounts that start from now on, not for {counted(len(live), 'live one')}.")
