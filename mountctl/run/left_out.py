"""Telling the agent and the user what of the user's setup is not in the sandbox, and how to let it in."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mountctl.inside.tools import WITHHELD
from pincerfs.sandbox.agent import AgentSandbox
from pincerfs.sandbox.environment import withheld

NAMED = 5


class LeftOut:
    """Make it once the sandbox's variables are final. `record` holds what the user has been told before."""

    def __init__(self, room: AgentSandbox, host: Mapping[str, str], record: Path) -> None:
        self._variables, self._files, self._record = withheld(host, room.environment), room.left_out, record
        rows = [
            {
                "path": name,
                "mode": "variable",
                "outcome": "refused",
                "reason": "it holds a secret, so it is not in the sandbox",
                "by": "sandbox",
                "program": "",
                "advice": f"If you need it, ask the user to run again with: mountctl run --env {name}",
            }
            for name in self._variables
        ]
        room.add_file(WITHHELD, json.dumps(rows).encode())

    def lines(self, failed: bool) -> Iterator[str]:
        """Each is named once, and again whenever the command fails, since it may be the cause."""
        told: list[str] = []
        with suppress(OSError, ValueError):
            told = json.loads(self._record.read_bytes())
        variables = [name for name in self._variables if failed or name not in told]
        files = [path for path in self._files if failed or path not in told][:NAMED]
        if variables:
            yield (
                f"kept out of the sandbox as secret: {', '.join(variables)}; "
                f"to pass one, run with --env {variables[0]}, and --save to keep that"
            )
        yield from map(self._files.__getitem__, files)
        if not {*variables, *files} <= {*told}:
            self._record.write_text(json.dumps(sorted({*told, *variables, *files})))
