"""What a check reports. A check that raises has failed, and its `Problem` names the cause and the fix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pincerfs.host import programs

TRIAL_SECONDS = 60


class Finding(NamedTuple):
    state: Literal["ok", "warn", "fail"]
    """A warning leaves the gate and the sandbox whole."""
    detail: str
    fix: str = ""


def attempt(command: Sequence[str | Path], **options: Any) -> "programs.CompletedProcess[str]":
    return programs.run(command, seconds=TRIAL_SECONDS, errors="replace", **options)


def kernel_setting(name: str) -> str | None:
    file = Path("/proc/sys", name.replace(".", "/"))
    return file.read_text().strip() if file.exists() else None
