"""The log of decisions."""

import itertools
import re
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import click

from mountctl.client.connection import statuses
from mountctl.client.locate import Target, locate
from mountctl.commands import options
from mountctl.output.text import Cell, Span, Table, brief, moment, note, print_json, verdict
from pincerfs.host.xdg import state_folder
from twin.paths import relative, within
from twin.store.log_reader import Filter, LogRow, entries, workspaces
from twin.store.reading import reading_store

SHOWN_ON_TERMINAL = 40
SHOWN_ELSEWHERE = 10_000
FOLLOW_SECONDS = 0.1
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def _since(_context: click.Context, _parameter: click.Parameter, typed: str | None) -> float | None:
    if typed is None:
        return None
    if ago := re.fullmatch(r"(\d{1,9}) *([smhdw])", typed.strip().lower()):
        return time.time() - int(ago[1]) * UNIT_SECONDS[ago[2]]
    try:
        return datetime.fromisoformat(typed.strip()).timestamp()
    except ValueError:
        raise click.BadParameter(
            "give an age such as 90s, 15m, 2h or 7d, or a date such as 2030-01-31"
        ) from None


@click.command()
@click.argument("path", type=options.PATH, required=False)
@click.option("--mode", type=options.choice(*options.MODES, "connect"), help="Only this mode.")
@click.option("--verdict", type=options.choice("allow", "deny"), help="Only this verdict.")
@click.option("--by", type=options.choice("rule", "twin", "user", "timeout"), help="Only this decider.")
@click.option(
    "--task", "task_id", type=options.COUNT, metavar="ID", help="Only this task; `status` lists them."
)
@click.option("--since", metavar="WHEN", callback=_since, help="An age (15m, 2h, 7d), or a date and time.")
@click.option(
    "-n",
    "--limit",
    type=options.COUNT,
    metavar="N",
    help=f"The newest N; 0 for all. Default: {SHOWN_ON_TERMINAL} on a terminal, else {SHOWN_ELSEWHERE:,}.",
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing decisions as they are made.")
@options.workspace_option
@options.mount_option
@options.everywhere_option
@options.json_option
def log(
    path: str | None,
    limit: int | None,
    follow: bool,
    workspace: str | None,
    mount_id: str | None,
    everywhere: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Show what was allowed and refused, and by whom.

    Oldest first. With PATH, only decisions on it or below it.

    \b
    Examples:
      mountctl log --verdict deny --since 2h
      mountctl log src --mode write --follow
    """
    place = locate(workspace, mount_id)
    statuses([mount for mount in place.live if everywhere or place.covers(mount)])
    root = "/" if everywhere else _logged_workspace(place)
    wanted = Filter(root, None if path is None else place.path(path), **filters)
    printer = _Printer(root, as_json)
    most = (SHOWN_ON_TERMINAL if sys.stdout.isatty() else SHOWN_ELSEWHERE) if limit is None else limit
    shown = printer.print_newest(wanted, most or None)
    if limit is None and shown == most:
        note(Span(f"These are the newest {most:,}; -n 0 shows all.", "faint"))
    elif not (shown or follow or as_json):
        note("No decision matches.")
    while follow:
        time.sleep(FOLLOW_SECONDS)
        printer.print_newest(wanted, None)


def _logged_workspace(place: Target) -> str:
    """Outside a repository, a folder deep in an earlier workspace stands for that workspace."""
    with reading_store(state_folder()) as sql:
        above = [root for root in workspaces(sql).values() if within(place.workspace, root)]
        is_own = place.named or not above or workspaces(sql, place.workspace)
    return place.workspace if is_own else max(above, key=len)


class _Printer:
    def __init__(self, root: str, as_json: bool) -> None:
        self._root = root
        self._table = None if as_json else Table("time", "verdict", "mode", "by", "path", "program")
        self._task: int | None = None
        self._last_id = 0

    def print_newest(self, wanted: Filter, most: int | None) -> int:
        """Print what matches and was not printed before, and return how many that was."""
        count = 0
        with reading_store(state_folder()) as sql:
            found = entries(sql, wanted._replace(after=self._last_id), most)
            while batch := list(itertools.islice(found, SHOWN_ELSEWHERE)):
                if self._table:
                    self._table.print(self._rows(batch))
                else:
                    print_json(
                        {**entry._asdict(), "path": relative(entry.path, entry.workspace)} for entry in batch
                    )
                count += len(batch)
                self._last_id = batch[-1].id
        return count

    def _rows(self, batch: list[LogRow]) -> Iterator[list[Cell] | Span]:
        for entry in batch:
            if entry.task_id != self._task:
                self._task = entry.task_id
                yield Span(f"Task {entry.task_id}: {brief(entry.task, 100) or '(no text)'}", "name")
            yield [
                Span(moment(int(entry.time)), "faint"),
                verdict(entry.verdict),
                entry.mode,
                entry.by,
                entry.path if self._root == "/" else relative(entry.path, self._root),
                Span(entry.note or entry.program, "faint"),
            ]
