import shutil
import tempfile
from pathlib import Path

import pytest

from tests.world import World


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
