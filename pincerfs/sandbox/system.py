"""The parts of the host that belong to nobody in particular, and what must be left out of them."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from fnmatch import translate
from pathlib import Path

from pincerfs.host.mounts import FILESYSTEM_TYPE, MountEntry, mount_table
from pincerfs.sandbox.visible import VisiblePaths, entries, holds_any
from twin.paths import lineage, within

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt"),
    *("/nix/store", "/gnu/store", "/run/current-system"),
    *("/var/lib/ca-certificates", "/var/lib/dpkg/status", "/var/cache/fontconfig"),
    # Runtimes size their pools from these. The rest of /sys tells about hardware, and root more than others.
    *("/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm"),
)
# A home or workspace that is, or holds, one of these would take the system's place.
ESSENTIAL = ("/usr/bin", "/usr/lib", "/etc", "/proc", "/dev", "/sys", "/run/pincerfs")
# Where people put software, but also checkouts and homes.
SOFTWARE_FOLDERS = ("/opt", "/usr/src", "/usr/local/src")
SHARED_PARENTS = (
    "/usr",
    "/usr/local",
    "/usr/share",
    "/usr/lib",
    "/usr/local/share",
    "/usr/local/lib",
    *SOFTWARE_FOLDERS,
)
CONFIGURATION = ("/etc", "/usr/etc", "/usr/local/etc")
# These often lead into /run.
LINKED_OUT = ("/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/etc/ssl/certs")
# How the machine boots, logs people in and joins networks. Some of it holds passwords, and no build reads it.
ADMINISTRATION = """
    *.dpkg-* *- NetworkManager apparmor* binfmt.d cloud cron* crypttab dbus-1 dhcp docker environment
    environment.d fstab grub.d init.d initramfs-tools kernel kubernetes logcheck logrotate.d modprobe.d
    modules-load.d netplan network openvpn pam.d polkit-1 ppp rancher rc?.d runit security selinux sudoers* sv
    sysctl.d systemd tmpfiles.d udev ufw update-motd.d wireguard wpa_supplicant
"""
_is_administration = re.compile("|".join(map(translate, ADMINISTRATION.split()))).match


def show_system(view: VisiblePaths, homes: Sequence[str], workspaces: Sequence[str]) -> None:
    """Call this first. Homes, workspaces and their neighbours stay out, wherever they lie."""
    private = [*homes, *workspaces, *view.sealed]
    _close_other_routes(view, homes, workspaces)
    for path in SYSTEM + LINKED_OUT:
        view.show(path)
    view.hidden.update(entry.path for entry in entries("/etc") if _is_administration(entry.name))
    for folder in CONFIGURATION:
        view.hidden.update(_not_public(folder, view.hidden))
    # In a user namespace root's files belong to nobody, which ssh rejects. Copies belong to the user.
    view.rebuilt.update(("/etc", "/etc/ssh/ssh_config.d"))
    for shelf in SOFTWARE_FOLDERS:
        view.hidden.update(entry.path for entry in entries(shelf) if _is_somebodys(entry))
    view.hidden.update([_neighbourhood(path) for path in private if view.is_shown(os.path.dirname(path))])
    view.hidden.update(private, _peoples_homes())


def _close_other_routes(view: VisiblePaths, homes: Sequence[str], workspaces: Sequence[str]) -> None:
    """A read-only bind brings along the mounts below it, and the sockets in it still connect."""
    mounts = mount_table()
    view.hidden.update(alias for home in homes for alias in _aliases(home, mounts))
    view.sealed.update([alias for path in (*workspaces, *view.sealed) for alias in _aliases(path, mounts)])
    view.sealed.update(mount.point for mount in mounts if mount.kind == FILESYSTEM_TYPE)
    for line in os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n"):
        view.hidden.update(path for path in line.split(maxsplit=7)[7:] if path.startswith("/"))


def displaces_system(folder: str) -> bool:
    return holds_any(folder, ESSENTIAL)


def _not_public(folder: str, skipped: set[str]) -> Iterator[str]:
    """Whatever only its owner or group may read. Root owns /etc/shadow, with or without capabilities."""
    for entry in entries(folder):
        if entry.is_symlink() or entry.path in skipped:
            continue
        if not _is_public(entry) or entry.name == ".git":
            yield entry.path
        elif entry.is_dir():
            yield from _not_public(entry.path, skipped)


def _is_public(entry: os.DirEntry[str]) -> bool:
    try:
        mode = entry.stat(follow_symlinks=False).st_mode
    except OSError:
        return False
    return bool(mode & (stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH))


def _is_somebodys(entry: os.DirEntry[str]) -> bool:
    return not _is_public(entry) or os.path.lexists(f"{entry.path}/.git")


def _peoples_homes() -> list[str]:
    """From the file alone: listing a directory service can take minutes."""
    accounts = os.fsdecode(Path("/etc/passwd").read_bytes())
    homes = re.findall(r"(?m)^[^:]*:[^:]*:\d{4,}:[^:]*:[^:]*:(/[^:]*):", accounts)
    return [home for home in homes if not displaces_system(home) and home not in SHARED_PARENTS]


def _neighbourhood(path: str) -> str:
    """/opt/acme for /opt/acme/src/app, and /usr/home for /usr/home/me: what lies beside it is private too."""
    for folder in lineage(path):
        parent = os.path.dirname(folder)
        if parent in SHARED_PARENTS or parent in SYSTEM:
            return path if displaces_system(folder) or folder in SHARED_PARENTS else folder
    return path


def _aliases(path: str, mounts: list[MountEntry]) -> Iterator[str]:
    """The other paths at which bind mounts show this folder, or a part of it."""
    holders = [mount for mount in reversed(mounts) if within(path, mount.point)]
    if not holders:
        return
    holder = max(holders, key=lambda mount: len(mount.point))
    on_device = _moved(path, holder.point, holder.root)
    for mount in mounts:
        if mount.device != holder.device or mount is holder or within(mount.point, path):
            continue
        if within(on_device, mount.root):
            yield _moved(on_device, mount.root, mount.point)
        elif within(mount.root, on_device):
            yield mount.point


def _moved(path: str, old: str, new: str) -> str:
    return os.path.normpath(os.path.join(new, os.path.relpath(path, old)))
