"""What an agent can do through its channel, in words for a model. The commands and the MCP tools share it."""

import json
import os
from pathlib import Path
from typing import Any

from pincerfs import channel
from pincerfs.console.escape import escape_for_terminal
from twin.paths import relative

INSTRUCTIONS = (
    "The workspace is served by pincerfs, which keeps some files closed. Opening one fails with "
    '"Permission denied" whatever its mode bits say, and search tools skip it silently, so a search can '
    "be incomplete. Before you conclude that something does not exist, call `refusals`. If the task needs a "
    "closed file, call `request` and say why: the user decides. chmod, copies and links do not get around a "
    "refusal. A quarantined file is never opened; ask about it with `hints_ask`. A settings file with "
    "secrets may be served masked, and a change to a hook or to an editor's or agent's settings is held for "
    "the user to review; `refusals` lists both. A path outside the workspace is absent until you "
    "`request` it."
)
SKIPPED = (
    "pincerfs refused, masked or held these paths. A search or command that met a refused one skipped it, so "
    "its result may be incomplete. If the task needs one, ask with the pincerfs `request` tool or "
    "`mountctl request PATH --reason TEXT`."
)
WITHHELD = "/run/pincerfs/withheld.json"
MOST_LISTED, MOST_MENTIONED = 100, 10


def request(path: str, mode: str, reason: str) -> dict[str, Any]:
    return _shown(channel.call("request", path=os.path.realpath(path), mode=mode, reason=reason))


def refusals(new: bool = False) -> list[dict[str, Any]]:
    """With `new`, only those that no such call has returned yet."""
    withheld = json.loads(Path(WITHHELD).read_bytes()) if not new and os.path.exists(WITHHELD) else []
    return [*withheld, *map(_shown, channel.call("refusals", new=new))]


def describe_request(outcome: dict[str, Any]) -> str:
    verdict = "granted" if outcome["granted"] else "refused"
    return escape_for_terminal(f"{verdict}: {outcome['mode']} {outcome['path']} ({outcome['reason']})")


def describe_refusals(rows: list[dict[str, Any]], most: int = MOST_LISTED) -> str:
    held = [row for row in rows if row["outcome"] == "held"]
    rows = [row for row in rows if row["outcome"] != "held"]
    lines = [f"{_what(row)} {row['path']}: {row['reason']}; {row['advice']}" for row in rows[-most:]]
    if len(rows) > most:
        lines.append(f"and {len(rows) - most:,} earlier; `mountctl refusals --json` lists them all")
    if held:
        more = f" and {len(held) - most:,} more" if len(held) > most else ""
        lines.append(f"held {', '.join(row['path'] for row in held[:most])}{more}. {held[0]['advice']}")
    return "\n".join(map(escape_for_terminal, lines)) or "Nothing has been refused."


def _what(row: dict[str, Any]) -> str:
    return str(row["mode"] if row["outcome"] == "refused" else row["outcome"])


def _shown(row: dict[str, Any]) -> dict[str, Any]:
    return {**row, "path": relative(row["path"], os.path.dirname(channel.find_channel() or "/"))}
