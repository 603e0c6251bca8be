"""The child's side of `hints.processes.worker`. It needs only the standard library."""

import json
import marshal
import sys
from collections.abc import Callable


def serve(respond: Callable[..., object]) -> None:
    while size := int.from_bytes(sys.stdin.buffer.read(8)):
        print(json.dumps(respond(*marshal.loads(sys.stdin.buffer.read(size)))), flush=True)
