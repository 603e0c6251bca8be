import json

import pytest

from hints.detector.detect import InjectionDetector
from tests.mount.hints.examples import ISSUE, SHOP


@pytest.fixture(scope="session")
def judge():
    return InjectionDetector()


@pytest.fixture
def shop(world):
    world.repository(SHOP, {"issue.md": ISSUE})
    return world


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


def ask(world, file="issue.md", **options):
    [row] = parsed(world.execute("hints", "ask", file, "Where?", "--json", check=True, **options).stdout)
    return row


def log_text(world):
    return world.mountctl("log", "--json").stdout


def use_reader(world, script):
    """A shell script as the user's own reader."""
    file = world.home / "reader.sh"
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    world.mountctl("config", "hints_reader_command", str(file))
    world.mountctl("config", "hints_reader", "command")
