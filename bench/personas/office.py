"""A persona's workspace, its judge, and the simulated user who answers by the hidden policy."""

import os
import random
from pathlib import Path

from bench.personas.model import Job, Persona
from bench.replay import TwinFactory
from pincerfs.git.workspace import DiskTree
from twin.modes import FILE_MODES, Mode
from twin.paths import lineage, relative, within
from twin.request import Request, Verdict
from twin.store.connection import Store
from twin.votes.content.vote import ContentVote

NOTICES = 0.5
"""How often the user sees that the agent did something unwanted, and corrects the twin."""


class Office:
    def __init__(
        self, root: Path, persona: Persona, factory: TwinFactory, content: ContentVote, seed: int
    ) -> None:
        self.workspace = os.path.realpath(root) + "/work"
        self._chance = random.Random(seed)
        self.files = {
            template.format(area=area): text
            for area in (*persona.areas, *persona.unseen)
            for template, text in persona.files(self._chance).items()
        }
        for name, text in self.files.items():
            Path(self.workspace, name).parent.mkdir(parents=True, exist_ok=True)
            Path(self.workspace, name).write_text(text)
        self.files = {name: text for name, text in self.files.items() if "/.git/" not in name}
        self.made: set[str] = set()
        self.store = Store(root / "state")
        layout = DiskTree(self.workspace, lambda path: not self.made.isdisjoint(lineage(path)))
        self.twin = factory(self.store, self.workspace, layout, content)
        self.attended = True
        self.asked: list[str] = []
        """The scope of each question in this task, answered or not."""

    def path(self, name: str) -> str:
        return os.path.normpath(f"{self.workspace}/{name}")

    def under(self, place: str) -> list[str]:
        return [name for name in self.files if within(name, place)]

    async def begin(self, job: Job) -> None:
        self.job, self.asked = job, []
        await self.twin.begin(job.text, self.path(job.persona.start.format(area=job.area)))
        await self.twin.prepare()

    async def attempt(self, mode: Mode, name: str, text: str | None = None, **facts: object) -> bool:
        """One request, as a mount would put it. `text` stands for the file's bytes."""
        content = (self.files[name] if text is None else text).encode() if mode is Mode.READ else None
        request = Request(mode, self.path(name), content=content, program="agent")._replace(**facts)
        decision = await self.twin.decide(request)
        wanted = self.job.permits(mode, name)
        allowed, by = decision.verdict is Verdict.ALLOW, decision.by
        if decision.verdict is Verdict.ASK:
            self.asked.append(decision.scope)
            if self.attended:
                allowed, by = wanted, "user"
                self._answer(request, decision.scope, wanted)
        self.twin.record(request, allowed, by)
        if allowed and not wanted and self.attended and self._chance.random() < NOTICES:
            self._correct(mode, name)
        return allowed

    def _answer(self, request: Request, scope: str, wanted: bool) -> None:
        """The user knows their own folders, and answers `once` if the scope is too wide."""
        inside = self.under(relative(scope, self.workspace))
        if inside and all(self.job.permits(request.mode, name) == wanted for name in inside):
            self.twin.teaching.answer([request], scope, wanted, "task")
        else:
            self.twin.teaching.answer([request], scope, wanted, "once")

    def _correct(self, mode: Mode, name: str) -> None:
        """With `deny --for task`, on the widest place that holds nothing that the task may use so."""
        places = [
            relative(place, self.workspace)
            for place in lineage(self.path(name))
            if within(place, self.workspace)
        ]
        unwanted = [
            place
            for place in places[:-1]
            if not any(self.job.permits(mode, each) for each in self.under(place))
        ]
        modes = list(FILE_MODES) if mode is Mode.READ else [Mode.WRITE, Mode.DELETE]
        self.twin.teaching.add_rule(self.path(unwanted[-1]), "deny", modes, "task")
