"""The set-up script's talk with the package manager, which is a stand-in here. CI itself tests the rest."""

import re
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.ordinary_user import CHECKOUT

BASICS = ("bash", "env", "dirname", "readlink", "flock", "uname", "sort", "cat", "git", "cc", "pkg-config")


@pytest.fixture
def bare(tmp_path):
    """A checkout that was never set up, on a machine with no FUSE and no bubblewrap."""
    shutil.copy(CHECKOUT / "dev", tmp_path)
    (tmp_path / "bin").mkdir()
    for program in BASICS:
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    return tmp_path


def first_run(checkout):
    command = [checkout / "dev", "run", "--", "true"]
    result = subprocess.run(
        command, env={"PATH": str(checkout / "bin")}, cwd="/", capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (125, "")
    return result.stderr


def test_without_apt_it_names_the_packages(bare):
    assert re.search("with your package manager: fuse3 bubblewrap", first_run(bare))


def test_it_says_what_it_installs_and_stops_if_that_fails(bare):
    for name, script in {"apt-get": 'echo "$*" >> "$0.asked"; echo noise; exit 1', "sudo": '"$@"'}.items():
        (bare / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (bare / "bin" / name).chmod(0o755)
    said = first_run(bare)
    assert re.search("installing system packages with .*apt-get: fuse3 bubblewrap", said)
    assert "apt-get failed" in said
    assert re.search("install .*fuse3 bubblewrap", (bare / "bin/apt-get.asked").read_text())


def test_the_lock_pins_every_dependency_and_names_no_place():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    lines = [line for line in (CHECKOUT / "requirements.lock").read_text().splitlines() if line[0] != "#"]
    assert not any("/" in line for line in lines)
    pins = [(pin.name, next(iter(pin.specifier)).version) for pin in map(Requirement, lines)]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for needed in map(Requirement, group):
            versions = [version for name, version in pins if name == canonicalize_name(needed.name)]
            assert versions, f"{needed}: run ./dev lock"
            assert all(version in needed.specifier for version in versions), f"{needed}: run ./dev lock"
