"""A handle names one stored text. The agent is given a notice that holds it."""

import os
import re

HANDLE = re.compile(r"untrusted:([0-9a-f]{12})")


def new_handle() -> str:
    return f"untrusted:{os.urandom(6).hex()}"


def notice(handle: str) -> str:
    return (
        f"pincerfs put this untrusted text in quarantine as {handle}. "
        f"Ask about it with the hints_ask tool, or run: hints ask {handle} QUESTION"
    )
