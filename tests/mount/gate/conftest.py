import pytest

from tests.support.world import made_up_secret


@pytest.fixture
def secret():
    return made_up_secret()


@pytest.fixture
def project(world, secret):
    """A repository with two untracked secrets: one known by its name, one only by its bytes."""
    world.repository(
        {"README.md": "hello\n", "src/app.py": "print('one')\n", ".gitignore": ".env\nbuild/\n"},
        {".env": secret, "config/local.txt": secret},
    )
    return world
