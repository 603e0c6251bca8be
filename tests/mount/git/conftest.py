import pytest

from tests.support.world import made_up_secret


@pytest.fixture
def repository(world):
    """`ledger.csv` is tracked and holds nothing that the content vote knows. `.env` is untracked."""
    world.repository(
        {"README.md": "hello\n", "data/ledger.csv": "acme,100\n", ".gitignore": "build/\n*.log\n"},
        {".env": made_up_secret()},
    )
    return world
