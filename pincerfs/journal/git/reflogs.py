"""A ref's log, as text. Each line starts with the old and the new id. For the stash, the log is the list."""

import time
from collections.abc import Callable, Iterable, Sequence

from pincerfs.journal.git.files import STASH_LOG, is_object_id
from pincerfs.journal.git.watch import RefStep

Present = Callable[[Iterable[str]], set[str]]
"""Of these objects, the ones that git still has."""


def commits_in(log: str) -> list[str]:
    return [line.split(" ", 2)[1] for line in _lines(log)]


def line_for(old: str, new: str, message: str) -> str:
    return f"{old or '0' * len(new)} {new} pincerfs <> {int(time.time())} +0000\t{message}\n"


def with_lost_lines(old: str, now: str, present: Present) -> str:
    """The log with the lines back that were erased from it, if their commits are still there."""
    kept = {_without_old_id(line) for line in _lines(now)}
    lost = [line for line in _lines(old) if _without_old_id(line) not in kept]
    there = present({each for line in lost for each in line.split(" ", 2)[:2]})
    usable = (line for line in lost if all(i in there or not i.strip("0") for i in line.split(" ", 2)[:2]))
    return "".join(usable) + now


def stash_taken_back(steps: Sequence[RefStep], now: str, is_whole: Callable[[str], bool]) -> str:
    """What the prompt dropped comes back. What it stashed goes, unless the stash has changed since."""
    steps = [step for step in steps if step.ref == STASH_LOG]
    added: set[str] = set()
    dropped: dict[str, str] = {}
    for step in steps:
        old, new = _by_commit(step.old), _by_commit(step.new)
        dropped |= {commit: line for commit, line in old.items() if commit not in new and commit not in added}
        added |= new.keys() - old.keys() - dropped.keys()
    entries = _by_commit(now)
    going = added & entries.keys() if steps and list(entries) == commits_in(steps[-1].new) else set()
    coming = {commit: line for commit, line in dropped.items() if commit not in entries and is_whole(commit)}
    if not (going or coming):
        return now
    order = [commit for step in steps for commit in commits_in(step.old)] + list(entries)
    entries |= coming
    log, last = "", ""
    for commit in dict.fromkeys(order):
        if commit in entries and commit not in going:
            log += f"{last or '0' * len(commit)} {_without_old_id(entries[commit])}"
            last = commit
    return log


def _lines(log: str) -> list[str]:
    lines = (f"{line}\n" for line in log.split("\n"))
    return [line for line in lines if line.count(" ") > 1 and all(map(is_object_id, line.split(" ", 2)[:2]))]


def _by_commit(log: str) -> dict[str, str]:
    return dict(zip(commits_in(log), _lines(log), strict=True))


def _without_old_id(line: str) -> str:
    return line.partition(" ")[2]
