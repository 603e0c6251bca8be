"""Reading profiles, and telling which one a command line calls for. docs/agents.md explains each key."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pincerfs.host.xdg import config_folder
from twin.errors import Problem

BUILT_IN = Path(__file__).parent / "profiles"
GENERIC = "generic"
# Programs that only start the one that they are given.
LAUNCHERS = ("env", "node", "bun", "npx", "bunx", "uvx", "nice", "nohup", "timeout")
HOME_PATTERNS = ("login", "settings", "memory", "instructions", "scrubbed", "discarded")
KINDS = {tuple: "a list of strings", dict: "a table", str: "a string", bool: "true or false"}


class Arguments(NamedTuple):
    positional: bool = False
    subcommands: tuple[str, ...] = ()
    no_prompt: tuple[str, ...] = ()
    prompt_options: tuple[str, ...] = ()
    switches: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class Profile(NamedTuple):
    name: str = GENERIC
    commands: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    names_variable: str = ""
    file_variables: tuple[str, ...] = ()
    set: Mapping[str, str] = {}
    moved: Mapping[str, Mapping[str, str]] = {}
    login: tuple[str, ...] = ()
    refresh: Mapping[str, str] = {}
    settings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    command_keys: tuple[str, ...] = ()
    names_file: str = ""
    memory: tuple[str, ...] = ()
    project_names: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()
    inherited: tuple[str, ...] = ()
    discarded: tuple[str, ...] = ()
    scrubbed: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    prompt_hook: bool = False
    hooks_off: tuple[str, ...] = ()
    reads_at_start: bool = False
    new_task: tuple[str, ...] = ()
    arguments: Arguments = Arguments()
    wiring: Mapping[str, Any] = {}
    root_wiring: Mapping[str, Any] = {}
    network: Mapping[str, Any] = {}


Record = TypeVar("Record", Profile, Arguments)


def load_profiles() -> dict[str, Profile]:
    """The user's come first. One with a built-in's name replaces the keys that it sets."""
    profiles: dict[str, Profile] = {}
    users = sorted((config_folder() / "agents").glob("[!.]*.toml"))
    for file in (*sorted(BUILT_IN.glob("*.toml")), *users):
        name = file.stem.lower()
        profiles[name] = _read(file, profiles.pop(name, Profile(name)))
    return dict(reversed(profiles.items()))


def choose(command: Sequence[str], name: str | None = None) -> tuple[Profile, int]:
    """The profile, and the place in `command` of the agent's own program."""
    profiles = load_profiles()
    if name is not None and name.lower() not in profiles:
        raise Problem(f"no agent profile is called '{name}'; choose one of {', '.join(sorted(profiles))}")
    place = _program_place(command)
    words = {os.path.basename(command[place]), re.sub(r"(?<=.)@[^/]*$", "", command[place])}
    claimed = next((each.name for each in profiles.values() if words & {*each.commands}), GENERIC)
    profile, generic = profiles[(name or claimed).lower()], profiles[GENERIC]
    shared: dict[str, Any] = {
        key: tuple(dict.fromkeys(getattr(generic, key) + getattr(profile, key)))
        for key in ("environment", "runs", "command_keys", *HOME_PATTERNS)
    }
    return profile._replace(**shared, set={**generic.set, **profile.set}), place


def _program_place(command: Sequence[str]) -> int:
    if os.path.basename(command[0]) not in LAUNCHERS:
        return 0
    for place, word in enumerate(command):
        if not (
            word.startswith("-") or word[:1].isdigit() or "=" in word or os.path.basename(word) in LAUNCHERS
        ):
            return place
    return 0


def _read(file: Path, base: Profile) -> Profile:
    try:
        profile = _filled(base, tomllib.loads(file.read_text("utf-8-sig")))
        _check(profile)
    except (OSError, ValueError, re.error) as error:
        raise Problem(f"the agent profile {file} cannot be used ({error}); correct it or remove it") from None
    return profile


def _filled(base: Record, table: dict[str, Any]) -> Record:
    keys = [key for key in base._fields if key != "name"]
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in keys:
            raise ValueError(f"there is no key '{key}', only {', '.join(keys)}")
        kind = dict if key == "arguments" else type(getattr(base, key))
        if kind is tuple and isinstance(value, list) and all(isinstance(each, str) for each in value):
            value = tuple(value)
        if not isinstance(value, kind):
            raise ValueError(f"'{key}' must be {KINDS[kind]}")
        values[key] = _filled(Arguments(), value) if key == "arguments" else value
    return base._replace(**values)


def _check(profile: Profile) -> None:
    for key in ("names_variable", "names_file"):
        if (pattern := getattr(profile, key)) and re.compile(pattern).groups != 1:
            raise ValueError(f"'{key}' must have exactly one group")
    if profile.refresh and (profile.refresh.keys() != {"lock", "expiry"} or not profile.login):
        raise ValueError("'refresh' needs 'lock' and 'expiry', and a 'login'")
    for table in (profile.set, profile.refresh, *profile.moved.values()):
        if not isinstance(table, dict) or not all(isinstance(value, str) for value in table.values()):
            raise ValueError("'set' and 'refresh' must hold strings, and 'moved' tables of strings")
    for path, content in (*profile.wiring.items(), *profile.root_wiring.items()):
        if not isinstance(content, dict if path.endswith((".json", ".toml")) else str):
            raise ValueError(f"the wiring of '{path}' must be a table for .json or .toml, and else a string")
    in_home = [pattern for key in HOME_PATTERNS for pattern in getattr(profile, key)]
    for path in (*in_home, *(path.lstrip("/") for path in (*profile.wiring, *profile.root_wiring))):
        if {"", ".", "..", "~"} & {*path.split("/")}:
            raise ValueError(f"'{path}' must be a plain path from the home, such as .tool/login.json")
