"""Whether the agent may read a git history.

It is open unless it holds a file that is denied, quarantined or objected to, or could not be scanned in
full. A rule that allows its git directory opens it anyway, until a later rule closes a file that it holds.
"""

import os
import re
import shlex
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import trio
from sqlite_utils import Database, Migrations

from pincerfs.git.dirs import common_dir, git_dir_of, history_of, is_packed, outside_git_dirs, with_submodules
from pincerfs.git.history.packs import CLOCK_TICK_NS, is_listed
from pincerfs.git.history.scan import Findings, scan_history
from pincerfs.git.history.task_closed import Holders, TaskClosedObjects
from pincerfs.git.tracking import Snapshot
from pincerfs.host.xdg import cache_folder
from twin.modes import Mode
from twin.paths import lineage, relative, within
from twin.rules.rules import Rule
from twin.store.connection import Store
from twin.twin import Twin
from twin.votes.content.vote import ContentVote

FRESH_NS = 2_000_000_000
QUESTION_SECONDS = 45
NAMES_SHOWN = 3
_TEMPORARY = re.compile(r"/(?:tmp_|\.tmp-)[^/]*\Z")
_DECLINED = b""

migrations = Migrations("git-history")


@migrations()
def version_1(db: Database) -> None:
    # When the user declined to open a history (an empty path), or first quarantined a path for one run.
    db.execute(
        "CREATE TABLE history_events (git_dir BLOB, path BLOB, time REAL NOT NULL,"
        " PRIMARY KEY (git_dir, path)) WITHOUT ROWID"
    )


class Obstacles(NamedTuple):
    files: list[str]
    complete: bool

    @property
    def none(self) -> bool:
        return self.complete and not self.files


class _Scanned(NamedTuple):
    started_ns: int
    ended_ns: int
    terms: tuple[tuple[str, ...], bool]
    findings: Findings


class HistoryGate:
    def __init__(self, twin: Twin, store: Store, content: ContentVote) -> None:
        store.migrate(migrations)
        self._twin = twin
        self._store = store
        self._content = content
        self._outside = outside_git_dirs(twin.workspace)
        self._kept_out = TaskClosedObjects(twin)
        self._scans: dict[str, _Scanned] = {}
        self._scanning: dict[str, trio.Lock] = defaultdict(trio.Lock)

    async def objection(self, path: str, ctime_ns: int, origins: Sequence[str] = ()) -> str:
        """Why a file may not be read, given the histories that it is or was part of. Empty if it may."""
        for place in (path, *origins):
            if not (git_dir := history_of(place)):
                continue
            obstacles = await self._obstacles(git_dir, ctime_ns)
            if not obstacles.none:
                return self._closed(git_dir, self._cause(obstacles))
            if self._opening(git_dir):
                continue
            if not _is_covered(path, place):
                return self._closed(git_dir, "was checked without this file, which was moved or left over")
            if (holders := await self._holders(git_dir)).cover(place):
                cause = self._cause(Obstacles(holders.files, True))
                return self._closed(git_dir, f"{cause}, which the task says to keep out of")
        return ""

    async def question(self, start: str) -> dict[str, Any] | None:
        """What `run` must ask before it starts an agent there."""
        roots = (folder for folder in lineage(start) if within(folder, self._twin.workspace))
        if not (own := next(filter(None, map(git_dir_of, roots)), None)):
            return None
        git_dir = common_dir(own)
        if not any(within(git_dir, served) for served in (self._twin.workspace, *self._outside)):
            return None
        opening, ruling = self._opening(git_dir), self._twin.ruling(git_dir, Mode.READ)
        declined = self._noted(git_dir, _DECLINED)
        if (ruling and ruling.effect != "allow") or (declined and not (opening and opening.made > declined)):
            return None
        found = [Obstacles([], False)]
        with trio.move_on_after(QUESTION_SECONDS):  # The scan goes on, and the next run finds it done.
            found = [await self._obstacles(each, time.time_ns()) for each in with_submodules(git_dir)]
        holders = (
            Holders([])
            if opening or not all(each.complete for each in found)
            else await self._holders(git_dir)
        )
        if any(container.endswith(".pack") for container in holders.containers):
            found.append(Obstacles(holders.files, True))  # Hardly any git command works without its packs.
        if all(each.none for each in found):
            return None
        files = sorted({file for each in found for file in each.files})
        return {"git_dir": git_dir, "files": files, "complete": all(each.complete for each in found)}

    def answer(self, git_dir: str, allow: bool) -> None:
        if allow:
            self._twin.add_rule(git_dir, "allow", [Mode.READ], "always")
        else:
            self._note(git_dir, _DECLINED, time.time())

    async def opens(self, path: str, snapshot: Snapshot) -> bool:
        """Is it the same as a tracked file in a history that the user opened?"""
        repository = snapshot.repository_of(path)
        if not repository or not self._opening(repository.git.common):
            return False
        obstacles = await self._obstacles(repository.git.common, 0)
        return obstacles.none and await trio.to_thread.run_sync(snapshot.unchanged, path)

    def _opening(self, git_dir: str) -> Rule | None:
        """The user's latest word that opens it. A grant on a folder above it is no word on history."""
        names = {git_dir, re.sub(r"(?s)(?<=/\.git)/modules/.*", "", git_dir)}
        if any(within(git_dir, outside) for outside in self._outside):
            names |= {*self._outside, self._twin.workspace + "/.git"}
        allowed = {name for name in names if self._is_allowed(name, exactly=True)}
        rules = (rule for rule in self._twin.grants() if rule.path in allowed) if allowed else ()
        openings = (rule for rule in rules if rule.effect == "allow" and Mode.READ in rule.modes)
        return max(
            (rule for rule in openings if rule.source == "user"), key=lambda rule: rule.made, default=None
        )

    async def _obstacles(self, git_dir: str, ctime_ns: int) -> Obstacles:
        opening = self._opening(git_dir)
        since = {rule: self._closed_since(rule, opening) for rule in self._twin.closed_paths()}
        closed = tuple(rule.path for rule in since if not opening or since[rule] > opening.made)
        if opening and not closed:
            return Obstacles([], True)
        findings = await self._scan(git_dir, closed, not opening, ctime_ns)
        held = [path for path in findings.closed if not self._is_allowed(path, exactly=False)]
        objected = [] if opening else [path for path in findings.objected if not self._is_allowed(path, True)]
        return Obstacles(sorted({*held, *objected}), findings.complete)

    async def _holders(self, git_dir: str) -> Holders:
        return await self._kept_out.holders(git_dir, self._scans.get(git_dir))

    def _is_allowed(self, path: str, exactly: bool) -> bool:
        rule = self._twin.ruling(path, Mode.READ)
        return rule is not None and rule.effect == "allow" and (rule.path == path or not exactly)

    def _closed_since(self, rule: Rule, opening: Rule | None) -> float:
        if rule.effect != "quarantine" or rule.lifetime != "task":
            return rule.made
        # `run --quarantine` makes its rule anew for each task, and beside `--allow` means both at once.
        if opening and opening.lifetime == "task":
            return 0
        path = os.fsencode(rule.path)
        return self._noted("", path) or self._note("", path, rule.made)

    async def _scan(self, git_dir: str, closed: tuple[str, ...], judge: bool, ctime_ns: int) -> Findings:
        def usable() -> _Scanned | None:
            last = self._scans.get(git_dir)
            covers = last and last.terms == (closed, judge) and ctime_ns < last.started_ns - CLOCK_TICK_NS
            return last if last and covers and time.time_ns() < last.ended_ns + FRESH_NS else None

        if last := usable():
            return last.findings
        async with self._scanning[git_dir]:
            if last := usable():
                return last.findings
            started, content = time.time_ns(), self._content if judge else None
            findings = await trio.to_thread.run_sync(
                scan_history, git_dir, closed, content, cache_folder(), abandon_on_cancel=True
            )
            self._scans[git_dir] = _Scanned(started, time.time_ns(), (closed, judge), findings)
            return findings

    def _cause(self, obstacles: Obstacles) -> str:
        if not obstacles.files:
            return "could not be checked in full"
        names = ", ".join(relative(file, self._twin.workspace) for file in obstacles.files[:NAMES_SHOWN])
        more = len(obstacles.files) - NAMES_SHOWN
        return f"holds {names}" + (f" and {more} more" if more > 0 else "")

    def _closed(self, git_dir: str, cause: str) -> str:
        command = shlex.join(["mountctl", "allow", relative(git_dir, self._twin.workspace)])
        return f"git history {cause}; the user can open it with `{command}`"

    def _noted(self, git_dir: str, path: bytes) -> float:
        query = "SELECT total(time) FROM history_events WHERE git_dir = ? AND path = ?"
        return float(self._store.sql.execute(query, (os.fsencode(git_dir), path)).fetchone()[0])

    def _note(self, git_dir: str, path: bytes, when: float) -> float:
        with self._store.writing() as sql:
            sql.execute("REPLACE INTO history_events VALUES (?, ?, ?)", (os.fsencode(git_dir), path, when))
        return when


def _is_covered(path: str, place: str) -> bool:
    """Did a scan see the bytes now at `path`, which is or was at `place`? It reads objects by their names."""
    if not is_packed(place):
        return True
    same_name = place.split("/")[-2:] == path.split("/")[-2:]
    return is_packed(path) and is_listed(path) and (same_name or bool(_TEMPORARY.search(place)))
