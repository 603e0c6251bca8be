"""Installing with pip, outside the checkout. These tests need the package index."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.ordinary_user import CHECKOUT
from tests.support.world import made_up_secret

PACKAGES = ("twin", "pincerfs", "hints", "mountctl")
pytestmark = pytest.mark.timeout(900)


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The work tree as a repository of its own, so that uncommitted changes are tested too."""
    copy = tmp_path_factory.mktemp("source")
    for name in (*PACKAGES, "systemd"):
        shutil.copytree(
            CHECKOUT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    commit = "git -c user.name=Test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm all"
    call("sh", "-c", f"git init -q && git add -A && {commit}", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, source, wheel, tmp_path_factory):
    """The `bin` of an environment that holds only pincerfs and what it declares."""
    environment = tmp_path_factory.getbasetemp() / "installed"
    call(sys.executable, "-m", "venv", environment, cwd="/")
    pip = (environment / "bin/python", "-m", "pip")
    call(*pip, "uninstall", "--yes", "pincerfs", cwd="/")
    origin = wheel if request.param == "wheel" else f"git+{source.as_uri()}"
    call(*pip, "install", "--constraint", CHECKOUT / "requirements.lock", origin, cwd="/")
    return environment / "bin"


def test_the_wheel_holds_every_file_of_the_packages(source, wheel):
    files = {
        str(path.relative_to(source))
        for name in PACKAGES
        for path in (source / name).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if Path(name).parts[0] in PACKAGES} == files
        unit = "pincerfs@.service"
        assert archive.read(f"mountctl/service/{unit}") == (CHECKOUT / "systemd" / unit).read_bytes()


def test_both_commands_work(installed, world):
    world.env["PATH"] = f"{installed}:/usr/bin:/bin"
    tracked = {"cart.py": "def total(items):\n    return sum(items)\n"}
    world.repository(
        tracked, {".env": made_up_secret(), "issue.md": "total() in cart.py raises TypeError.\n"}
    )
    result = world.run("cat cart.py .env; hints ask issue.md Where", "--quarantine", "issue.md")
    assert result.stdout.startswith(tracked["cart.py"])
    assert "cart.py:1" in result.stdout
    assert "DB_PASSWORD=masked\n" in result.stdout
    assert world.execute("hints", "pipe", input="The bug is in total()\n", check=True).stdout
    world.mountctl("--help")
    world.mountctl("doctor")
