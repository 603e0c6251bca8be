"""Who the user is on the host, and where their files are."""

import os
import pwd
from collections.abc import Mapping

from pincerfs.sandbox.system import displaces_system

XDG_FOLDERS = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME", ".cache": "XDG_CACHE_HOME"}


def account() -> pwd.struct_passwd:
    """Containers often run as a number that has no entry."""
    try:
        return pwd.getpwuid(os.getuid())
    except KeyError:
        return pwd.struct_passwd(("user", "x", os.getuid(), os.getgid(), "", "/", "/bin/sh"))


def real_homes() -> list[str]:
    """$HOME, and the account's if that differs. A service account's may be / or /usr/sbin, which is none."""
    homes = map(os.path.realpath, (os.path.expanduser("~"), account().pw_dir))
    return [home for home in homes if not displaces_system(home) and home not in ("/usr/sbin", "/usr/games")]


def in_real_home(name: str, moved: Mapping[str, str] | None = None) -> str:
    """Where the user keeps what is usually ~/NAME. `moved` maps such names to where they are instead."""
    xdg = {usual: os.environ.get(variable, "") for usual, variable in XDG_FOLDERS.items()}
    for usual, place in {**(moved or {}), **xdg}.items():
        if os.path.isabs(place) and f"{name}/".startswith(f"{usual}/"):
            return place + name[len(usual) :]
    return os.path.join(os.path.expanduser("~"), name)
