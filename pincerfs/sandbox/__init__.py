"""The bubblewrap sandbox. `bubblewrap.Sandbox` starts one; `confined` is the short way for a helper."""

import json
import os
from collections.abc import Sequence


def confined(
    command: Sequence[str],
    *,
    programs: Sequence[str] = (),
    readable: Sequence[str] = (),
    hidden: Sequence[str] = (),
    hosts: Sequence[str] = (),
    scratch: bool = False,
    lent: Sequence[str] = (),
) -> list[str]:
    """The argv that runs `command` with nothing writable and no home. Killing it ends all that it started.

    It sees the system, its own installation and those of `programs`, less the folders `hidden`,
    and then `readable`.
    Variables are `lent` by name from the inherited environment, so no value shows in the process list.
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
        "lent": [*lent],
    }
    return [*python_running("pincerfs.sandbox.helper"), json.dumps(terms), *command]
