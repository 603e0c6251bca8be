"""Seeded sequences of operations, many more than a mount has time for."""

import os
import stat
from random import Random

import pytest

from pincerfs.journal.undo import plan
from tests.mount.undo.hooked import Hooked, entries, undo
from tests.mount.undo.trees import Plain, paths_below, picture, scramble

SEEDS = range(int(os.environ.get("PINCERFS_TEST_SEEDS", 40)))


def start(world, seed, steps=None):
    random = Random(seed)
    scramble(random, Plain(world.workspace), 30, growing=True)
    before = picture(world.workspace)
    with Hooked(world.workspace).task() as agent:
        agent.apply("create", "marker", b"")
        scramble(random, agent, steps or random.choice((3, 10, 40, 80)))
        agent.apply("create", "last", b"")
    return random, before, picture(world.workspace)


@pytest.mark.parametrize("seed", SEEDS)
def test_undo_restores_everything_and_can_be_undone_again_and_again(world, seed):
    _, before, after = start(world, seed)
    for expected in (before, after, before, after):
        assert undo() == {}
        assert picture(world.workspace) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_undoing_some_paths_first_ends_the_same(world, seed):
    random, before, after = start(world, seed)
    for path in random.sample(sorted(before.keys() | after.keys()), 2):
        assert undo("1", [path]) == {}
    assert undo("1") == {}
    assert picture(world.workspace) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_tasks_are_undone_one_after_another(world, seed):
    random, before, between = start(world, seed)
    with Hooked(world.workspace).task(2) as agent:
        agent.apply("create", "second", b"")
        scramble(random, agent, 20)
    assert undo("2") == {}
    assert picture(world.workspace) == between
    assert undo("1") == {}
    assert picture(world.workspace) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_what_the_user_wrote_since_survives(world, seed):
    random, _, after = start(world, seed)
    files = [
        path for path, facts in after.items() if stat.S_IWUSR & int(facts["mode"], 8) and "bytes" in facts
    ]
    folders = [path for path, facts in after.items() if stat.S_ISDIR(int(facts["mode"], 8))]
    (world.workspace / random.choice(files)).write_bytes(b"the user's edit")
    (world.workspace / random.choice(["", *folders]) / "mine").write_bytes(b"the user's file")
    edited = picture(world.workspace)
    skipped = undo()
    now = picture(world.workspace)
    assert {b"the user's edit", b"the user's file"} <= {facts.get("bytes") for facts in now.values()}
    assert not any("pincerfs-undo" in path for path in now)
    assert set(skipped.values()) <= {value for name, value in vars(plan).items() if name.isupper()}
    if entries()[0].undoes:
        assert undo() == {}
    assert picture(world.workspace) == edited


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_when_the_user_works_alongside(world, seed):
    """Every version that the user wrote and the agent destroyed is in the journal, and undo harms none."""
    random, user = Random(seed), Plain(world.workspace)
    scramble(random, user, 30, growing=True)

    def versions(root):
        return {facts["bytes"] for facts in picture(root).values() if "bytes" in facts}

    with Hooked(world.workspace).task() as agent:
        agent.apply("create", "marker", b"")
        for _ in range(6):
            old = versions(world.workspace)
            scramble(random, user, 4)
            written = {data for data in versions(world.workspace) - old if data}
            scramble(random, agent, 6)
            assert written <= versions(world.workspace) | versions(entries()[0].folder)
    after = picture(world.workspace)
    undo(force=seed % 2 == 1)
    assert not any("pincerfs-undo" in path for path in paths_below(world.workspace))
    if entries()[0].undoes:
        assert undo() == {}
    assert picture(world.workspace) == after
