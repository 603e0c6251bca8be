"""The detector runs in a process of its own. It loads while the reader works, and a mount stays light."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import trio

from pincerfs.host import programs

PATIENCE_SECONDS = 60


class DetectorProcess:
    """For a `with` block. Whatever goes wrong with it, every hint from then on is objected to."""

    def __init__(self) -> None:
        self.fault = ""
        # -P, because the current directory may be the agent's, and nothing may be imported from there.
        self._process = programs.start(
            [sys.executable, "-P", "-m", "hints.detector"],
            stdin=programs.PIPE,
            stdout=programs.PIPE,
            stderr=programs.DEVNULL,
            cwd="/",
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )

    def __enter__(self) -> "DetectorProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass

    async def objection(self, readings: Sequence[str], earlier: Sequence[str]) -> str:
        if not self.fault:
            reply = await self._exchange({"readings": readings, "earlier": earlier})
            if isinstance(reply, str):
                return reply
            self.fault = reply["broken"]
        return f"the detector is broken ({self.fault}); install pincerfs again"

    async def _exchange(self, question: object) -> str | dict[str, str]:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(question).encode() + b"\n")
            self._process.stdin.flush()
        with trio.move_on_after(PATIENCE_SECONDS), suppress(ValueError):
            await trio.lowlevel.wait_readable(self._process.stdout)
            reply: str | dict[str, str] = json.loads(self._process.stdout.readline())
            return reply
        return {"broken": "it gave no answer"}
