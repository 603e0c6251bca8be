"""Run a command as an ordinary user, from root: `python -m tests.support.ordinary_user CMD...`.

The user, the devices that they may open and the sight of this checkout exist only in private mount and
process namespaces, so the host's files stay as they are and nothing outlives the command. The user also
owns a fresh cgroup, which a `systemd --user` needs.
"""

import itertools
import os
import pwd
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

NAME = "pincerfs-test"
CHECKOUT = Path(__file__).resolve().parents[2]
HARNESS = (sys.executable, "-m", "tests.support.ordinary_user")
HOME = Path("/tmp/home")
INSIDE = "--inside"


def as_ordinary_user(test):
    """Under root, replace the test by one that runs it again in the harness."""
    if os.geteuid():
        return test

    def again(request):
        pytest = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid)
        result = subprocess.run([*HARNESS, *pytest], cwd=CHECKOUT, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return again


def own_cgroup():
    mounts = subprocess.check_output(["findmnt", "-lnt", "cgroup2", "-o", "TARGET"], text=True).split()
    # One may be covered by another, and their order does not tell which.
    hierarchy = next(each for each in mounts if os.path.exists(f"{each}/cgroup.controllers"))
    unified = next(line for line in Path("/proc/self/cgroup").read_text().split() if line.startswith("0::"))
    return Path(hierarchy), Path(hierarchy + unified.removeprefix("0::"))


def remove_cgroup(cgroup):
    for folder, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(folder)


def outside(command):
    cgroup = tempfile.mkdtemp(prefix=f"{NAME}-", dir=own_cgroup()[1])
    try:
        with tempfile.TemporaryDirectory(prefix=f"{NAME}-") as scratch:
            namespaces = ("unshare", "--mount", "--pid", "--kill-child", "--mount-proc")
            return subprocess.run([*namespaces, *HARNESS, INSIDE, scratch, cgroup, *command]).returncode
    finally:
        remove_cgroup(cgroup)


def mount(*arguments):
    subprocess.run(
        ["mount", "--no-mtab", "--no-canonicalize", *map(str, arguments)], check=True, close_fds=False
    )


def add_user(scratch):
    taken = {user.pw_uid for user in pwd.getpwall()}
    uid = next(uid for uid in itertools.count(20_000) if uid not in taken)
    for name, line in {
        "passwd": f"{NAME}:x:{uid}:{uid}::{HOME}:/bin/sh",
        "group": f"{NAME}:x:{uid}:",
    }.items():
        (scratch / name).write_text(f"{Path('/etc', name).read_text()}{line}\n")
        (scratch / name).chmod(0o644)
        mount("--bind", scratch / name, f"/etc/{name}")
    return uid


def open_device(scratch, device):
    node = scratch / os.path.basename(device)
    os.mknod(node, stat.S_IFCHR, os.stat(device).st_rdev)
    node.chmod(0o666)
    mount("--bind", node, device)


def reveal(handles):
    """Where a closed folder such as /root lies above one of these, cover it with one that holds only them."""
    for folder, handle in handles.items():
        for above in reversed(folder.parents):
            if above.exists() and not above.stat().st_mode & stat.S_IXOTH:
                mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", above)
        if not folder.exists():
            folder.mkdir(parents=True)
            os.set_inheritable(handle, True)
            mount("--rbind", f"/proc/self/fd/{handle}", folder)
        os.close(handle)


def prepare_for_systemd(cgroup, uid):
    cgroup.chmod(0o755)
    for path in (cgroup, cgroup / "cgroup.procs", cgroup / "cgroup.subtree_control"):
        os.chown(path, uid, uid)
    (cgroup / "cgroup.procs").write_text("0")
    mount("--bind", own_cgroup()[0], "/sys/fs/cgroup")
    if not os.path.isdir("/run/systemd/system"):
        mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
        os.makedirs("/run/systemd/system")


def inside(scratch, cgroup, command):
    os.umask(0o022)
    needed = sorted({CHECKOUT, Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()})
    handles = {folder: os.open(folder, os.O_PATH) for folder in needed}
    own_tmp, scratch = scratch / "tmp", scratch / "nodes"
    for folder in (own_tmp, scratch):
        folder.mkdir()
    mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", scratch)
    uid = add_user(scratch)
    for device in ("/dev/fuse", "/dev/net/tun"):
        open_device(scratch, device)
    prepare_for_systemd(cgroup, uid)
    # What root's own run left in /tmp, under names that programs fix, would be in the way.
    own_tmp.chmod(0o1777)
    mount("--bind", own_tmp, "/tmp")
    reveal(handles)
    HOME.mkdir(mode=0o700)
    os.chown(HOME, uid, uid)
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "DBUS_", "TMPDIR"))
    }
    environment |= {
        "HOME": str(HOME),
        "USER": NAME,
        "LOGNAME": NAME,
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "HYPOTHESIS_STORAGE_DIRECTORY": str(HOME / "hypothesis"),
    }
    child = subprocess.Popen(command, cwd=CHECKOUT, env=environment, user=uid, group=uid, extra_groups=[])
    # This is process 1 here, so it also reaps the mounts that went to the background.
    while (ended := os.wait())[0] != child.pid:
        pass
    return os.waitstatus_to_exitcode(ended[1])


if __name__ == "__main__":
    if sys.argv[1] == INSIDE:
        sys.exit(inside(Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]))
    sys.exit(outside(sys.argv[1:]))
