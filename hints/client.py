"""Asking for a hint: through the mount's channel if there is one, or else in this process."""

import os
from collections.abc import Sequence
from typing import Any

from hints import documents
from pincerfs import channel
from pincerfs.untrusted.handles import HANDLE
from pincerfs.untrusted.packing import packed
from twin.paths import within


def ask(name: str, question: str) -> dict[str, Any]:
    """`name` is a file, a handle or a URL."""
    if HANDLE.fullmatch(name):
        return _consult("ask", handle=name, question=question)
    if name.lower().startswith(("http://", "https://")):
        return ask_about(documents.from_address(name), question)
    path, way_in = os.path.realpath(name), channel.find_channel()
    if way_in and not within(path, os.path.dirname(way_in)) and _is_ours_to_read(path):
        return ask_about(documents.from_file(path, name), question)
    return _consult("ask", path=path, question=question)


def ask_about(document: bytes, question: str) -> dict[str, Any]:
    return _consult("ask", text=packed(document), question=question)


def run(command: Sequence[str], question: str = "", seconds: float | None = None) -> dict[str, Any]:
    """Run the command with the caller's own rights. Only its exit status and a hint come back."""
    output, status = documents.from_command(command, seconds)
    return {**_consult("digest", output=output.decode(errors="replace"), question=question), "status": status}


def as_text(result: dict[str, Any]) -> str:
    lines = (
        [f"No hint: {result['reason']}"] if result["hint"] is None else [result["hint"], result["reminder"]]
    )
    if result.get("status"):
        lines.append(f"The command ended with status {result['status']}.")
    return "\n".join(lines)


def _is_ours_to_read(path: str) -> bool:
    """A file of the sandbox's own, as in its /tmp, which the mount cannot see. A gated one is the mount's."""
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _consult(verb: str, **arguments: str) -> dict[str, Any]:
    if channel.find_channel():
        return dict(channel.call(verb, **arguments))
    from hints.processes.helpers import Helpers

    with Helpers(os.getcwd()) as helpers:
        # They load while this process does.
        helpers.start()
        from hints.standalone import consult

        return consult(helpers, {"verb": verb, **arguments})
