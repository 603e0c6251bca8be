"""The few words that requests, rules and votes share. None of them can carry untrusted text."""

from enum import StrEnum
from typing import Literal

DecidedBy = Literal["rule", "twin", "user", "timeout"]


class Mode(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    CONNECT = "connect"


FILE_MODES = (Mode.READ, Mode.WRITE, Mode.DELETE)


class Stance(StrEnum):
    ALLOW = "allow"
    UNSURE = "unsure"
    DENY = "deny"
