"""`run --save`: options that a workspace always needs. They are kept outside it, where no agent can add one.

They are kept as the words that were typed, so an option that `run` gains later needs nothing here.
"""

import json
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from mountctl.client.locate import Target, locate
from mountctl.output.text import note
from pincerfs.host.atomic import write_atomically
from pincerfs.host.xdg import state_folder
from pincerfs.workspaces.registry import stable_name
from twin.errors import Problem
from twin.paths import relative

# These say which run this is, not what the workspace needs.
FOR_ONE_RUN = ("task", "agent", "attach", "workspace", "mount_id", "save", "help")
MUST_EXIST = ("--quarantine", "--read")
AFRESH = "forget the saved options with `mountctl run --save -- true`"
# Each pair answers one question, so either takes the place of the other.
RIVALS = ({"--network", "--no-network"}, {"--read-only", "--only"})
Saved = list[list[str]]
"""Each option, with its value unless it is a flag. A path is real, and relative if it is in the workspace."""


class SavedRules(NamedTuple):
    allow: Sequence[str] = ()
    quarantine: Sequence[str] = ()
    read_only: bool = False
    only: Sequence[str] = ()


class WithSavedOptions(click.Command):
    """Puts the saved options before the typed ones. With --save, the command must call `save`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = self.make_parser(ctx).parse_args(list(args))[0]
        if ctx.resilient_parsing or typed.get("help") is True:
            return super().parse_args(ctx, args)
        saving = typed.get("save") is True
        if not (saving or _folder().is_dir()):
            return super().parse_args(ctx, args)
        place = locate(*(_text(typed.get(name)) for name in ("workspace", "mount_id")))
        file, given = _file(place), self._given(typed, place)
        # --save with nothing to save is how a user starts afresh.
        saved = _read(file) if given or not saving else []
        names = {option[0] for option in given}
        replaced = {name for name in names if not self._option(name).multiple}
        replaced.update(rival for pair in RIVALS if pair & names for rival in pair - names)
        saved = [option for option in saved if option not in given and option[0] not in replaced]
        words = [word for option in saved for word in self._words(option, place)]
        if words and sys.stderr.isatty():
            note(f"mountctl: with the saved options {shlex.join(words)}")
        ctx.meta["saving"] = file, saved + given
        return super().parse_args(ctx, words + args)

    def _given(self, typed: dict[str, Any], place: Target) -> Saved:
        given = []
        for option in self.params:
            values = typed.get(option.name or "")
            if not isinstance(option, click.Option) or option.name in FOR_ONE_RUN:
                continue
            name = max(option.opts, key=len)
            for value in values if isinstance(values, list) else [values]:
                if option.is_flag and value is True:
                    given.append([name])
                elif isinstance(value, str) and not option.is_flag:
                    is_path = isinstance(option.type, click.Path)
                    given.append([name, relative(place.path(value), place.workspace) if is_path else value])
        return given

    def _words(self, saved: list[str], place: Target) -> list[str]:
        option, name = self._option(saved[0]), saved[0]
        if isinstance(option.type, click.Path):
            path = os.path.normpath(os.path.join(place.workspace, saved[1]))
            # An agent may have put a link there, to have something else opened.
            if os.path.realpath(path) != path:
                raise Problem(f"{path}, saved after {name}, is now a link; remove it, or {AFRESH}")
            if name in MUST_EXIST and not os.path.lexists(path):
                raise Problem(f"{path}, saved after {name}, is gone; create it, or {AFRESH}")
            return [f"{name}={path}"]
        is_unset = option.name == "env" and "=" not in saved[1] and saved[1] not in os.environ
        return [] if is_unset else ["=".join(saved)]

    def _option(self, name: str) -> click.Parameter:
        for option in self.params:
            if name in option.opts:
                return option
        raise Problem(f"the saved option {name} is no longer known; {AFRESH}")


def save() -> None:
    from twin.votes.content.secrets.by_look import is_secret_variable

    file, options = click.get_current_context().meta["saving"]
    for name, _, value in (option[1].partition("=") for option in options if option[0] == "--env"):
        if value and is_secret_variable(name, value):
            raise Problem(f"--save would store the secret in {name}; export it, and save --env {name}")
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(file, json.dumps(options).encode())
    words = shlex.join(word for option in options for word in option)
    note(f"mountctl: saved for this workspace: {words or 'no options'}")


def saved_file_rules(place: Target) -> SavedRules:
    """What the saved options would open and close in the next run."""
    saved = _read(_file(place))

    def paths(name: str) -> list[str]:
        return [os.path.normpath(os.path.join(place.workspace, each[1])) for each in saved if each[0] == name]

    return SavedRules(paths("--allow"), paths("--quarantine"), ["--read-only"] in saved, paths("--only"))


def _file(place: Target) -> Path:
    return _folder() / f"{stable_name(place.workspace)}.json"


def _folder() -> Path:
    return state_folder() / "options"


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _read(file: Path) -> Saved:
    try:
        return [[*option] for option in json.loads(file.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        raise Problem(f"the saved options in {file} are damaged; {AFRESH}") from None
