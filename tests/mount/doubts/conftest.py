import pytest


@pytest.fixture
def project(world):
    world.repository({"README.md": "hello\n", "src/app.py": "print('one')\n", ".gitignore": ".env\n"})
    return world


def held(world):
    return {row["path"]: row for row in world.rows("review")}


def exactly(path):
    """All that would show that a real file had been touched."""
    status = path.lstat()
    return path.read_bytes(), status.st_ino, status.st_mode, status.st_mtime_ns, status.st_ctime_ns
