import pytest

from tests.end_to_end.network.lab import Lab


@pytest.fixture
def lab(world):
    with Lab(world) as lab:
        yield lab
