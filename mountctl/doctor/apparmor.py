"""What AppArmor lets bubblewrap do, and the advice that fits the profiles which this release has.

Ubuntu 22.04 restricts nothing. 24.04 lets a program use a user namespace only if a profile says so, and has
none for bwrap. From 25.04 it ships `bwrap-userns-restrict`, under which bwrap's children have no
capabilities. Two profiles that attach to one path conflict, and then neither applies.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from mountctl.doctor.finding import Finding, attempt, kernel_setting
from pincerfs.host import programs
from pincerfs.sandbox.system import SYSTEM

PROFILES = Path("/etc/apparmor.d")
OURS = "bwrap-pincerfs"
NEW_PROFILE = """\
as root, save this as {file}, then run: systemctl reload apparmor
  abi <abi/4.0>,
  include <tunables/global>
  profile {name} {bwrap} flags=(unconfined) {{
    userns,
  }}"""
WITHOUT_NESTING = """\
turn the agent's own sandbox off, as with `codex -s danger-full-access`; ours stays whole.
Do not add a profile beside that one, since the two would conflict"""


def check() -> Finding:
    bwrap = os.path.realpath(programs.find("bwrap") or "/usr/bin/bwrap")
    attached = profiles_for(bwrap)
    restricts = kernel_setting("kernel.apparmor_restrict_unprivileged_userns") == "1"
    if not (restricts or attached):
        return Finding("ok", "it does not restrict user namespaces here")
    if not namespaces_refused(depth=2):
        return Finding("ok", "it lets bubblewrap use user namespaces")
    is_blocked = bool(namespaces_refused(depth=1))
    who = "bubblewrap" if is_blocked else "an agent's own sandbox"
    detail = f"it keeps {who} from making user namespaces"
    if not attached:
        fix = NEW_PROFILE.format(file=PROFILES / OURS, name=OURS, bwrap=bwrap)
    elif len(attached) > 1:
        extra = min(attached, key=lambda file: (file.name != OURS, file.name == "bwrap-userns-restrict"))
        detail += f", since {' and '.join(file.name for file in attached)} conflict"
        fix = f"as root, run: apparmor_parser -R {extra} && rm {extra}"
    elif is_blocked:
        fix = f"its profile for bubblewrap is not loaded; as root, run: apparmor_parser -r {attached[0]}"
    else:
        detail, fix = f"{detail}, by {attached[0]}", WITHOUT_NESTING
    return Finding("fail" if is_blocked else "warn", detail, fix)


def profiles_for(program: str) -> list[Path]:
    """The files with a profile that attaches to it, less those that AppArmor does not load."""
    attaches = re.compile(rf'(?m)^\s*(?:profile\s+(?:\S+\s+)?)?"?{re.escape(program)}"?\s.*\{{')
    found = []
    for file in sorted(PROFILES.glob("[!.]*")):
        is_leftover = re.search(r"\.dpkg-\w+\Z|~\Z", file.name)
        with suppress(OSError):
            is_disabled = os.path.lexists(PROFILES / "disable" / file.name)
            if not (is_leftover or is_disabled) and attaches.search(file.read_text(errors="replace")):
                found.append(file)
    return found


def namespaces_refused(depth: int) -> str:
    """bubblewrap's complaint, or nothing."""
    if not (found := programs.find("bwrap")):
        return "bubblewrap is missing"
    bwrap = Path(found).resolve()
    once = [str(bwrap), "--unshare-user", "--unshare-net", "--uid", "1", "--gid", "1", "--dir", "/tmp"]
    # Not the whole root, where any mount that comes or goes would fail the trial.
    for folder in (*SYSTEM, "/proc", str(bwrap.parent.parent)):
        once += "--bind-try", folder, folder
    trial = attempt([*once * depth, "true"])
    return (" ".join(trial.stderr.split()) or "no reason given") if trial.returncode else ""
