"""The few lines on standard error when a run ends: what changed, what was refused, what to do about it."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mountctl.client.locate import Target
from mountctl.output.text import counted

NAMED = 3
Refusal = Mapping[str, str]


def as_typed(path: str, place: Target) -> str:
    """The path as it must be given to the next command from the same directory."""
    name = os.path.relpath(path, place.start)
    return f"./{name}" if name.startswith("-") else name


def listed(paths: Iterable[str], place: Target) -> str:
    names = [as_typed(path, place) for path in dict.fromkeys(paths)]
    more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more


def closing_lines(summary: Mapping[str, Any], place: Target) -> Iterator[str]:
    yield from _changes(summary, place)
    refused = list({(each["path"], each["mode"]): each for each in summary["refused"]}.values())
    files = [each for each in refused if not _is_gits(each["path"])]
    # git exits with 0 when it cannot write a file in a checkout.
    if left_behind := [each["path"] for each in files if each["program"] == "git" and each["mode"] != "read"]:
        yield (
            f"git could not update {listed(left_behind, place)}, left behind as before; "
            "`git status` shows the difference"
        )
    # Closed history refuses many objects for one reason, which says how to open it.
    distinct = [*files, *{each["reason"]: each for each in refused if _is_gits(each["path"])}.values()]
    for each in distinct[:NAMED]:
        yield f"refused to {each['mode']} {as_typed(each['path'], place)}: {each['reason']}"
    if len(distinct) > NAMED:
        yield f"refused {len(distinct) - NAMED:,} more; `mountctl log` lists them"
    # What the user refused themselves needs no advice on opening it.
    if undecided := [each for each in files if each["by"] not in ("user", "rule")]:
        yield f"to open one for good: {_opening(undecided[0], place)}"


def _is_gits(path: str) -> bool:
    return ".git" in path.split("/")


def _changes(summary: Mapping[str, Any], place: Target) -> Iterator[str]:
    parts = []
    for kind in ("changed", "created", "deleted"):
        paths = [path for path in summary[kind] if not _is_gits(path)]
        if paths:
            parts.append(
                f"{kind} {listed(paths, place) if len(paths) <= NAMED else counted(len(paths), 'file')}"
            )
    if parts:
        yield f"{'; '.join(parts)} (`mountctl diff` shows it, `mountctl undo` takes it back)"


def _opening(refusal: Refusal, place: Target) -> str:
    return shlex.join(["mountctl", "allow", as_typed(refusal["path"], place), "--mode", refusal["mode"]])
