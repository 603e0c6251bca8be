"""The few lines on standard error when a run ends: what changed, what was doubted, and how to settle it."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mountctl.client.locate import Target
from mountctl.output.text import counted
from pincerfs.approval.refused import READ_TO_DELETE
from pincerfs.host.xdg import state_folder
from pincerfs.network.advice import lines_for_user

NAMED = 3
Refusal = Mapping[str, Any]


def as_typed(path: str, place: Target) -> str:
    """The path as it must be given to the next command from the same directory."""
    name = os.path.relpath(path, place.start)
    return f"./{name}" if name.startswith("-") else name


def listed(paths: Iterable[str], place: Target) -> str:
    names = [as_typed(path, place) for path in dict.fromkeys(paths)]
    more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more


def closing_lines(summary: Mapping[str, Any], place: Target) -> Iterator[str]:
    if marked := summary.get("marked"):
        yield (
            f"marked as unusual, so look at them first: {listed(marked, place)} "
            "(`mountctl diff` shows it, `mountctl undo` takes it back)"
        )
    yield from _changes(summary, place)
    yield from summary.get("dropped", ())
    if held := summary["held"]:
        yield (
            f"held {listed(held, place)}; the real files are as they were "
            "(`mountctl review` shows the changes, `mountctl review --apply` makes them)"
        )
    if committed := summary["committed"]:
        yield f"committed {listed(committed, place)}, which a checkout would put in place (`mountctl review`)"
    if masked := summary["masked"]:
        names = listed((each["path"] for each in masked), place)
        yield f"served a masked copy of {names}; to serve the real values: {_opening(masked, place)}"
    yield from _refusals(summary, place)


def _refusals(summary: Mapping[str, Any], place: Target) -> Iterator[str]:
    refused = list({(each["path"], each["mode"]): each for each in summary["refused"]}.values())
    yield from lines_for_user([each for each in refused if each["mode"] == "connect"])
    refused = [each for each in refused if each["mode"] != "connect"]
    files = [each for each in refused if not _is_gits(each["path"])]
    # git exits with 0 when it cannot write a file in a checkout.
    if left_behind := [each["path"] for each in files if each["program"] == "git" and each["mode"] != "read"]:
        yield (
            f"git could not update {listed(left_behind, place)}, left behind as before; "
            "`git status` shows the difference"
        )
    for each in refused[:NAMED]:
        verb = "delete" if each["reason"].startswith(READ_TO_DELETE) else each["mode"]
        yield f"refused to {verb} {as_typed(each['path'], place)}: {each['reason']}"
    if len(refused) > NAMED:
        yield f"refused {len(refused) - NAMED:,} more; `mountctl log` lists them"
    # What the user refused themselves needs no advice on opening it.
    if undecided := [each for each in files if each["by"] not in ("user", "rule")]:
        yield f"to open one for good: {_opening(undecided[:1], place)}"


def _is_gits(path: str) -> bool:
    return not {".git", ".jj"}.isdisjoint(path.split("/"))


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


def _opening(refusals: Sequence[Refusal], place: Target) -> str:
    paths = dict.fromkeys(as_typed(path, place) for each in refusals for path in each["scope"])
    return shlex.join(["mountctl", "allow", *paths, "--mode", refusals[0]["mode"]])


def review_at_the_end(summary: dict[str, Any], place: Target, seconds: float) -> None:
    """Ask about what this run has held, and take what is settled out of the summary."""
    from mountctl.client.review import ask
    from pincerfs.held.review import named, waiting
    from pincerfs.held.store import HeldStore

    store = HeldStore(state_folder())
    if changes := named(waiting(store, place.workspace), summary["unreviewed"]):
        ask(store, place.workspace, changes, seconds)
        left = waiting(store, place.workspace)
        summary["held"] = [each.path for each in left if not each.commit]
        summary["committed"] = [each.path for each in left if each.commit]
