"""Hints with no mount. The current directory is the workspace, and each call is a task of its own."""

import os
import threading
from functools import partial
from typing import Any

import trio

from hints.claude import content_vote
from hints.readers.readable import SOURCE_BYTES, TaskSoFar
from hints.service import HintService
from pincerfs.config.settings import load_settings
from pincerfs.gate.provenance import Provenance
from pincerfs.git.workspace import DiskTree
from pincerfs.host import disk
from pincerfs.host.xdg import private_folders, state_folder
from twin.errors import Problem
from twin.modes import Mode
from twin.paths import relative, within
from twin.request import Request, Verdict
from twin.store.connection import Store
from twin.twin import Twin


class OneArea(DiskTree):
    """The user chose this directory by running the command in it, so it counts as a repository would."""

    def repository_of(self, start: str) -> str:
        return start


class Rehearsal:
    """What an agent started here could read. Nothing is logged or learned, and no model is asked."""

    def __init__(self, store: Store, workspace: str) -> None:
        self._warming = threading.Thread(target=content_vote().warm, daemon=True)
        self._warming.start()
        self._provenance = Provenance(store)
        self._private = [str(folder) for folder in private_folders()]
        self.twin = Twin(store, workspace, OneArea(workspace, self._provenance.made), content_vote())

    async def nameable(self, path: str) -> bool:
        return not self._provenance.made(path) and await self._allows(path, None)

    async def readable(self, path: str) -> bool:
        if self._warming.is_alive():
            await trio.to_thread.run_sync(self._warming.join, abandon_on_cancel=True)
        with disk.opened(path, disk.READING) as fd:
            return await self._allows(path, os.read(fd, SOURCE_BYTES))

    def denies(self, path: str) -> bool:
        rules = (self.twin.ruling(place, Mode.READ) for place in (path, *self._provenance.origins(path)))
        return any(rule and rule.effect == "deny" for rule in rules)

    async def _allows(self, path: str, content: bytes | None) -> bool:
        if any(within(path, folder) for folder in self._private):
            return False
        origins, objection = self._provenance.origins(path), self._provenance.objection(path)
        request = Request(Mode.READ, path, origins=origins, objection=objection, content=content)
        return (await self.twin.decide(request)).verdict is Verdict.ALLOW


def consult(verb: str, **arguments: str) -> dict[str, Any]:
    return trio.run(partial(_consult, verb, **arguments))


async def _consult(verb: str, question: str, path: str = "", output: str = "") -> dict[str, Any]:
    workspace, store = os.getcwd(), Store(state_folder())
    rehearsal = Rehearsal(store, workspace)
    await rehearsal.twin.begin("", workspace, rehearsal=True)
    desk = HintService(
        store, workspace, load_settings(), rehearsal.readable, lambda: TaskSoFar("", ()), rehearsal.nameable
    )
    if verb == "digest":
        return await desk.digest(output, question)
    if rehearsal.denies(path):
        shown = relative(path, workspace)
        raise Problem(f"{shown} is denied, also to hints; to ask about it, run `mountctl quarantine` on it")
    return await desk.ask(path, question)
