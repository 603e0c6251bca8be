import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from tests.support.world import World


def pytest_configure():
    """A suite started with `&` or nohup ignores these, and so would every command that a test signals."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """One cache for the whole run: the secret scanner takes seconds to build its own."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def world(shared_cache, monkeypatch):
    """A user of their own: home, store and settings, in this process too."""
    root = Path(tempfile.mkdtemp(prefix="pincerfs-test-")).resolve()
    world = World(root, shared_cache)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    yield world
    world.close()
    shutil.rmtree(root, ignore_errors=True)


def pytest_collection_modifyitems(items):
    """Tests that use a real mount run a second time, as an ordinary user."""
    for item in items:
        if "world" in item.fixturenames and item.path.parent.name not in ("twin", "content", "claude"):
            item.add_marker("real_mount")
