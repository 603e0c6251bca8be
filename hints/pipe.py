"""The checkpoint as a filter, for readers that run somewhere else."""

import os
from collections.abc import Callable, Iterator
from typing import BinaryIO

import trio

from hints.check.admission import Check, FilterResult, HintFilter
from hints.check.draft import Draft
from hints.claude import Claude
from hints.detector.process import DetectorProcess
from hints.log import log_drop
from pincerfs.config.settings import load_settings
from pincerfs.git.workspace import find_workspace
from pincerfs.host.xdg import state_folder
from twin.store.connection import Store

LINE_BYTES = 1 << 16


def filter_lines(
    source: BinaryIO, budget: int, each: bool, report: Callable[[int, FilterResult], None]
) -> None:
    with DetectorProcess() as detector:
        detector.start()
        trio.run(_filter, source, budget, each, report, detector)


async def _filter(
    source: BinaryIO,
    budget: int,
    each: bool,
    report: Callable[[int, FilterResult], None],
    detector: DetectorProcess,
) -> None:
    settings, store, workspace = load_settings(), Store(state_folder()), find_workspace(os.getcwd())
    checks: list[Check] = [detector.objection]
    if settings.model == "claude":
        checks.append(Claude(store, settings).objection)
    checkpoint = HintFilter()
    for number, (line, whole) in enumerate(_lines(source), 1):
        if whole:
            outcome = await (HintFilter() if each else checkpoint).admit(Draft(line), budget, checks)
        else:
            outcome = FilterResult(None, f"it is far over the budget of {budget}")
        if not outcome.passed and line.strip():
            log_drop(store, workspace, None, workspace, line, outcome.reason)
        report(number, outcome)


def _lines(source: BinaryIO) -> Iterator[tuple[str, bool]]:
    """Each line, and whether that is all of it. The rest of a huge line is passed over."""
    while line := source.readline(LINE_BYTES):
        rest = line
        while len(rest) == LINE_BYTES and not rest.endswith(b"\n"):
            rest = source.readline(LINE_BYTES)
        yield line.decode(errors="replace"), rest is line
