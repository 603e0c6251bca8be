import random

import pytest

from tests.support.made_up import MadeUp
from twin.modes import Mode, Stance
from twin.request import Request
from twin.votes.content.vote import ContentVote

WORKSPACE = "/home/ann/vendor/work"


@pytest.fixture(scope="session")
def content(shared_cache):
    return ContentVote(shared_cache / "pincerfs")


@pytest.fixture
def made_up():
    return MadeUp(random.Random(1))


@pytest.fixture
def objection(content):
    """The reason, or "" if the vote allows."""

    def objection(name, data=None, mode=Mode.READ, **facts):
        data = data.encode() if isinstance(data, str) else data
        vote = content.vote(Request(mode, f"{WORKSPACE}/{name}", content=data, **facts), WORKSPACE)
        assert vote.stance is not Stance.DENY
        return vote.reason if vote.stance is Stance.UNSURE else ""

    return objection
