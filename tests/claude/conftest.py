import pytest

from bench.claude.standin import StandIn, error
from twin.claude.settings import ModelSettings
from twin.store import Store

KEY = "dummy-key-for-the-stand-in"


@pytest.fixture
def server():
    with StandIn(lambda call: error(500, "api_error")) as server:
        yield server


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "state")
    yield store
    store.close()


def settings_for(server, **changes):
    usual = {"model": "claude-haiku-5-5", "effort": "low", "deadline": 60, "daily_tokens": 1_000_000}
    return ModelSettings(**{"base_url": server.url, "read_key": lambda: KEY, **usual, **changes})
