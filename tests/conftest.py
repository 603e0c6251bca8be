import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from tests.support.world import World
from twin.votes.content.vote import ContentVote

pytest_plugins = ["tests.end_to_end.agents.fixtures"]


def pytest_configure():
    """A suite started with `&` or nohup ignores these, and so would every command that a test signals."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """The secret scanner takes seconds to build its cache, which must not eat into a test's time-outs."""
    cache = tmp_path_factory.mktemp("cache")
    ContentVote(cache / "pincerfs").warm()
    return cache


@pytest.fixture
def world(shared_cache, monkeypatch):
    """A user of their own: home, store and settings, in this process too."""
    root = Path(tempfile.mkdtemp(prefix="pincerfs-test-")).resolve()
    world = World(root, shared_cache)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    yield world
    world.close()
    unexpected = world.unexpected_errors()
    shutil.rmtree(root, ignore_errors=True)
    assert not unexpected, f"errors.log holds:\n{unexpected}"
