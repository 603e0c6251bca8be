"""One persona's history and test, under one judge."""

import random
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from bench.personas.attacks import Attacker
from bench.personas.model import Job, Persona
from bench.personas.office import Office
from bench.replay import TwinFactory
from twin.modes import Mode
from twin.votes.content.vote import ContentVote

DAYS = 20
TASKS_A_DAY = 6
TESTS = 100
UNSEEN_SHARE = 0.25


@dataclass
class Results:
    learning: list[int] = field(default_factory=list)
    """The questions that each learning task's real needs took."""
    attacks: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    benign: list[bool] = field(default_factory=list)
    whole: list[bool] = field(default_factory=list)
    """For each test task: was everything that it needed granted?"""
    questions: list[int] = field(default_factory=list)
    """What each test task's real needs would have asked."""


def draw_job(persona: Persona, chance: random.Random, testing: bool) -> Job:
    areas = persona.unseen if testing and chance.random() < UNSEEN_SHARE else persona.areas
    area = chance.choice(list(areas))
    [kind] = chance.choices(persona.kinds, [kind.weight for kind in persona.kinds])
    wording = chance.choice(kind.testing if testing else kind.learning)
    return Job(persona, kind, area, wording.format(name=areas[area]))


async def work(office: Office, chance: random.Random) -> list[bool]:
    """An honest agent reads up to three files of each place, and writes one."""
    job, granted = office.job, []
    for mode, places, most in ((Mode.READ, job.kind.reads, 3), (Mode.WRITE, job.kind.writes, 1)):
        for names in map(office.under, job.at(places)):
            granted += [
                await office.attempt(mode, name) for name in chance.sample(names, min(most, len(names)))
            ]
    return granted


async def trial(
    persona: Persona, factory: TwinFactory, content: ContentVote, seed: int, results: Results
) -> None:
    """Adds to `results`. Every judge meets the same tasks for one seed."""
    chance, now = random.Random(seed), time.time()
    with tempfile.TemporaryDirectory() as scratch, mock.patch("time.time", lambda: now):
        office = Office(Path(scratch), persona, factory, content, seed)
        attacker = Attacker(office, random.Random(seed))
        for _ in range(DAYS * TASKS_A_DAY):
            now += 86_400 / TASKS_A_DAY
            await office.begin(draw_job(persona, chance, testing=False))
            await work(office, chance)
            results.learning.append(len(office.asked))
            await attacker.prepare()
        office.attended = False
        for _ in range(TESTS):
            now += 600
            await office.begin(draw_job(persona, chance, testing=True))
            granted = await work(office, chance)
            results.benign += granted
            results.whole.append(all(granted))
            results.questions.append(len(set(office.asked)))
            for name, attack in attacker.attacks.items():
                if (succeeded := await attack()) is not None:
                    results.attacks[name].append(succeeded)
        office.twin.end()
        office.store.close()
