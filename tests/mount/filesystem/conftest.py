import pytest


@pytest.fixture
def mounted(world):
    """A repository behind a mount on which a question would show as a refusal. Returns the mountpoint."""
    world.repository({"a.txt": "first\n", "src/main.c": "int main(void) { return 0; }\n"})
    return world.mount("--ask", "never")
