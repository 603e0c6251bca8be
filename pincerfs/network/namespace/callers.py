"""Which program in the sandbox made a connection. It can call itself anything, so this is only shown."""

import os
import re
from contextlib import suppress
from pathlib import Path


def program_at(sandbox: int, port: int) -> str:
    """`sandbox` is the pid of its first process, and `port` the one from which the connection comes."""
    processes = f"/proc/{sandbox}/root/proc"
    pattern = rf"(?m)^ *\d+: \w+:{port:04X} \w+:\w+ 0[1-9] (?:\S+ +){{5}}(\d+)"
    with suppress(OSError):
        tables = (Path(f"/proc/{sandbox}/net/{name}").read_text() for name in ("tcp", "tcp6"))
        if found := next(filter(None, (re.search(pattern, table) for table in tables)), None):
            for pid in sorted(map(int, filter(str.isdigit, os.listdir(processes))), reverse=True):
                with suppress(OSError):
                    if _holds(f"{processes}/{pid}/fd", f"socket:[{found[1]}]"):
                        return Path(f"{processes}/{pid}/comm").read_text(errors="replace").strip()
    return ""


def _holds(descriptors: str, wanted: str) -> bool:
    for name in reversed(os.listdir(descriptors)):
        with suppress(FileNotFoundError):
            if os.readlink(f"{descriptors}/{name}") == wanted:
                return True
    return False
