import itertools

import pytest

from bench.claude.standin import StandIn, error
from tests.support.claude_driver import ClaudeDriver, finish
from tests.support.twin_driver import PRACTICE, REPOSITORY
from twin.store.connection import Store
from twin.votes.content.vote import ContentVote


@pytest.fixture
def server():
    with StandIn(lambda call: error(500, "api_error")) as server:
        yield server


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "state")
    yield store
    store.close()


@pytest.fixture(scope="session")
def local_check(shared_cache):
    return ContentVote(shared_cache / "pincerfs")


@pytest.fixture
def desk(tmp_path, local_check, server, monkeypatch):
    monkeypatch.setattr("tests.support.twin_driver.finish", finish)
    desks, numbers = [], itertools.count()

    def make(files, **settings):
        desks.append(ClaudeDriver(tmp_path / str(next(numbers)), files, local_check, server, **settings))
        return desks[-1]

    yield make
    for each in desks:
        each.store.close()


@pytest.fixture
def narrowed(desk):
    """A repository in which the embedded twin doubts a write outside src/."""
    narrowed = desk(REPOSITORY | {f"docs/page{number}.md": "text\n" for number in range(3)})
    narrowed.settle()
    return narrowed


@pytest.fixture
def practice(desk):
    """A law practice in which templates/ was approved once, for a task in other words than the tests'."""
    practice = desk(PRACTICE)
    with practice.without_model():
        practice.task("write to opposing counsel")
        assert practice.open("templates/letter.md")
    return practice
