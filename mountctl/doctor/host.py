"""Checks of the kernel and the programs around pincerfs."""

import ctypes
import os
import tempfile

from mountctl.doctor.apparmor import namespaces_refused
from mountctl.doctor.finding import Finding, attempt, kernel_setting
from pincerfs.host import programs
from pincerfs.sandbox.bubblewrap import Sandbox
from pincerfs.sandbox.visible import VisiblePaths

# Each mount watches the folders that its agent has visited. This covers a few large repositories.
ENOUGH_WATCHES = 50_000
_IN_CREATE = 0x100


def user_namespaces() -> Finding:
    with Sandbox(VisiblePaths(sealed=())) as sandbox:
        sandbox.check()
    if complaint := namespaces_refused(depth=2):
        return Finding(
            "warn",
            f"they work, but not nested, as an agent's own sandbox needs ({complaint})",
            "allow nested user namespaces, or turn the agent's own sandbox off",
        )
    return Finding("ok", "bubblewrap made one, and another inside it")


def inotify() -> Finding:
    libc = ctypes.CDLL(None)
    lag = "`stat` in a mount would be slower to follow outside changes"
    instance = libc.inotify_init1(os.O_CLOEXEC)
    if instance < 0:
        return Finding("warn", f"no instance is left; {lag}", _raising("max_user_instances", 1024))
    with open(instance, "rb"):
        watched = libc.inotify_add_watch(instance, os.fsencode(tempfile.gettempdir()), _IN_CREATE) >= 0
    limit = int(kernel_setting("fs.inotify.max_user_watches") or 0)
    if not watched or limit < ENOUGH_WATCHES:
        cause = f"the limit is only {limit:,} watches" if watched else "no watch is left"
        return Finding("warn", f"{cause}; {lag}", _raising("max_user_watches", max(2 * limit, 524_288)))
    return Finding("ok", f"a watch was set; the limit is {limit:,}")


def _raising(limit: str, to: int) -> str:
    return f"as root, run: sysctl fs.inotify.{limit}={to} (and keep it in /etc/sysctl.d/)"


def git() -> Finding:
    if not programs.find("git"):
        return Finding("warn", "it is missing, so git's history stays closed", "install the package git")
    return Finding("ok", attempt(["git", "--version"], check=True).stdout.strip())


def service() -> Finding:
    if not programs.find("systemctl") or attempt(["systemctl", "--user", "show-environment"]).returncode:
        fix = "only `mountctl service` needs one: log in through systemd, or run `loginctl enable-linger`"
        return Finding("warn", "no systemd user manager answers", fix)
    if not programs.find("notify-send"):
        return Finding(
            "warn", "a question there would raise no notification", "install the package libnotify-bin"
        )
    return Finding("ok", "the systemd user manager answers, and notify-send is installed")
