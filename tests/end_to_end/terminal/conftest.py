from contextlib import ExitStack, closing

import pytest

from tests.end_to_end.terminal.drivers import Pty, Tmux
from tests.support.world import made_up_secret


@pytest.fixture
def secret(world):
    """The contents of `.env`, in an ordinary repository."""
    line = made_up_secret()
    world.repository({"app.py": "print('hello')\n", ".gitignore": ".env\n"}, {".env": line})
    return line.strip()


@pytest.fixture
def at_pty(world):
    with ExitStack() as stack:
        yield lambda *command, **streams: stack.enter_context(closing(Pty(world, *command, **streams)))


@pytest.fixture
def at_tmux(world):
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(closing(Tmux(world, *command, **options)))
