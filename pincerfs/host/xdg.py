"""Where pincerfs keeps its own files."""

import os
from pathlib import Path

_DEFAULTS = {
    "XDG_STATE_HOME": ".local/state",
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    # Without a login session, a folder under the private state is safer than a guessable one in /tmp.
    "XDG_RUNTIME_DIR": None,
}


def _as_spelled(variable: str) -> Path:
    value, default = os.environ.get(variable, ""), _DEFAULTS[variable]
    if os.path.isabs(value):
        return Path(value, "pincerfs")
    return Path.home() / default / "pincerfs" if default else _as_spelled("XDG_STATE_HOME") / "run/pincerfs"


def _real(variable: str) -> Path:
    return Path(os.path.realpath(_as_spelled(variable)))


def state_folder() -> Path:
    return _real("XDG_STATE_HOME")


def config_folder() -> Path:
    return _real("XDG_CONFIG_HOME")


def cache_folder() -> Path:
    return _real("XDG_CACHE_HOME")


def runtime_folder() -> Path:
    return _real("XDG_RUNTIME_DIR")


def private_folders() -> tuple[Path, ...]:
    """What no agent may see, wherever its workspace is."""
    return state_folder(), config_folder(), cache_folder(), runtime_folder()


def ways_to_private_folders() -> set[str]:
    """Each folder and link that is passed on the way to them. Replacing one would swap in another store."""
    steps = (
        step
        for variable in _DEFAULTS
        for end in (_as_spelled(variable), _real(variable))
        for step in (end, *end.parents)
    )
    return {os.path.join(os.path.realpath(step.parent), step.name) for step in steps}
