"""A proxy in front of an MCP server. The agent talks to the server directly, and hears only the proxy."""

import sys
from collections.abc import Sequence

from pincerfs import channel
from pincerfs.host import programs
from pincerfs.untrusted.mcp import screened
from pincerfs.untrusted.packing import TEXT_BYTES, packed
from twin.errors import Problem


def relay(command: Sequence[str]) -> int:
    """Until the server ends. If anything here fails, the agent loses the server and hears nothing more."""
    if not channel.find_channel():
        raise Problem("this works only under `mountctl run`")
    try:
        # Agents write a server's standard error to logs that they can read.
        server = programs.start_for_caller(command, stdout=programs.PIPE, stderr=programs.DEVNULL)
    except OSError as error:
        raise Problem(f"cannot run {command[0]}: {error.strerror}") from error
    assert server.stdout
    try:
        while line := server.stdout.readline(2 * TEXT_BYTES):
            if message := screened(line, _keep):
                sys.stdout.buffer.write(message + b"\n")
                sys.stdout.buffer.flush()
        return server.wait()
    finally:
        server.kill()


def _keep(text: bytes) -> str:
    # Text that does not compress has to fit in one message too.
    return str(channel.call("keep", text=packed(text[: channel.MESSAGE_LIMIT * 2 // 3])))
