import pytest

from tests.support.world import made_up_secret


@pytest.fixture
def shop(world):
    """A small repository with one secret in it."""
    tracked = {"README.md": "A shop.\n", "src/cart.py": "total = 0\n", "infra/main.tf": "# servers\n"}
    world.repository(tracked, {".env": made_up_secret()})
    return world
