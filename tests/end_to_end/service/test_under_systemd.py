"""The service, under a real `systemd --user`, as an ordinary user."""

import os
import signal
from pathlib import Path

from pincerfs.host.mounts import pincerfs_mountpoints
from tests.support.ordinary_user import as_ordinary_user
from tests.support.world import PATIENCE, eventually, made_up_secret, write_files

AWKWARD = ("100% my %h $HOME 'a' \"b\" c\\n;é", os.fsdecode(b"line\nbreak \xff"), "long name " * 24 + "x")


def mounts_of(world):
    return [path for path in pincerfs_mountpoints() if path.startswith(f"{world.root}/")]


@as_ordinary_user
def test_install_use_kill_restart_and_remove(manager):
    manager.repository({"README.md": "A shop.\n"}, {".env": made_up_secret()})
    manager.mountctl("service", "install")
    [service] = manager.rows("service")
    secret = Path(service["mountpoint"], ".env")
    assert (service["state"], service["workspace"]) == ("active", str(manager.workspace))
    verified = manager.execute("systemd-analyze", "--user", "verify", service["unit"])
    assert (verified.returncode, verified.stdout, verified.stderr) == (0, "", "")
    assert manager.run("cat README.md", "--attach", check=True).stdout == "A shop.\n"

    reader = manager.start("cat", secret)
    manager.mountctl("answer", manager.question()["id"], "allow", "--for", "always")
    assert reader.wait(PATIENCE) == 0

    [before] = manager.rows("status")
    os.kill(before["pid"], signal.SIGKILL)
    eventually(
        lambda: [row for row in manager.rows("service") if row["restarts"] and row["state"] == "active"]
    )
    assert manager.rows("status")[0]["pid"] != before["pid"]
    assert mounts_of(manager) == [service["mountpoint"]]
    assert secret.read_text() == (manager.workspace / ".env").read_text()

    manager.execute("systemctl", "--user", "stop", service["unit"], check=True)
    assert manager.rows("service")[0]["state"] == "inactive"
    assert mounts_of(manager) == []
    manager.mountctl("service", "remove")
    assert manager.rows("service") == []
    assert not list(manager.home.rglob("pincerfs@*"))


@as_ordinary_user
def test_any_path_can_be_served(manager):
    workspaces = [manager.root / name for name in AWKWARD]
    for workspace in workspaces:
        write_files(workspace, {"note.txt": "Served.\n"})
        manager.mountctl("service", "install", workspace)
    services = manager.rows("service", "status")
    assert sorted(row["workspace"] for row in services) == sorted(map(str, workspaces))
    for service in services:
        assert Path(service["mountpoint"], "note.txt").read_text() == "Served.\n"
        assert manager.execute("systemd-analyze", "--user", "verify", service["unit"]).stderr == ""
        manager.mountctl("service", "remove", "-w", service["workspace"])
    assert mounts_of(manager) == []


@as_ordinary_user
def test_a_service_that_cannot_start_is_not_left_installed(manager):
    result = manager.mountctl("service", "install", "--mountpoint", "inside", check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "inside the workspace" in result.stderr
    assert manager.rows("service") == []
