"""The agent's side of its channel to the mount.

The channel is a file that exists only in the mount's root and is never listed. It works wherever the
workspace does: in a container, and inside an agent's own sandbox that forbids sockets.
Write one JSON object, then read one back.
"""

import json
import os
from typing import Any

from twin.errors import Problem
from twin.paths import lineage

CHANNEL_NAME = ".pincerfs-channel"
CHANNEL_VARIABLE = "PINCERFS_CHANNEL"
MESSAGE_LIMIT = 16 << 20


def find_channel() -> str | None:
    """The channel of the mount that this process works in, if any."""
    candidates = (os.path.join(folder, CHANNEL_NAME) for folder in lineage(os.getcwd()))
    return os.environ.get(CHANNEL_VARIABLE) or next(filter(os.path.exists, candidates), None)


def call(verb: str, **arguments: Any) -> Any:
    """Send one message and wait for its result. Paths in it are absolute, as the agent sees them."""
    channel = find_channel()
    if channel is None:
        raise Problem("this works only inside a pincerfs mount; start the agent with `mountctl run`")
    message = json.dumps({"verb": verb, "root": os.path.dirname(channel), **arguments}).encode()
    try:
        with open(channel, "r+b", buffering=0) as file:
            file.write(message)
            reply = json.loads(file.readall())
    except OSError as error:
        raise Problem(f"cannot reach the mount through {channel}: {error.strerror}") from error
    if "error" in reply:
        raise Problem(reply["error"])
    return reply["result"]
