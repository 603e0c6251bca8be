from contextlib import closing

import pytest

from tests.end_to_end.agents.drivers import DRIVERS
from tests.end_to_end.agents.model import ScriptedModel
from tests.end_to_end.agents.network import Island


@pytest.fixture
def island():
    with closing(Island()) as island:
        yield island


@pytest.fixture
def model(island):
    model = ScriptedModel(island.listener)
    yield model
    model.shutdown()


@pytest.fixture(params=DRIVERS)
def agent(request, world, island, model):
    """Each real agent in turn. For some only: `parametrize("agent", ["claude"], indirect=True)`."""
    return DRIVERS[request.param](world, island, model)
