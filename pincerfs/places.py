"""Where pincerfs keeps its own files."""

import os
from pathlib import Path


def _xdg(variable: str, default: Path) -> Path:
    value = os.environ.get(variable, "")
    return Path(os.path.realpath((Path(value) if os.path.isabs(value) else default) / "pincerfs"))


def state_folder() -> Path:
    return _xdg("XDG_STATE_HOME", Path.home() / ".local/state")


def config_folder() -> Path:
    return _xdg("XDG_CONFIG_HOME", Path.home() / ".config")


def cache_folder() -> Path:
    return _xdg("XDG_CACHE_HOME", Path.home() / ".cache")


def runtime_folder() -> Path:
    # Without a login session, a folder under the private state is safer than a guessable one in /tmp.
    return _xdg("XDG_RUNTIME_DIR", state_folder() / "run")


def private_folders() -> tuple[Path, ...]:
    """What no agent may see, wherever its workspace is."""
    return state_folder(), config_folder(), cache_folder(), runtime_folder()
