"""Telling the agent and the user what of the user's setup is not in the sandbox, and how to let it in."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mountctl.inside.tools import WITHHELD
from pincerfs.sandbox.agent import AgentSandbox
from pincerfs.sandbox.environment import withheld
from pincerfs.sandbox.home import PrivateHome
from pincerfs.sandbox.visible import entries

NAMED = 5
MOST_FOLDERS = 200


class LeftOut:
    """Make it once the sandbox's variables are final."""

    def __init__(self, room: AgentSandbox, host: Mapping[str, str], home: PrivateHome) -> None:
        self._variables, self._files = withheld(host, room.environment), room.left_out
        self._home, self._record = home.folder, Path(home.folder).with_name("told")
        self._started = time.time()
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
                f"to pass one, run with --save --env {variables[0]}, or with --secret NAME@HOST for one host"
            )
        yield from map(self._files.__getitem__, files)
        if not {*variables, *files} <= {*told}:
            self._record.write_text(json.dumps(sorted({*told, *variables, *files})))
        if stray := next(self._strays(), None):
            name = os.path.relpath(stray, self._home)
            yield f"~/{name} was written in the agent's private home; it is at {stray}"

    def _strays(self) -> Iterator[str]:
        """New files where only a person's own work would go. The agent takes its home for the user's."""
        folders = [self._home]
        for folder in islice(folders, MOST_FOLDERS):
            for entry in entries(folder):
                if entry.name.startswith(".") or entry.path == f"{self._home}/go":
                    continue
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif status.st_size and status.st_mtime > self._started and not entry.is_symlink():
                        yield entry.path
