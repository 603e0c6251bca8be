import itertools

import pytest

from tests.support.twin_driver import PRACTICE, REPOSITORY, TwinDriver
from twin.votes.content.vote import ContentVote


@pytest.fixture(scope="session")
def content(shared_cache):
    return ContentVote(shared_cache / "pincerfs")


@pytest.fixture
def desk(tmp_path, content):
    """Makes a user of their own, with these files."""
    desks, numbers = [], itertools.count()

    def make(files):
        desks.append(TwinDriver(tmp_path / str(next(numbers)), files, content))
        return desks[-1]

    yield make
    for each in desks:
        each.store.close()


@pytest.fixture
def repository(desk):
    return desk(REPOSITORY)


@pytest.fixture
def practice(desk):
    return desk(PRACTICE)
