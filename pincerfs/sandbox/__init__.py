"""The bubblewrap sandbox. `bubblewrap.Sandbox` starts one; `confined` is the short way for a helper."""

import json
import os
from collections.abc import Mapping, Sequence


def confined(
    command: Sequence[str],
    *,
    programs: Sequence[str] = (),
    readable: Sequence[str] = (),
    hidden: Sequence[str] = (),
    hosts: Sequence[str] = (),
    scratch: bool = False,
    environment: Mapping[str, str] | None = None,
    lent: Sequence[str] = (),
) -> list[str]:
    """The argv that runs `command` with nothing writable and no home. Killing it ends all that it started.

    It sees the system, its own installation and those of `programs`, less the folders `hidden`,
    and then `readable`.
    `environment` shows in the process list, so a secret is `lent` by name from the inherited environment.
    It can connect only to `hosts`, written as for `--allow-host`.
    With `scratch` it gets a private /tmp, which is also its home.
    The status is 125 if the command cannot be confined.
    """
    from pincerfs.host.itself import python_running

    terms = {
        "programs": [*programs],
        "readable": [*map(os.path.abspath, readable)],
        "hidden": [*map(os.path.realpath, hidden)],
        "hosts": [*hosts],
        "scratch": scratch,
        "environment": {**(environment or {})},
        "lent": [*lent],
    }
    return [*python_running("pincerfs.sandbox.helper"), json.dumps(terms), *command]
