import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.ordinary_user import own_cgroup, remove_cgroup
from tests.support.world import PATIENCE, eventually

SYSTEMD = shutil.which("systemd", path="/usr/lib/systemd:/lib/systemd")
HOST_UNITS = (Path("/etc/systemd/user"), Path("/usr/lib/systemd/user"))


@pytest.fixture
def session_bus():
    """Read before `world` swaps the user."""
    return os.environ.get("XDG_RUNTIME_DIR", "")


@pytest.fixture
def manager(session_bus, world):
    """The world, with a `systemd --user` of its own. That needs a cgroup that is its alone."""
    cgroup = None
    if os.access(own_cgroup()[1], os.W_OK):
        cgroup = tempfile.mkdtemp(prefix="manager-", dir=own_cgroup()[1])
        enter = ("sh", "-c", 'echo 0 > "$0/cgroup.procs" && exec "$@"', cgroup)
    else:
        # Over ssh our cgroup is root's, but the real user manager hands one out.
        scope = ("systemd-run", "--user", "--scope", "--quiet", "--property=Delegate=yes")
        runtime = f"XDG_RUNTIME_DIR={world.env['XDG_RUNTIME_DIR']}"
        enter = ("env", f"XDG_RUNTIME_DIR={session_bus}", *scope, "env", runtime)
    # Masked, so that the host's own user units, such as its sound server, do not start a second time.
    units = Path(world.env["XDG_CONFIG_HOME"], "systemd/user")
    units.mkdir(parents=True)
    for name in ("default.target.wants", "sockets.target.wants", "timers.target.wants"):
        for wanted in (path for top in HOST_UNITS for path in top.glob(f"{name}/*")):
            (units / wanted.name).unlink(missing_ok=True)
            (units / wanted.name).symlink_to(os.devnull)
    process = world.start(*enter, SYSTEMD, "--user", cwd="/", stdout=None, stderr=None)
    eventually(lambda: world.execute("systemctl", "--user", "is-active", "default.target").returncode == 0)
    yield world
    world.execute("systemctl", "--user", "exit")
    process.wait(PATIENCE)
    if cgroup:
        remove_cgroup(cgroup)
