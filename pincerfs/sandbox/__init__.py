"""The bubblewrap sandbox. `bubblewrap.Sandbox` starts one; `confined` is the short way for a helper."""

import json
import os
from collections.abc import Mapping, Sequence


def confined(
    command: Sequence[str],
    *,
    readable: Sequence[str] = (),
    network: bool = False,
    environment: Mapping[str, str] | None = None,
) -> list[str]:
    """The argv that runs `command` with nothing writable and no home. Killing it ends all that it started.

    It sees the system, its own installation and `readable`. It exits with 125 if it cannot be confined.
    `environment` shows in the process list, so it is no place for a secret.
    """
    from pincerfs.sandbox.itself import python_running

    terms = {"readable": [*map(os.fspath, readable)], "network": network, "environment": {**(environment or {})}}
    return [*python_running("pincerfs.sandbox.helper"), json.dumps(terms), *command]
