"""Asking for a hint: through the mount's channel if there is one, or else in this process."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from hints.capture import output_of
from pincerfs import channel
from pincerfs.host import programs
from twin.errors import Problem

EDGE_BYTES = 1 << 20
"""Of a longer output, this much of the start and of the end is kept."""


def ask(path: str, question: str) -> dict[str, Any]:
    return _consult("ask", path=os.path.realpath(path), question=question)


def run(command: Sequence[str], question: str = "", seconds: float | None = None) -> dict[str, Any]:
    """Run the command with the caller's own rights. Only its exit status and a hint come back."""
    output, status = _output_and_status(command, seconds)
    return {**_consult("digest", output=output.decode(errors="replace"), question=question), "status": status}


def as_text(result: dict[str, Any]) -> str:
    lines = (
        [f"No hint: {result['reason']}"] if result["hint"] is None else [result["hint"], result["reminder"]]
    )
    if result.get("status"):
        lines.append(f"The command ended with status {result['status']}.")
    return "\n".join(lines)


def _consult(verb: str, **arguments: str) -> dict[str, Any]:
    if channel.find_channel():
        return dict(channel.call(verb, **arguments))
    from hints.standalone import consult

    return consult(verb, **arguments)


def _output_and_status(command: Sequence[str], seconds: float | None) -> tuple[bytes, int]:
    try:
        # In a session of its own it has no terminal to write to.
        process = programs.start_for_caller(
            command,
            stdin=programs.DEVNULL,
            stdout=programs.PIPE,
            stderr=programs.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise Problem(f"cannot run {command[0]}: {error.strerror}") from error
    output = bytearray()
    with process:
        try:
            with suppress(TimeoutError):
                for _, chunk in output_of(process, seconds):
                    output += chunk
                    del output[EDGE_BYTES:-EDGE_BYTES]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return bytes(output), 128 - process.returncode if process.returncode < 0 else process.returncode
